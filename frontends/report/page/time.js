// The two charts over predicted time: one core's L1, and the timeline. Dragging across either zooms both.

const CHART = {left: 104, right: 12, axis: 28};

// A canvas cannot use the style sheet's variables.
function themeColour(name) {
  const probe = document.body.appendChild(html("i", {style: `color:var(--${name})`}));
  const colour = getComputedStyle(probe).color;
  probe.remove();
  return colour;
}

class Chart {
  constructor(id) {
    this.canvas = fill(byId(id), {
      tip: event => this.itemAt(event)?.tip(),
      onpointerdown: event => this.press(event),
      onpointermove: event => this.drag(event),
      onpointerup: event => this.release(event),
      onpointercancel: () => this.pressed = null,
      ondblclick: () => zoom(0, raw.cycles || 1)}, []);
    this.pen = this.canvas.getContext("2d");
  }

  x(cycles) { return CHART.left + (cycles - state.from) / (state.to - state.from) * this.span; }
  time(x) { return state.from + Math.min(Math.max((x - CHART.left) / this.span, 0), 1) * (state.to - state.from); }

  itemAt({offsetX: x, offsetY: y}) {
    return this.items.findLast(it => x >= it.left - 1 && x <= it.right + 1 && y >= it.top && y <= it.top + it.height);
  }

  press(event) {
    this.pressed = {x: event.offsetX};
    if (event.isTrusted) this.canvas.setPointerCapture(event.pointerId);
  }

  drag(event) {
    if (!this.pressed) return;
    this.pen.putImageData(this.pressed.picture ??= this.pen.getImageData(0, 0, this.canvas.width, this.canvas.height), 0, 0);
    this.rectangle(this.pressed.x, 0, event.offsetX - this.pressed.x, this.height, this.colours.soft, 0.25);
  }

  release(event) {
    if (!this.pressed) return;
    const [left, right] = [this.pressed.x, event.offsetX].sort((a, b) => a - b);
    this.pressed = null;
    if (right - left > 4) zoom(this.time(left), this.time(right));
    else select(this.itemAt(event)?.tensor ?? state.tensor, true, false);
  }

