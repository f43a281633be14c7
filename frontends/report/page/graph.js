// The graph, from left to right. Only what is in view has elements.

const NODE = {width: 136, height: 52, across: 166, down: 76, margin: 8};

// Each node stands just after its last input, and an input just before its first reader.
function findColumns() {
  const order = raw.order.map(id => tensors[id]), columns = [];
  for (const tensor of order) {
    tensor.column = most(tensor.inputs, input => input.column + 1);
    tensor.lastRead = tensor.column;
  }
  for (const tensor of order) {
    for (const input of tensor.inputs) {
      input.lastRead = Math.max(input.lastRead, tensor.column);
      input.firstRead = Math.min(input.firstRead ?? Infinity, tensor.column);
    }
  }
  for (const tensor of tensors) {
    if (!tensor.op && tensor.firstRead) tensor.column = tensor.firstRead - 1;
    (columns[tensor.column] ??= []).push(tensor);
  }
  return columns;
}

// A tensor keeps its row until its last reader, so that no edge runs behind a node.
function findRows(columns) {
  const freeFrom = [];
  columns.forEach((members, column) => {
    const isFree = row => !(freeFrom[row] > column);
    const take = (tensor, row) => {
      tensor.row = row;
      freeFrom[row] = Math.max(tensor.lastRead, column + 1);
    };
    for (const tensor of members) {
      const rows = tensor.inputs.map(input => input.row).filter(isFree);
      if (rows.length) take(tensor, rows.reduce((a, b) => Math.min(a, b)));
    }
    let row = 0;
    for (const tensor of members.filter(member => member.row === undefined).sort((a, b) => !a.op - !b.op)) {
      while (!isFree(row)) row++;
      take(tensor, row);
    }
  });
  return freeFrom.length;
}

const isFused = tensor => Boolean(tensor.op) && !tensor.maker && tensor.jobs.some(job => job.nodes.includes(tensor));

function fateOf(tensor) {
  const own = ownBuffers(tensor)[0];
  if (own) return `in ${own.inDram ? "DRAM" : "L1"}`;
  if (!tensor.needed) return "dropped: not needed";
  const hosts = new Set(tensor.jobs.filter(job => job.nodes.includes(tensor)).map(job => job.tensor.name));
  return hosts.size ? `fused into ${firstFew(hosts)}` : "merged with an equal";
}

function nodeElement(tensor) {
  const steps = tensor.jobs.filter(job => job.kind === "step" && job.tensor === tensor).length;
  const flags = {node: true, input: !tensor.op, output: tensor.output, fused: isFused(tensor),
    joined: isFused(tensor) || tensor.inputs.some(isFused), unused: tensor.op && !tensor.jobs.length};
  const about = () => [tensor.name, tensor.op, storageText(tensor), ...tensor.added.map(what => `added: ${what}`)];
  return html("button", {
    tip: () => about().filter(Boolean).join("\n"), class: classes(flags),
    onclick: () => select(state.tensor === tensor ? null : tensor),
    style: `left:${tensor.x}px;top:${tensor.y}px;width:${NODE.width}px;height:${NODE.height}px`},
  html("b", {}, html("bdi", {}, tensor.name)), html("small", {}, tensor.op || "input"),
  html("small", {}, (isFused(tensor) ? "fused" : fateOf(tensor)) + (steps ? ` · ${steps + 1} steps` : "")),
  tensor.added.length > 0 && html("em", {tip: hiddenText}, `+ ${[...new Set(tensor.added)].join("; ")}`));
}

// In the coordinates of the view, as SVG loses precision far from its origin.
function edgePath({from, to}, view) {
  const start = Math.max(from.x + NODE.width - view.left, -NODE.across), end = to.x - view.left;
  const bend = end - (NODE.across - NODE.width), middle = (bend + end) / 2;
  const [y0, y1] = [from, to].map(tensor => tensor.y + NODE.height / 2 - view.top);
  return bend > view.width ? `M${start} ${y0}H${view.width}`
    : `M${start} ${y0}H${bend}C${middle} ${y0} ${middle} ${y1} ${end} ${y1}`;
}

const edges = tensors.flatMap(to => [...new Set(to.inputs)].map(from => ({from, to})));
const inView = new Map();

function drawGraph() {
  const {scrollLeft, scrollTop, clientWidth, clientHeight} = byId("graph"), sheet = byId("sheet");
  const view = {left: scrollLeft, top: scrollTop, width: Math.min(clientWidth, sheet.offsetWidth), height: clientHeight};
  const meets = (a, b) => b.x + 2 * NODE.across > view.left && a.x - NODE.across < view.left + view.width &&
    Math.max(a.y, b.y) + 2 * NODE.down > view.top && Math.min(a.y, b.y) - NODE.down < view.top + view.height;
  const seen = edges.filter(edge => meets(edge.from, edge.to));
  const path = (name, test) => svg("path", {class: name, d: seen.filter(test).map(e => edgePath(e, view)).join("")});
  sheet.querySelector("svg")?.remove();
  sheet.prepend(svg("svg", {width: view.width, height: view.height, style: `left:${view.left}px;top:${view.top}px`},
    path("bands", edge => isFused(edge.from)), path("edges", () => true),
    path("lit", edge => edge.from === state.tensor || edge.to === state.tensor)));
  for (const [tensor, element] of inView) {
    if (meets(tensor, tensor)) continue;
    element.remove();
    inView.delete(tensor);
  }
  for (const tensor of tensors.filter(it => meets(it, it))) {
    if (!inView.has(tensor)) inView.set(tensor, sheet.appendChild(nodeElement(tensor)));
    inView.get(tensor).classList.toggle("chosen", tensor === state.tensor);
  }
}

function scrollGraphTo(tensor) {
  const graph = byId("graph");
  graph.scrollTo(tensor.x - (graph.clientWidth - NODE.width) / 2, tensor.y - (graph.clientHeight - NODE.height) / 2);
}

// Typing selects the best match, and Enter the next.
function search(step) {
  const words = byId("search").value.toLowerCase();
  const found = words ? tensors.filter(it => it.name.toLowerCase().includes(words) || it.op === words) : [];
  const exact = found.findIndex(tensor => tensor.name.toLowerCase() === words);
  const index = step ? (found.indexOf(state.tensor) + 1) % found.length : Math.max(exact, 0);
  show("found", words && (found.length ? `${whole(index + 1)} of ${whole(found.length)}` : "none"));
  select(found[index] ?? null, true);
}

function startGraph() {
  const columns = findColumns(), rows = findRows(columns);
  for (const tensor of tensors) {
    tensor.x = NODE.margin + tensor.column * NODE.across;
    tensor.y = NODE.margin + tensor.row * NODE.down;
  }
  byId("sheet").style.width = `${(columns.length - 1) * NODE.across + NODE.width + 2 * NODE.margin}px`;
  byId("sheet").style.height = `${rows * NODE.down + NODE.margin}px`;
  fill(byId("graph"), {onscroll: drawGraph}, []);
  fill(byId("search"), {oninput: () => search(false), onkeydown: event => event.key === "Enter" && search(true)}, []);
}
