// The selection, and starting up. The address keeps the selected node, as "#node=NAME".

function update(changes) {
  Object.assign(state, changes);
  drawGraph();
  drawSelection();
  drawChips();
  drawCores();
  drawCharts();
}

// The fullest of those that hold the selected tensor, or else of all.
function bestCore(chip) {
  const rank = tile => tile.top + (lit.shards.has(place(chip.id, tile.node)) ? raw.l1Bytes : 0);
  return [...chip.tiles.values()].filter(tile => isWorker(tile.node)).reduce((a, b) => rank(b) > rank(a) ? b : a);
}

const selectCore = core => update({core});
const selectChip = chip => update({chip, core: bestCore(chips[chip]).node});

// With `follows`, the other views move to a chip and a core that have something of it.
function select(tensor, scrolls = false, follows = true) {
  state.tensor = tensor;
  lightUp(tensor);
  history.replaceState(null, "", `#${new URLSearchParams(tensor ? {node: tensor.name} : {})}`);
  if (tensor && scrolls) scrollGraphTo(tensor);
  if (!tensor || !follows) return update({});
  const involved = [...tensor.jobs.flatMap(job => job.runs.map(run => run.chip)), ...tensor.buffers.flatMap(it => it.chips)];
  selectChip(involved.includes(state.chip) ? state.chip : involved[0] ?? state.chip);
}

function followAddress() {
  const name = new URLSearchParams(location.hash.slice(1)).get("node");
  select(tensors.find(tensor => tensor.name === name) ?? null, true);
}

function switchTheme() {
  const style = document.documentElement.style;
  style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : systemDark.matches) ? "light" : "dark";
  drawCharts();
}

const systemDark = matchMedia("(prefers-color-scheme: dark)");
systemDark.addEventListener("change", drawCharts);
fill(byId("theme"), {onclick: switchTheme}, []);
fill(byId("unzoom"), {onclick: () => zoom(0, raw.cycles || 1)}, []);
addEventListener("pointermove", showTip);
addEventListener("scroll", () => byId("tip").hidden = true);
addEventListener("keydown", event => event.key === "Escape" && select(null));
addEventListener("hashchange", followAddress);
addEventListener("resize", () => update({}));

drawAnswer();
drawTables();
startGraph();
placeChips();
startCores();
state.chip = chips.reduce((a, b) => bestCore(b).top > bestCore(a).top ? b : a).id;
state.core = bestCore(chips[state.chip]).node;
followAddress();
