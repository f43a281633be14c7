"""ttsim lives in the process that opens it through tt-umd, and ends it on a fault, so each case has its own."""

import sys

import numpy as np
import pytest

import tt_graph as ttg

SCRIPT = """
import sys
import numpy as np
import tt_graph as ttg
from tt_graph.umd import Cluster

cluster = Cluster(sys.argv[1], sys.argv[2])
graph = ttg.Graph()
x = graph.input("x", [64, 64], ttg.bfloat16, ttg.TILE_LAYOUT, chip=0)
graph.output(ttg.untilize(x, name="y", chip=int(sys.argv[3]), memory_config=ttg.DRAM_MEMORY_CONFIG))
with graph.compile(cluster.machine).open(port=cluster) as runner:
    for seed in range(2):
        values = np.random.default_rng(seed).integers(0, 256, (64, 64))
        np.testing.assert_array_equal(runner.run({"x": values})["y"], values)
"""


@pytest.mark.parametrize(
    ("model", "arch", "chip"),
    [("wh", "wormhole_b0", 0), ("wh_x2", "wormhole_b0", 1), ("bh", "blackhole", 0), ("bh_x2", "blackhole", 1)],
)
def test_graphs_run_on_ttsim_through_tt_umd(model, arch, chip, ttsim, command):
    command(sys.executable, "-c", SCRIPT, ttsim(model), arch, chip)


class BrokenPort:
    """Takes all writes, and fails to read."""

    def __init__(self, machine, answer=None):
        self.machine, self.answer, self.writes = machine, answer, []

    def read(self, chip, x, y, address, size):
        if self.answer is None:
            raise TimeoutError("the card is gone")
        return self.answer

    def write(self, chip, x, y, address, data):
        self.writes.append((x, y, address, data))

    def wait(self, clocks):
        pass


def program_for(machine):
    graph = ttg.Graph(machine)
    graph.output(ttg.tilize(graph.input("x", [32, 32], ttg.bfloat16)))
    return graph.compile()


@pytest.mark.parametrize(("answer", "kind"), [(None, TimeoutError), (b"short", TypeError)])
def test_a_ports_exception_is_passed_on_after_the_cores_are_reset(answer, kind):
    port = BrokenPort("n150", answer)
    with program_for("n150").open(port=port) as runner, pytest.raises(kind):
        runner.run({"x": np.zeros((32, 32))})
    assert port.writes[-1][2:] == (0xFFB121B0, (0x47800).to_bytes(4, "little"))


@pytest.mark.parametrize(
    ("machine", "found", "message"),
    [
        ("n150", "p150", "the port has 1 Blackhole"),
        ("n300", "n150", "it has 2 Wormhole"),
        ("n150", "n300", "8 x 9 workers .* the port's has 8 x 8"),
    ],
)
def test_chips_that_differ_from_the_programs_are_left_untouched(machine, found, message):
    port = BrokenPort(found)
    with pytest.raises(ttg.UnavailableError, match=message):
        program_for(machine).open(port=port)
    assert not port.writes
