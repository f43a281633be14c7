// One chip's tiles where they lie on the NoC, with the links between them.

const TILE = {size: 34, pitch: 50, margin: 12};
const [INTO_NOC, ALONG_ROW, ALONG_COLUMN, OUT_OF_NOC] = [0, 1, 2, 3];

const portLoad = (tile, chip, way) =>
  most(chip.noc.filter(link => link.way === way && link.x === tile.x && link.y === tile.y), link => link.busy);

// What colours a tile, from 0 to 1.
const MEASURES = {
  "Predicted load of cores": tile => load(Math.max(tile.busy, tile.coprocessor)),
  "Predicted load of NoC ports": (tile, chip) => (
    load(Math.max(portLoad(tile, chip, INTO_NOC), portLoad(tile, chip, OUT_OF_NOC)))),
  "Peak L1 for tensors": tile => (tile.top - raw.l1Base) / (raw.l1Bytes - raw.l1Base),
};

const centre = n => TILE.margin + TILE.pitch * (n + 0.5);
const square = (tile, size) => ({x: centre(tile.x) - size / 2, y: centre(tile.y) - size / 2, width: size, height: size});

function tileName(node) {
  if (isWorker(node)) return [coreOf(node).join(","), coreText(node)];
  const [letter, kind, number] = isDram(node) ? ["D", "DRAM bank", bankOf(node)] : ["E", "Ethernet", node - raw.firstEthernet];
  return [letter + number, `${kind} ${number}`];
}

// Several DRAM banks may share a tile.
function tileTip(tiles, chip) {
  const tile = tiles[0], lines = [];
  for (const {node} of tiles) lines.push(tileName(node)[1] + (isDram(node) ? `: ${busyText(chip.dram[bankOf(node)])}` : ""));
  if (!isDram(tile.node)) lines.push(`RISC-V: ${busyText(tile.busy)}`);
  if (isWorker(tile.node)) lines.push(`coprocessor: ${busyText(tile.coprocessor)}`, `peak L1: ${bytesText(tile.top)}`);
  lines.push(`port out: ${busyText(portLoad(tile, chip, INTO_NOC))}`, `port in: ${busyText(portLoad(tile, chip, OUT_OF_NOC))}`);
  return lines.join("\n");
}

function tileElements(tiles, chip) {
  const tile = tiles[0], worker = isWorker(tile.node), dram = isDram(tile.node);
  const memories = tiles.map(({node}) => dram ? raw.firstDram + bankOf(node) * raw.dramPorts : node);
  const holds = state.tensor ? memories.some(node => lit.shards.has(place(chip.id, node))) : tile.top > raw.l1Base;
  const works = lit.cores.has(place(chip.id, tile.node)) || lit.links.has(chip.links.get(tile.node - raw.firstEthernet));
  const share = MEASURES[state.measure](dram ? {...tile, busy: most(tiles, it => chip.dram[bankOf(it.node)])} : tile, chip);
  const box = square(tile, TILE.size);
  return [
    svg("rect", {
      ...box, rx: worker ? 4 : 12, class: classes({tile: true, worker, other: !worker, lit: works}),
      style: share && (works || !state.tensor) ? `fill:${heat(share)}` : "", tip: () => tileTip(tiles, chip),
      onclick: () => worker && selectCore(tile.node)}),
    holds && svg("rect", {class: "shard", x: box.x + 7, y: box.y + TILE.size - 8, width: TILE.size - 14, height: 4, rx: 2}),
    svg("text", {x: centre(tile.x), y: centre(tile.y) - 1}, tileName(tile.node)[0]),
    tile.node === state.core && svg("rect", {...square(tile, TILE.size + 8), class: "cursor", rx: 6})];
}

// NoC 0 runs right and down, and NoC 1 left and up. A link that wraps round runs off the edge.
function hopElement({noc, x, y, way, busy}) {
  const sign = noc ? -1 : 1, [dx, dy] = way === ALONG_ROW ? [sign, 0] : [0, sign];
  const direction = [["right", "down"], ["left", "up"]][noc][way - ALONG_ROW];
  return svg("path", {
    class: "hop", d: `M${centre(x) - 5 * dy} ${centre(y) + 5 * dx}l${dx * TILE.pitch} ${dy * TILE.pitch}`,
    "stroke-width": 2.5 + 5 * load(busy), style: `stroke:${heat(load(busy))}`,
    tip: () => `NoC ${noc}, ${direction} from NoC position (${x}, ${y})\n${busyText(busy)}`});
}

function drawCores() {
  const chip = chips[state.chip], spots = Map.groupBy(chip.tiles.values(), tile => tile.x + raw.nocWidth * tile.y);
  const spot = (_, i) => spots.has(i) ? tileElements(spots.get(i), chip)
    : svg("circle", {class: "absent", cx: centre(i % raw.nocWidth), cy: centre(Math.floor(i / raw.nocWidth)), r: 2.5});
  const [width, height] = [raw.nocWidth, raw.nocHeight].map(count => count * TILE.pitch + 2 * TILE.margin);
  show("grid", svg("svg", {viewBox: `0 0 ${width} ${height}`},
    chip.noc.filter(link => link.way === ALONG_ROW || link.way === ALONG_COLUMN).map(hopElement),
    Array.from({length: raw.nocWidth * raw.nocHeight}, spot)));
  show("grid-key", "x,y worker · D DRAM · E Ethernet · lines: predicted NoC load", html("span", {class: "shard"}),
    state.tensor ? ["holds it", html("span", {class: "works"}), "works on it"] : "holds shards");
  byId("chip").value = state.chip;
}

function startCores() {
  state.measure = Object.keys(MEASURES)[0];
  fill(byId("chip"), {onchange: event => selectChip(Number(event.target.value))},
    chips.map(chip => html("option", {value: chip.id}, `chip ${chip.id}`)));
  fill(byId("measure"), {onchange: event => update({measure: event.target.value})},
    Object.keys(MEASURES).map(name => html("option", {}, name)));
}
