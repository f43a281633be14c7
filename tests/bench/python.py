"""python.py COMMAND: what Python adds to a run, and the command's time from file to file."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import tt_graph as ttg

ROWS, COLUMNS = 8192, 4096
NUMPY_SCRIPT = f"""
import numpy as np
tiles = np.load("a.npy").reshape({ROWS // 32}, {COLUMNS // 32}, 2, 2, 16, 16)
rows = tiles.transpose(0, 2, 4, 1, 3, 5).reshape({ROWS}, {COLUMNS})
np.save("joined.npy", np.concatenate([rows, np.load("b.npy")], -1))
"""


def overhead(runner: ttg.Runner, values: object, runs: int) -> str:
    """The C API times itself within the same call, so that both see the same memory and the same neighbours."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        runner.run({"x": values})
        whole = time.perf_counter() - start
        times.append((sum(runner.seconds), whole - sum(runner.seconds)))
    inside, outside = 1e6 * np.median(times, axis=0)
    return f"{inside:9.1f} + {outside:4.1f} us ({outside / inside:4.1%})"


def python_beside_c() -> None:
    print(f"{'untilize, in C + Python':24}{'NumPy':>26}{'PyTorch':>26}{'PyTorch bfloat16':>26}")
    for mebibytes in 1, 4, 64:
        graph = ttg.Graph()
        x = graph.input("x", [256 * mebibytes, 1024], ttg.float32, ttg.TILE_LAYOUT)
        graph.output(ttg.untilize(x))
        forms = np.ones(x.shape, np.float32), torch.ones(x.shape), torch.ones(x.shape, dtype=torch.bfloat16)
        with graph.compile().open() as runner:
            print(f"{mebibytes:3} MiB{'':17}", *(f"{overhead(runner, form, 2048 // mebibytes):>25}" for form in forms))


def file_to_file(command: str, folder: Path) -> None:
    graph = ttg.Graph()
    a = graph.input("a", [ROWS, COLUMNS], ttg.float32, ttg.TILE_LAYOUT, file="a.npy")
    b = graph.input("b", [ROWS, COLUMNS], ttg.float32, file="b.npy")
    graph.output(ttg.concat([ttg.untilize(a), b], -1, name="joined"))
    graph.save(folder / "graph.json")
    for name in "a.npy", "b.npy":
        np.save(folder / name, np.random.default_rng(0).random((ROWS, COLUMNS), np.float32))
    ways = {
        "tt-graph run": [command, "run", "graph.json", "--output-dir", "."],
        "a NumPy script": [sys.executable, "-c", NUMPY_SCRIPT],
        "cat": ["sh", "-c", "cat a.npy b.npy >joined.npy"],
    }
    print(f"\nuntilize and concat of {ROWS * COLUMNS * 8 >> 20} MiB, from file to file; best of 7")
    for name, arguments in ways.items():
        times = []
        for _ in range(7):
            (folder / "joined.npy").unlink(missing_ok=True)
            start = time.perf_counter()
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
        print(f"{name:24}{1e3 * min(times):7.1f} ms")


if __name__ == "__main__":
    python_beside_c()
    with tempfile.TemporaryDirectory() as scratch:
        file_to_file(sys.argv[1], Path(scratch))
