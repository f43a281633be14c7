// Runs in the browser, after the report's own script, and uses the page as a reader would. See report_test.c.
// It is put into a script element, so what would end that is spelled with \x3c.
"use strict";

const all = selector => [...document.querySelectorAll(selector)];
const textOf = selector => document.querySelector(selector).textContent;
const nodeCalled = name => all(".node").find(node => node.firstChild.textContent === name);

function expect(found, wanted) {
  const same = wanted instanceof RegExp ? wanted.test(found) : JSON.stringify(found) === JSON.stringify(wanted);
  if (!same) throw new Error(`found ${JSON.stringify(found)}, expected ${wanted}`);
}

function enter(id, value, event) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event(event));
}

function point(element, type, x, y) {
  const {left, top} = element.getBoundingClientRect();
  element.dispatchEvent(new PointerEvent(type, {clientX: left + x, clientY: top + y, bubbles: true}));
}

const CHECKS = {
  quickstart() {
    expect(textOf("#answer"), /^Predicted device time[\d.]+ µs.*lower bound.*bottleneck.*L1 headroom1\.\d+ MiB/);
    expect(all(".node.fused b").map(name => name.textContent), ["rows", "joined", "out"]);
    expect(all(".lit").filter(it => it.closest(".pair")).length, 0);

    nodeCalled("a").click();
    expect(all("#mesh .core.holds").length, 8);
    expect(all("#grid .shard").length, 8);
    expect(all(".link.lit").length, 0);

    nodeCalled("joined").click();
    expect(textOf("#selection"), /fused into result.*untilize 'rows' \+ concat 'joined'/);
    expect(all("#mesh .core.lit").length > 0 && all("#grid .tile.lit").length > 0, true);
    expect(textOf("#routes"), /0 → 1Ethernet \d+chip 1/);
    point(all(".link.lit")[0], "pointermove", 0, 0);
    expect(textOf("#tip"), /^chip 0, Ethernet \d+ → chip 1.*\n.* packets\n.*predicted$/);

    dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
    expect(all(".link.lit, .core.lit, .node.chosen").length, 0);

    const timeline = document.getElementById("timeline");
    point(timeline, "pointermove", 300, 36);
    expect(textOf("#tip"), /recv 'result'.*\non the critical path\npredicted/);
    point(timeline, "pointerdown", 200, 36);
    point(timeline, "pointerup", 400, 36);
    expect(document.getElementById("unzoom").hidden, false);

    const before = getComputedStyle(document.body).backgroundColor;
    document.getElementById("theme").click();
    expect(getComputedStyle(document.body).backgroundColor !== before, true);
  },

  names() {
    const names = ['\x3c/script><b id="made">', "__proto__", "\x3c!--<script> 'a' \\ &amp; %41 #+", "Größe 重み ש 🙂", "${unused}"];
    expect(textOf("h1"), '</title>\x3c/script><h1>A & "B"</h1>');
    for (const name of names) {
      nodeCalled(name).click();
      expect(textOf("#selection h2"), name);
      dispatchEvent(new HashChangeEvent("hashchange"));
      expect(textOf("#selection h2"), name);
    }
    expect(all("#made").length, 0);
    expect(nodeCalled("${unused}").textContent, /dropped/);
    expect(textOf("#sheet"), /\+ (a change of layout|copy)/);
  },

  idle() {
    nodeCalled("x").click();
    expect(textOf("#answer"), /nothing to do/);
    expect(/NaN|undefined|Infinity/.test(document.querySelector("main").innerHTML), false);
  },

  large() {
    expect(all("#mesh .chip").length, 32);
    expect(all("*").length < 10000, true);
    enter("search", "n1999", "input");
    expect(textOf(".node.chosen b"), "n1999");
    enter("search", "all_gather", "input");
    expect(textOf("#selection"), /on chips 0–31/);
    expect(all(".link.lit").length >= 32, true);
    enter("chip", "31", "change");
    expect(textOf("#l1-place"), /^chip 31/);
  },
};

function check(name) {
  try {
    CHECKS[name]();
    document.body.dataset.verdict = "passed";
  } catch (error) {
    document.body.dataset.verdict = error.stack;
  }
}
