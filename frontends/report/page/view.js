// What the views share: the selection, elements, words for numbers, and colours. Names only ever become text nodes.

const state = {tensor: null, chip: 0, core: 0, measure: "", from: 0, to: raw.cycles || 1};

// What the selected tensor lights up. `cores` and `shards` hold places.
const lit = {jobs: new Set(), cores: new Set(), shards: new Set(), routes: new Set(), links: new Set()};
const place = (chip, node) => `${chip}/${node}`;

function lightUp(tensor) {
  Object.values(lit).forEach(set => set.clear());
  for (const job of tensor?.jobs ?? []) {
    lit.jobs.add(job);
    job.runs.forEach(run => run.cores.forEach(node => lit.cores.add(place(run.chip, node))));
    job.routes.forEach(route => lit.routes.add(route));
  }
  lit.routes.forEach(route => route.forEach(hop => lit.links.add(hop.link)));
  for (const buffer of ownBuffers(tensor))
    buffer.chips.forEach(chip => buffer.nodes.forEach(node => lit.shards.add(place(chip, node))));
}

// Those that hold the tensor itself, and not a step or a copy.
const ownBuffers = tensor => tensor?.buffers.filter(buffer => buffer.name === tensor.name) ?? [];

const byId = id => document.getElementById(id);
const tips = new WeakMap();

// `tip` is a function that gives the text, and a key that starts with "on" is a listener.
function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "tip") tips.set(element, value);
    else if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value);
  }
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const classes = flags => Object.keys(flags).filter(name => flags[name]).join(" ");

function show(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const bar = share => html("div", {class: "bar"}, html("div", {style: `width:${100 * share}%`}));

const hiddenText = ({target}) => target.scrollWidth > target.clientWidth && target.textContent;

// Column `wide` takes the room that is left.
function table(titles, wide, items, cells) {
  const MOST_ROWS = 200;
  const row = item => html("tr", {}, cells(item).map((cell, i) => (
    html("td", {class: classes({wide: i === wide}), tip: hiddenText}, cell))));
  const rest = items.length - MOST_ROWS;
  return html("div", {class: "rows"}, html("table", {}, html("tr", {}, titles.map(title => html("th", {}, title))),
    items.slice(0, MOST_ROWS).map(row)), rest > 0 && html("small", {}, `and ${whole(rest)} more`));
}

function showTip(event) {
  const text = tips.get(event.target)?.(event), tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const below = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${below ? event.clientY + 16 : event.clientY - tip.offsetHeight - 8}px`;
}

const whole = new Intl.NumberFormat("en").format;
const rounded = new Intl.NumberFormat("en", {maximumSignificantDigits: 3}).format;
const counted = (count, noun, nouns = `${noun}s`) => `${whole(count)} ${count === 1 ? noun : nouns}`;
const firstFew = names => [...names].slice(0, 3).join(", ") + (names.size > 3 ? ", …" : "");
const load = cycles => raw.cycles ? Math.min(cycles / raw.cycles, 1) : 0;
const percent = share => share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
const busyText = cycles => `${percent(load(cycles))} busy, predicted`;
const whenText = ({begin, end}) => `${timeText(end - begin)}, from ${timeText(begin)}`;
const coreText = node => `core (${coreOf(node).join(", ")})`;

function timeText(cycles) {
  const microseconds = cycles / raw.megahertz;
  return microseconds < 1000 ? `${rounded(microseconds)} µs` : `${rounded(microseconds / 1000)} ms`;
}

function bytesText(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${rounded(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

// "chips 0–3, 6"
function chipsText(ids) {
  const set = new Set(ids), runs = [];
  for (const first of [...set].filter(id => !set.has(id - 1)).sort((a, b) => a - b)) {
    let last = first;
    while (set.has(last + 1)) last++;
    runs.push(last > first ? `${first}–${last}` : first);
  }
  return `${set.size === 1 ? "chip" : "chips"} ${runs.join(", ")}`;
}

const PALETTE = ["#4e8fe0", "#f0a03c", "#3bb39a", "#e06a8b", "#9b7ce8", "#8fb544", "#45b5d6", "#c58a62"];
const colourOf = tensor => PALETTE[(tensor?.id ?? 0) % PALETTE.length];
const mix = (from, to, share) => `color-mix(in srgb, var(--${to}) ${Math.round(100 * share)}%, var(--${from}))`;
const heat = share => share < 0.25 ? mix("cool", "warm", share / 0.25) : mix("warm", "hot", (share - 0.25) / 0.75);