  rectangle(x, y, width, height, colour, alpha = 1) {
    Object.assign(this.pen, {fillStyle: colour, globalAlpha: alpha}).fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  text(words, x, y, textAlign, fillStyle = this.colours.soft) {
    Object.assign(this.pen, {textAlign, fillStyle}).fillText(words, x, y);
  }

  label(words, y) { this.text(words, CHART.left - 8, y, "right"); }

  start(height) {
    const width = this.canvas.clientWidth;
    Object.assign(this, {height, span: width - CHART.left - CHART.right, items: []});
    Object.assign(this.canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    this.canvas.style.height = `${height}px`;
    this.colours = Object.fromEntries(["soft", "line", "idle", "card"].map(name => [name, themeColour(name)]));
    Object.assign(this.pen, {font: "11px system-ui, sans-serif", textBaseline: "middle"});
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.drawAxis();
  }

  drawAxis() {
    const [from, to] = [state.from, state.to].map(cycles => cycles / raw.megahertz);
    const least = (to - from) * 90 / Math.max(this.span, 90), power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
    this.label("predicted µs", 8);
    for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
      const x = Math.round(this.x(tick * step * raw.megahertz));
      this.rectangle(x, CHART.axis - 11, 1, this.height, this.colours.line);
      this.text(whole(tick * step), x, 8, x > CHART.left + this.span - 20 ? "right" : "center");
    }
  }

  // `look` is {tensor, name, strong, tip}.
  block({begin, end}, top, height, look) {
    if (end < state.from || begin > state.to) return;
    const left = this.x(Math.max(begin, state.from)), right = this.x(Math.min(end, state.to)), width = right - left;
    const last = this.items.at(-1), faint = state.tensor && !look.strong;
    if (!look.strong && last?.top === top && left >= last.left && right < Math.floor(last.left) + 1) return; // the same pixel
    this.items.push({left, right, top, height, ...look});
    const box = [Math.floor(left), top, Math.max(Math.floor(right) - Math.floor(left) - (width > 4), 1), height];
    if (faint) this.rectangle(...box, this.colours.card);
    this.rectangle(...box, colourOf(look.tensor), faint ? 0.25 : 1);
    const letters = Math.floor((width - 8) / 6.2), name = [...look.name];
    if (height < 12 || letters < Math.min(name.length, 5)) return;
    this.text(name.length > letters ? `${name.slice(0, letters - 1).join("")}…` : look.name, left + 4,
      top + height / 2 + 0.5, "left", faint ? this.colours.soft : "#10131a");
  }
}

function drawL1(chart) {
  const HEIGHT = 200, chip = chips[state.chip], peak = chip.tiles.get(state.core).top;
  const y = address => CHART.axis + HEIGHT * (1 - (address - raw.l1Base) / (peak - raw.l1Base));
  const held = chip.buffers.filter(buffer => buffer.nodes.includes(state.core));
  show("l1-place", `chip ${chip.id}, ${coreText(state.core)}: peak ${bytesText(peak)}, with ` +
    `${bytesText(raw.l1Bytes - peak)} free above. Click a core to see another.`);
  const floor = CHART.axis + (held.length ? HEIGHT : 0);
  chart.start(floor + 22);
  for (const share of held.length ? [0, 0.25, 0.5, 0.75, 1] : [])
    chart.label(bytesText(raw.l1Base + share * (peak - raw.l1Base)), floor - share * HEIGHT);
  chart.rectangle(CHART.left, floor + 1, chart.span, 21, chart.colours.idle);
  chart.text(`firmware and staging, ${bytesText(raw.l1Base)}`, CHART.left + 6, floor + 12, "left");
  for (const buffer of held) {
    const top = y(buffer.address + buffer.bytes);
    chart.block(buffer, top, Math.max(y(buffer.address) - top - 1, 1), {
      tensor: buffer.tensor, name: buffer.name, strong: buffer.tensor === state.tensor || lit.jobs.has(buffer.job),
      tip: () => `${buffer.name}\n${bytesText(buffer.bytes)} at 0x${buffer.address.toString(16)}\n${buffer.layout}\n` +
        `predicted to be in use for ${whenText(buffer)}`});
  }
}

// Passes that overlap go on tracks of their own, as far as there are any.
function packTracks(runs, count) {
  const tracks = [];
  for (const run of runs.toSorted((a, b) => a.begin - b.begin)) {
    const track = tracks.find(it => it.at(-1).end <= run.begin);
    if (track) track.push(run);
    else if (tracks.length < count) tracks.push([run]);
    else tracks.reduce((a, b) => a.at(-1).end <= b.at(-1).end ? a : b).push(run);
  }
  return tracks;
}

const hasLanes = chips.some(chip => chip.lanes.some(lane => lane.spans.length)) || !critical.length;

// Each is {label, where, tracks, end, height, gap}, with the height of one track.
function timelineRows() {
  const used = chips.filter(chip => chip.lanes.length), lanes = hasLanes ? chips[state.chip].lanes : [];
  const rows = [{label: "critical path", where: "on the critical path", tracks: [critical], end: raw.cycles,
    height: 20, gap: 12}];
  for (const chip of used) {
    const tracks = chip.tracks ??= packTracks(chip.runs, 4), label = `chip ${chip.id}`;
    const height = used.length <= 2 ? 18 : Math.min(14, (used.length <= 8 ? 28 : 12) / tracks.length);
    rows.push({label, where: `on ${label}`, tracks, end: most(chip.lanes, lane => lane.end), height,
      gap: chip === used.at(-1) ? 12 : 4});
  }
  const height = Math.min(14, Math.max(2, Math.floor(260 / lanes.length))), every = Math.ceil(14 / height);
  return rows.concat(lanes.map(({node, lane, end, spans}, i) => ({
    label: i % every ? "" : `chip ${state.chip} (${coreOf(node).join(", ")})`, tracks: [spans], end, height, gap: 0,
    where: `on chip ${state.chip}, ${coreText(node)}, lane ${lane}`})));
}

function drawTimeline(chart) {
  const rows = timelineRows(), heightOf = row => Math.max(row.tracks.length, 1) * row.height;
  show("timeline-note", "Drag to zoom. A thin line is a wait, for other cores or for packets. " +
    (hasLanes ? `Last come the lanes of chip ${state.chip}.` : "For each lane, see tt-graph estimate --trace."));
  chart.start(rows.reduce((sum, row) => sum + heightOf(row) + row.gap, CHART.axis + 8));
  let top = CHART.axis;
  for (const row of rows) {
    chart.label(row.label, top + heightOf(row) / 2);
    const waits = Math.max(chart.x(Math.min(row.end, state.to)) - CHART.left, 0);
    chart.rectangle(CHART.left, top + Math.floor((heightOf(row) - 1) / 2), waits, 1, chart.colours.soft,
      row.height > 4 ? 0.6 : 0.15);
    row.tracks.forEach((track, i) => track.forEach(span => chart.block(span, top + i * row.height,
      row.height - (row.height > 2), {tensor: span.job.tensor, name: span.job.name, strong: lit.jobs.has(span.job),
        tip: () => `${workText(span.job)}\n${row.where}\npredicted: ${whenText(span)}`})));
    top += heightOf(row) + row.gap;
  }
}

const charts = {l1: new Chart("l1"), timeline: new Chart("timeline")};

function drawCharts() {
  byId("unzoom").hidden = state.from === 0 && state.to >= raw.cycles;
  drawL1(charts.l1);
  drawTimeline(charts.timeline);
}

function zoom(from, to) {
  const NARROWEST = 20;
  Object.assign(state, {from, to: Math.max(to, from + NARROWEST)});
  drawCharts();
}
