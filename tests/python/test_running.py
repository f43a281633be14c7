import contextlib
import json
import multiprocessing
import os
import pty
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tt_graph as ttg

INPUTS = {"a": np.arange(256 * 64).reshape(256, 64) % 256, "b": np.ones((256, 32))}
JOINED = np.concatenate(list(INPUTS.values()), -1)[None, None]


@pytest.fixture(scope="module")
def quickstart(root):
    return ttg.load(root / "examples/quickstart.json")


def test_every_way_of_running_agrees(quickstart, tmp_path):
    program = quickstart.compile()
    program.save(tmp_path / "quickstart.ttp")
    assert program.outputs == {"result": ((1, 1, 256, 96), "bfloat16", None)}
    with program.open(threads=1, shuffle=7) as runner:
        for run in program.run, program.evaluate, runner.run, ttg.load_program(tmp_path / "quickstart.ttp").run:
            np.testing.assert_array_equal(run(INPUTS)["result"], JOINED)
        assert runner.seconds.execute > 0
    with pytest.raises(ttg.InvalidError, match="closed"):
        runner.run(INPUTS)


def test_a_program_runs_on_the_back_end_it_was_compiled_for(quickstart, ttsim):
    ttsim("wh_x2")
    program = quickstart.compile(backend="ttsim")
    np.testing.assert_array_equal(program.run(INPUTS)["result"], JOINED)
    with pytest.raises(ttg.InvalidError, match="the back end is ttsim"):
        program.open(shuffle=1)


def test_the_summary_estimate_and_report_are_the_commands(quickstart, command, root, tmp_path):
    program = quickstart.compile()
    assert str(program) in command("tt-graph", "check", root / "examples/quickstart.json")
    printed = json.loads(command("tt-graph", "estimate", root / "examples/quickstart.json", "--json"))
    estimate = program.estimate(noc_trace=tmp_path / "trace.json")
    assert estimate.cycles == printed["cycles"] >= estimate.bound_cycles > 0
    assert str(estimate) in printed["text"]
    assert json.loads((tmp_path / "trace.json").read_text())
    program.report(tmp_path / "ours.html")
    command("tt-graph", "report", root / "examples/quickstart.json", "-o", "its.html")
    assert (tmp_path / "ours.html").read_bytes() == (tmp_path / "its.html").read_bytes()


def test_threads_share_a_program(quickstart):
    program = quickstart.compile()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: program.run(INPUTS | {"b": INPUTS["b"] * n})["result"], range(64)))
    assert [result[0, 0, -1, -1] for result in results] == list(range(64))


def chain(size, length):
    """Takes as long as is wanted, and gives its input back."""
    graph = ttg.Graph()
    x, identity = (graph.input(name, [size, size], ttg.bfloat16, ttg.TILE_LAYOUT) for name in ("x", "identity"))
    for _ in range(length):
        x = x @ identity
    graph.output(ttg.untilize(x, name="y"))
    return graph, {"x": np.arange(size * size).reshape(size, size) % 199, "identity": np.eye(size, dtype=np.float32)}


def test_device_numerics_can_be_asked_for():
    graph, inputs = chain(64, 1)
    program = graph.compile()
    np.testing.assert_array_equal(program.open(numerics="device").run(inputs)["y"], inputs["x"])
    with pytest.raises(ttg.InvalidError, match="did you mean 'device'"):
        program.open(numerics="devcie")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_opens_its_own_runner():
    graph, inputs = chain(512, 1)
    program = graph.compile()
    program.run(inputs)
    child = multiprocessing.get_context("fork").Process(target=program.run, args=[inputs], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def rally(size, length):
    """The same, from chip to chip and back."""
    graph = ttg.Graph("n300")
    x = graph.input("x", [size, size], ttg.bfloat16, chip=0)
    for hop in range(1, length):
        x = ttg.to_memory_config(x, ttg.L1_MEMORY_CONFIG, chip=hop % 2)
    graph.output(ttg.tilize(x, name="y"))
    return graph, {"x": np.arange(size * size).reshape(size, size) % 199}


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: chain(1024, 60), {"threads": 2}),
        (lambda: rally(1024, 120), {"shuffle": 3}),
        (lambda: rally(256, 20), {"backend": "ttsim"}),
    ],
)
def test_ctrl_c_stops_a_run_and_the_runner_can_run_again(make, options, ttsim):
    if "backend" in options:
        ttsim("wh_x2")
    graph, inputs = make()
    with graph.compile().open(**options) as runner:
        refusals = []

        def interrupt():  # It gets its turn only if the run has released the GIL.
            while not refusals:
                try:
                    assert runner.seconds
                except ttg.InvalidError as error:
                    refusals.append(error)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            runner.run(inputs)
        assert "in use" in str(refusals[0])
        assert runner.seconds == (0, 0, 0), "it ran to its end"
        np.testing.assert_array_equal(runner.run(inputs)["y"], inputs["x"])


def test_progress_is_shown_on_a_terminal_only(tmp_path, environment):
    chain(1024, 20)[0].save(tmp_path / "long.json")
    arguments = ["tt-graph", "run", tmp_path / "long.json", "--repeat", "1000000"]
    ours, terminal = pty.openpty()
    with contextlib.ExitStack() as stack:
        children = []
        for errors in terminal, subprocess.PIPE:
            children.append(
                stack.enter_context(subprocess.Popen(arguments, stderr=errors, env=environment | {"TERM": "xterm"}))
            )
            stack.callback(children[-1].kill)
        os.set_blocking(ours, False)
        shown, deadline = b"", time.monotonic() + 60
        while shown.count(b"\rrunning ") < 10 and time.monotonic() < deadline:
            time.sleep(0.05)
            with contextlib.suppress(BlockingIOError):
                shown += os.read(ours, 4096)
        children[1].kill()
        assert children[1].stderr.read() == b""
    assert shown.count(b"\rrunning ") >= 10
    assert b"%" in shown
    assert b"\x1b" not in shown


def test_routes_round_what_is_disabled(root):
    graph = ttg.load(root / "examples/quickstart.json")
    assert (graph.compile(disable_links="0:8").run(INPUTS)["result"] == JOINED).all()
    with pytest.raises(ttg.Error, match="cannot be reached"):
        graph.compile(disable_links="0-1")
