// The chips as they are cabled, each with its cores, and the EDM routes between them.

const CHIP = {size: 104, pitch: 148, margin: 26};

// The machine's mesh, laid on its long side, and then any chips outside it.
function placeChips() {
  const [columns, ...mesh] = raw.mesh, rest = chips.map(chip => chip.id).filter(id => !mesh.includes(id));
  const turned = mesh.length / columns > columns;
  [...mesh, ...rest].forEach((id, index) => {
    const at = [index % columns, Math.floor(index / columns)];
    [chips[id].x, chips[id].y] = (turned ? at.reverse() : at).map(n => CHIP.margin + CHIP.size / 2 + n * CHIP.pitch);
  });
}

const linkTip = link => `chip ${link.from}, Ethernet ${link.channel} → chip ${link.to}, Ethernet ${link.farChannel}\n` +
  (link.packets ? `${bytesText(link.bytes)} in ${counted(link.packets, "packet")}\n${busyText(link.wire)}` : "idle");

// The two directions run side by side, each on its own right. A link round the mesh's edge is two stubs.
function linkPath(link, index, count) {
  const a = chips[link.from], b = chips[link.to], length = Math.hypot(b.x - a.x, b.y - a.y);
  const [dx, dy] = [(b.x - a.x) / length, (b.y - a.y) / length], aside = (index + 0.6) * Math.min(10, 40 / count);
  const point = (chip, along) => `${chip.x + dx * along - dy * aside} ${chip.y + dy * along + dx * aside}`;
  const edge = CHIP.size / 2, stub = edge + CHIP.margin - 8, beyond = (chip, sign) => chips.some(other => (
    other.x === chip.x + sign * dx * CHIP.pitch && other.y === chip.y + sign * dy * CHIP.pitch));
  const wraps = length > CHIP.pitch && !(dx && dy) && !beyond(a, -1) && !beyond(b, 1);
  if (wraps) return `M${point(a, -edge)}L${point(a, -stub)}M${point(b, stub)}L${point(b, edge + 6)}`;
  if (length === CHIP.pitch) return `M${point(a, edge)}L${point(b, -edge - 6)}`;
  return `M${point(a, 0)}L${point(b, 0)}`;
}

function linkElements(chip) {
  return [...Map.groupBy(chip.links.values(), link => link.to).values()].flatMap(links => links.map((link, index) => {
    const shown = state.tensor ? lit.links.has(link) : link.packets > 0;
    return svg("path", {
      class: classes({link: true, lit: lit.links.has(link)}), d: linkPath(link, index, links.length),
      "stroke-width": shown ? 4.5 : 2, "marker-end": shown ? "url(#arrow)" : "none",
      style: shown && !state.tensor ? `stroke:${heat(load(link.wire))}` : "", tip: () => linkTip(link)});
  }));
}

function chipElement(chip) {
  const left = chip.x - CHIP.size / 2, top = chip.y - CHIP.size / 2, tip = () => `chip ${chip.id}: show its cores`;
  const across = (CHIP.size - 12) / chip.columns, down = (CHIP.size - 26) / chip.rows;
  const core = tile => {
    const [x, y] = coreOf(tile.node), here = place(chip.id, tile.node), share = MEASURES[state.measure](tile, chip);
    return svg("rect", {
      class: classes({core: true, lit: lit.cores.has(here), holds: !lit.cores.has(here) && lit.shards.has(here)}),
      x: left + 6.5 + x * across, y: top + 20.5 + y * down, width: across - 1, height: down - 1,
      style: share && !state.tensor ? `fill:${heat(share)}` : "", tip});
  };
  return svg("g", {class: classes({chip: true, chosen: chip.id === state.chip}), onclick: () => selectChip(chip.id)},
    svg("rect", {class: "frame", x: left, y: top, width: CHIP.size, height: CHIP.size, rx: 6, tip}),
    svg("text", {x: chip.x, y: top + 11}, `chip ${chip.id}`),
    [...chip.tiles.values()].filter(tile => isWorker(tile.node)).map(core));
}

// "0 → 1 → 2; 1 → 5": a branch starts again from where it leaves.
function routeText(route) {
  return route.map(({link}, i) => (
    i && route[i - 1].link.to === link.from ? ` → ${link.to}` : `${i ? "; " : ""}${link.from} → ${link.to}`)).join("");
}

function drawRoutes() {
  const list = [...state.tensor ? lit.routes : routes.values()], peak = route => most(route, hop => hop.link.wire);
  if (!list.length)
    return show("routes", html("small", {}, `${state.tensor ? "This node" : "The program"} sends nothing between chips.`));
  list.sort((a, b) => peak(b) - peak(a) || a[0].link.from - b[0].link.from);
  show("routes", table([counted(list.length, "EDM route"), "Leaves by", "Delivers to", "Predicted peak load"], 0, list,
    route => [routeText(route), `Ethernet ${route[0].link.channel}`,
      chipsText(route.filter(hop => hop.delivers).map(hop => hop.link.to)), percent(load(peak(route)))]));
}

function drawChips() {
  const [width, height] = ["x", "y"].map(axis => most(chips, chip => chip[axis]) + CHIP.size / 2 + CHIP.margin);
  const arrow = svg("marker", {id: "arrow", viewBox: "0 0 2 2", refX: 0.6, refY: 1, markerWidth: 2, markerHeight: 2,
    orient: "auto"}, svg("path", {d: "M0 0L2 1L0 2z", fill: "context-stroke"}));
  show("mesh", svg("svg", {viewBox: `0 0 ${width} ${height}`, style: `max-width:${1.6 * width}px`,
    class: classes({crowded: chips.length > 16})},
    arrow, chips.map(linkElements), chips.map(chipElement)));
  drawRoutes();
}
