"""Every feature through the command, the C API and Python, at a usual size and at ten times its rows."""

import argparse
import json
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cases import Case, all_cases
from peers import graph_of, keep_freed_memory, our_seconds, peer_seconds, rest

import tt_graph as ttg

Times = dict[str, float]
RUNS, TOOL_RUNS = 32, 4
TOOLS = ("convert", "compile", "disasm", "estimate", "report", "verify")


def best(job: Callable[[], object], repeats: int, setup: Callable[[], object] = lambda: None) -> float:
    rest()
    return min(timeit.repeat(job, setup, number=1, repeat=repeats))


def listed(result: Any) -> list[torch.Tensor]:
    return result if isinstance(result, list) else [result]


@dataclass
class Subject:
    """A case at one size, with its files in a folder."""

    case: Case
    folder: Path
    programs: Path
    threads: int

    def __post_init__(self) -> None:
        self.path = self.folder / "graph.json"
        self.path.write_text(graph_of(self.case))
        self.inputs = {
            f"x{i}": torch.empty(shape, dtype=torch.bfloat16).uniform_(-2, 2)
            for i, shape in enumerate(self.case.shapes)
        }
        for name, values in self.inputs.items():
            np.save(self.folder / name, values.float().numpy())

    def remove_results(self) -> None:
        """Replacing a file would time the disk."""
        for path in self.folder.glob("y*.npy"):
            path.unlink()

    def call(self, program: str, *arguments: str) -> bytes:
        return subprocess.check_output([self.programs / program, *arguments], cwd=self.folder)

    def through_c(self, tools: bool) -> Times:
        rest()
        return dict(json.loads(self.call("tt-graph-calls", "graph.json", str(self.threads), "." if tools else "")))

    def through_python(self, tools: bool) -> Times:
        graph = ttg.load(self.path)
        program = graph.compile()
        out = {name: torch.empty(info.shape, dtype=torch.bfloat16) for name, info in program.outputs.items()}
        jobs: dict[str, Callable[[], object]] = {
            "convert": lambda: ttg.load(self.path).save(self.folder / "other.xml"),
            "compile": lambda: graph.compile().save(self.folder / "program.ttp"),
            "disasm": lambda: ttg.load_program(self.folder / "program.ttp").disassemble(),
            "estimate": program.estimate,
            "report": lambda: program.report(self.folder / "page.html"),
            "verify": lambda: program.evaluate(self.inputs),
        }
        with program.open(threads=self.threads) as runner:
            times = {"run": best(lambda: runner.run(self.inputs, out), RUNS)}
        return times | {name: best(job, TOOL_RUNS) for name, job in jobs.items() if tools}

    def through_command(self, tools: bool) -> Times:
        run = ["run", "graph.json", f"--threads={self.threads}", *(f"--input={x}={x}.npy" for x in self.inputs)]
        lines = {
            "run": [*run, "--output-dir", "."],
            "convert": ["convert", "graph.json", "other.xml"],
            "compile": ["compile", "graph.json", "-o", "program.ttp"],
            "disasm": ["disasm", "program.ttp"],
            "estimate": ["estimate", "program.ttp"],
            "report": ["report", "program.ttp", "-o", "page.html"],
            "verify": [*run, "--verify"],
        }
        return {
            name: best(lambda line=line: self.call("tt-graph", *line), TOOL_RUNS, self.remove_results)  # type: ignore[misc]
            for name, line in lines.items()
            if tools or name == "run"
        }

    def peer_with_copies(self) -> float:
        """As on any device: the inputs are copied in, and the results out."""
        inputs = list(self.inputs.values())
        device = [torch.empty_like(x) for x in inputs]
        out = [torch.empty_like(y) for y in listed(self.case.in_torch(*inputs))]

        def job() -> None:
            for y, result in zip(out, listed(self.case.in_torch(*map(torch.Tensor.copy_, device, inputs)))):
                y.copy_(result)

        return best(job, RUNS)

    def peer_with_files(self) -> float:
        """In this process, so without the second or so that a script takes to start."""

        def job() -> None:
            inputs = [torch.from_numpy(np.load(self.folder / f"{name}.npy")).bfloat16() for name in self.inputs]
            for i, y in enumerate(listed(self.case.in_torch(*inputs))):
                np.save(self.folder / f"y{i}", y.float().numpy())

        return best(job, TOOL_RUNS, self.remove_results)


@dataclass(frozen=True)
class Measured:
    interfaces: dict[str, Times]
    runs: dict[str, tuple[float, float]]  # ours and the peer's


def measure(it: Subject, tools: bool) -> Measured:
    times = {"C": it.through_c(tools), "Python": it.through_python(tools), "command": it.through_command(tools)}
    execute = our_seconds(str(it.programs / "tt-graph"), it.case, it.threads, RUNS)
    copying = it.peer_with_copies()
    runs = {
        "execute": (execute, peer_seconds(it.case, RUNS)),
        "C": (times["C"]["run"], copying),
        "Python": (times["Python"]["run"], copying),
        "command": (times["command"]["run"], it.peer_with_files()),
    }
    return Measured(times, runs)


def print_tools(rows: dict[str, list[Measured]]) -> None:
    print("\nMilliseconds at the usual size, median and most, and the most growth at ten times it.")
    for tool in ("first run", *TOOLS):
        for interface in ("C", "Python", "command"):
            times = {name: [size.interfaces[interface].get(tool, 0) for size in row] for name, row in rows.items()}
            if not all(usual for usual, _ in times.values()):
                continue
            median = statistics.median(usual for usual, _ in times.values())
            most, slowest = max((usual, name) for name, (usual, _) in times.items())
            growth, steepest = max((large / usual, name) for name, (usual, large) in times.items())
            print(f"{tool:10}{interface:8}{median * 1e3:8.2f}{most * 1e3:8.1f} {slowest:38}{growth:6.1f} {steepest}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of tt-graph and tt-graph-calls")
    parser.add_argument("words", nargs="*", help="only the ops whose names hold one of these")
    parser.add_argument("--shape", type=int, nargs=2, default=[1350, 744], help="the usual rows and columns")
    parser.add_argument("--threads", type=int, default=2, help="of the emulator and of PyTorch (default: 2)")
    parser.add_argument("--tools", action="store_true", help=f"also {', '.join(TOOLS)}, which takes some minutes")
    options = parser.parse_intermixed_args()
    keep_freed_memory()
    torch.set_num_threads(options.threads)
    height, width = options.shape
    print("Microseconds at the usual size; the peer's time over ours there, and at ten times it; our growth.")
    print(" " * 38 + "".join(f"{name:>26}" for name in ("execute", "a run in C", "in Python", "file to file")))
    rows: dict[str, list[Measured]] = {}
    for pair in zip(all_cases(height, width), all_cases(10 * height, width)):
        name = pair[0].name
        if options.words and not any(word in name for word in options.words):
            continue
        with tempfile.TemporaryDirectory() as folder:
            subjects = (Subject(case, Path(folder), options.programs.resolve(), options.threads) for case in pair)
            usual, large = rows[name] = [measure(subject, options.tools) for subject in subjects]
        cells = (
            f"{ours * 1e6:9.0f} {peer / ours:5.2f} {large_peer / large_ours:5.2f} {large_ours / ours:4.1f}"
            for (ours, peer), (large_ours, large_peer) in zip(usual.runs.values(), large.runs.values())
        )
        print(f"{name:38}{''.join(cells)}", flush=True)
    print_tools(rows)


if __name__ == "__main__":
    main()
