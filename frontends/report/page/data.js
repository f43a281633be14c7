"use strict";
// Unpacks what frontends/report/*.c wrote into objects that refer to each other.

const raw = JSON.parse(document.getElementById("data").textContent);
const shared = raw.shared;

// An item for each `width` values of a flat list.
function unpack(list, width, make) {
  return Array.from({length: list.length / width}, (_, i) => make(...list.slice(i * width, (i + 1) * width), i));
}

const most = (list, value) => list.reduce((best, item) => Math.max(best, value(item)), 0);
const isWorker = node => node < raw.firstEthernet;
const isDram = node => node >= raw.firstDram;
const bankOf = node => Math.floor((node - raw.firstDram) / raw.dramPorts);
const coreOf = node => [node % raw.gridPitch, Math.floor(node / raw.gridPitch)];

// A tensor's `jobs` work on it; `maker` stores it, and is missing if it is fused away.
const tensors = raw.tensors.map(([name, op, type], id) => (
  {id, name: shared[name], op: shared[op], type: shared[type], jobs: [], buffers: [], added: []}));
raw.tensors.forEach((row, id) => tensors[id].inputs = row[3].map(input => tensors[input]));
for (const id of raw.outputs) tensors[id].output = tensors[id].needed = true;
for (const id of raw.order.toReversed())
  if (tensors[id].needed) tensors[id].inputs.forEach(input => input.needed = true);

const jobs = raw.jobs.map(([name, work, kind, added, tensor, nodes]) => ({
  name: shared[name], work: shared[work], kind: shared[kind], added: shared[added], tensor: tensors[tensor],
  nodes: nodes.map(id => tensors[id]), runs: [], routes: new Set(), reads: new Set(), buffers: [],
  begin: Infinity, end: 0, critical: 0}));
for (const job of jobs) {
  for (const tensor of new Set([job.tensor, ...job.nodes])) tensor.jobs.push(job);
  if (job.kind === "result") job.tensor.maker = job;
  if (job.added) job.tensor.added.push(job.added);
}

const inputsByName = new Map(tensors.filter(tensor => !tensor.op).map(tensor => [tensor.name, tensor]));
const buffers = raw.buffers.map(([name, layout, chips, nodes, address, bytes, begin, end, job]) => ({
  name: shared[name], layout: shared[layout], chips: shared[chips], nodes: shared[nodes], address, bytes, begin, end,
  inDram: isDram(shared[nodes][0]), job: jobs[job], tensor: jobs[job]?.tensor ?? inputsByName.get(shared[name])}));
unpack(raw.reads, 2, (job, buffer) => jobs[job].reads.add(buffers[buffer].name));

// A chip's `links` are by channel, and each is one direction of a cable.
const chips = raw.chips.map(([columns, rows, tiles, noc, dram, links], id) => ({
  id, columns, rows, dram, runs: [], lanes: [], buffers: [],
  tiles: new Map(unpack(tiles, 3, (node, x, y) => [node, {node, x, y, busy: 0, coprocessor: 0, top: raw.l1Base}])),
  noc: unpack(noc, 5, (noc, x, y, way, busy) => ({noc, x, y, way, busy})),
  links: new Map(unpack(links, 3, (channel, to, farChannel) => (
    [channel, {from: id, channel, to, farChannel, wire: 0, bytes: 0, packets: 0}])))}));

for (const buffer of buffers) {
  buffer.job?.buffers.push(buffer);
  buffer.tensor?.buffers.push(buffer);
  for (const id of buffer.inDram ? [] : buffer.chips) {
    chips[id].buffers.push(buffer);
    for (const node of buffer.nodes) {
      const tile = chips[id].tiles.get(node);
      tile.top = Math.max(tile.top, buffer.address + buffer.bytes);
    }
  }
}

const routers = unpack(raw.routers, 6, (chip, channel, busy, wire, bytes, packets) => {
  chips[chip].tiles.get(raw.firstEthernet + channel).busy = busy;
  return Object.assign(chips[chip].links.get(channel), {wire, bytes, packets});
});

// Lanes whose packets cross the same links share a route.
const routes = new Map();
unpack(raw.routes, 2, (list, users) => {
  const key = list.join(), hops = unpack(list, 2, (router, delivers) => ({link: routers[router], delivers}));
  if (!routes.has(key)) routes.set(key, hops);
  for (const job of users) jobs[job].routes.add(routes.get(key));
});

const unpackSpans = list => unpack(list, 3, (job, begin, length) => ({job: jobs[job], begin, end: begin + length}));
const critical = unpackSpans(raw.critical);
for (const span of critical) span.job.critical += span.end - span.begin;

unpack(raw.lanes, 7, (chip, node, lane, busy, coprocessor, end, spans) => {
  const tile = chips[chip].tiles.get(node);
  tile.busy = Math.max(tile.busy, busy);
  tile.coprocessor += coprocessor;
  chips[chip].lanes.push({node, lane, end, spans: unpackSpans(spans)});
});

unpack(raw.runs, 5, (index, chip, begin, length, cores) => {
  const job = jobs[index], run = {job, chip, begin, end: begin + length, cores: shared[cores]};
  job.runs.push(run);
  chips[chip].runs.push(run);
  job.begin = Math.min(job.begin, run.begin);
  job.end = Math.max(job.end, run.end);
});

const busiest = unpack(raw.busiest, 3, (kind, name, cycles) => ({kind: shared[kind], name: shared[name], cycles}));
