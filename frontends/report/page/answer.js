// The figures at the top, and the tables.

function figure(title, value, share, ...lines) {
  return html("div", {class: "figure"}, html("h2", {}, title), html("strong", {}, value), bar(share),
    lines.map(line => html("p", {}, html("small", {}, line))));
}

function drawAnswer() {
  const title = shared[raw.description] || `The graph of '${tensors[raw.outputs[0]].name}'`;
  const nodes = tensors.filter(tensor => tensor.op).length, bottleneck = busiest[raw.bottleneck];
  document.title = `${title} · tt-graph`;
  show("title", title);
  show("setting", `${shared[raw.machine]}: ${counted(chips.length, `${shared[raw.arch]} chip`)} · ` +
    `${counted(nodes, "node")} in ${counted(jobs.length, "pass", "passes")}`);
  show("answer",
    figure("Predicted device time", timeText(raw.cycles), load(raw.cycles),
      `${whole(raw.cycles)} cycles` + (raw.bound ? `, ${rounded(raw.cycles / raw.bound)} × the bound` : ""),
      "without transfers to and from the host"),
    figure("Predicted lower bound", timeText(raw.bound), load(raw.bound),
      raw.bound ? `what the transfers need, set by ${shared[raw.boundReason]}` : "nothing crosses the NoC"),
    bottleneck.cycles
      ? figure("Predicted bottleneck", bottleneck.kind.replace(/^./, letter => letter.toUpperCase()),
        load(bottleneck.cycles), `busy ${percent(load(bottleneck.cycles))} of the time`, bottleneck.name)
      : figure("Predicted bottleneck", "None", 0, "the device has nothing to do"),
    figure("L1 headroom", bytesText(raw.l1Bytes - raw.l1Peak), raw.l1Peak / raw.l1Bytes,
      `the fullest core uses ${bytesText(raw.l1Peak)} of ${bytesText(raw.l1Bytes)}`,
      raw.dramPeak ? `DRAM: up to ${bytesText(raw.dramPeak)} a bank` : "nothing is in DRAM"));
}

const lengthOf = job => Math.max(job.end - job.begin, 0);
const swatch = job => html("i", {style: `background:${colourOf(job.tensor)}`});

function workText(job) {
  if (job.kind === "added") return `added for '${job.tensor.name}': ${job.work}`;
  return job.added ? `${job.work} (added: ${job.added})` : job.work;
}

function drawTables() {
  const longest = jobs.toSorted((a, b) => lengthOf(b) - lengthOf(a));
  show("passes", table(["Pass", "Predicted time", "Share of the critical path", ""], 0, longest, job => [
    html("button", {onclick: () => select(job.tensor, true)}, swatch(job), workText(job)),
    timeText(lengthOf(job)), bar(load(job.critical)), percent(load(job.critical))]));
  const used = busiest.filter(part => part.cycles).sort((a, b) => b.cycles - a.cycles);
  show("busiest", table(["The busiest", "", "Predicted load", ""], 1, used, part => (
    [part.kind, part.name, bar(load(part.cycles)), percent(load(part.cycles))])));
  show("notes", raw.notes.map(note => html("li", {}, shared[note])));
}

function storageText(tensor) {
  const own = ownBuffers(tensor);
  if (!own.length) return `${tensor.type}; ${fateOf(tensor)}`;
  return `${own[0].layout}; in ${own[0].inDram ? "DRAM" : "L1"} of ${chipsText(own.flatMap(buffer => buffer.chips))}`;
}

function drawSelection() {
  const tensor = state.tensor;
  if (!tensor) return show("selection", html("small", {}, "Select a node to light up its cores, routes and times."));
  const cells = job => [
    [swatch(job), workText(job)], firstFew(job.reads),
    job.runs.length ? `${counted(job.runs.reduce((sum, run) => sum + run.cores.length, 0), "core")} on ` +
      chipsText(job.runs.map(run => run.chip)) : "",
    job.runs.length ? whenText(job) : ""];
  show("selection",
    html("div", {class: "heading"}, html("h2", {}, tensor.name),
      html("p", {}, `${tensor.op || "input"} · ${storageText(tensor)}`),
      html("button", {onclick: () => select(null)}, "Clear")),
    tensor.jobs.length > 0 && table(["Pass", "Reads", "Runs on", "Predicted time"], 0, tensor.jobs, cells));
}
