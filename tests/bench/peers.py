"""Times each op on the emulator, beside the faster of PyTorch and NumPy."""

import argparse
import ctypes
import json
import math
import subprocess
import time
import timeit

import torch
from cases import Case, cases

SIZES = {
    "128 KiB": (256, 256),
    "1 MiB": (1024, 512),
    "1 MiB ragged": (1021, 517),
    "32 MiB": (4096, 4096),
    "32 MiB ragged": (4093, 4101),
}
COLUMN = 16


def graph_of(case: Case) -> str:
    inputs = [
        {"name": f"x{i}", "shape": shape, "dtype": "bfloat16", "layout": case.layout, **case.input_keys}
        for i, shape in enumerate(case.shapes)
    ]
    nodes, last = [], "x0"
    for node in case.nodes:
        keys = {key: value for key, value in node.items() if key != "more"}
        nodes.append({"name": f"y{len(nodes)}", "inputs": [last, *node["more"]], **keys})
        last = nodes[-1]["name"]
    outputs = [f"{last}.0", f"{last}.1"] if case.nodes[-1]["op"] == "split" else [last]
    return json.dumps({"version": 1, **case.settings, "inputs": inputs, "nodes": nodes, "outputs": outputs})


def rest() -> None:
    """Until PyTorch's threads have stopped spinning, and so have let go of their cores."""
    time.sleep(0.03)


def our_seconds(command: str, case: Case, threads: int, repeats: int) -> float:
    rest()
    run = subprocess.run(
        [command, "run", "-", "--json", "--threads", str(threads), "--repeat", str(repeats)],
        input=graph_of(case),
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode:
        raise SystemExit(f"{case.name}: {run.stderr or run.stdout}")
    return float(json.loads(run.stdout)["seconds"]["execute"])


def peer_seconds(case: Case, repeats: int) -> float:
    tensors = [torch.empty(shape, dtype=torch.bfloat16).uniform_(-2, 2) for shape in case.shapes]
    times = timeit.repeat(lambda: case.in_torch(*tensors), number=1, repeat=repeats)
    if in_numpy := case.in_numpy:
        arrays = [tensor.view(torch.uint16).numpy().copy() for tensor in tensors]
        times += timeit.repeat(lambda: in_numpy(*arrays), number=1, repeat=repeats)
    return min(times)


def keep_freed_memory() -> None:
    """Spares the peers the page faults of each new result, which the emulator does not have either."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the path of tt-graph")
    parser.add_argument("words", nargs="*", help="only the ops whose names hold one of these")
    parser.add_argument("--threads", type=int, default=2, help="of the emulator and of PyTorch (default: 2)")
    options = parser.parse_intermixed_args()
    keep_freed_memory()
    torch.set_num_threads(options.threads)
    print(f"Microseconds to execute, and in brackets the peer's time over ours. bfloat16; threads: {options.threads}.")
    print(" " * 38 + "".join(f"{size:>{COLUMN}}" for size in SIZES))
    for row in zip(*(cases(*size) for size in SIZES.values())):
        if options.words and not any(word in row[0].name for word in options.words):
            continue
        print(f"{row[0].name:38}", end="")
        for case, size in zip(row, SIZES.values()):
            repeats = max(4, min(100, 2**25 // math.prod(size)))
            ours = our_seconds(options.command, case, options.threads, repeats)
            print(f"{ours * 1e6:.0f} ({peer_seconds(case, repeats) / ours:5.2f})".rjust(COLUMN), end="", flush=True)
        print()


if __name__ == "__main__":
    main()
