"""Compiled programs, and running them."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from . import _native

Path = str | os.PathLike[str]
Arrays = Mapping[str, object]
Results = dict[str, NDArray[Any]]


def encoded(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


class TensorInfo(NamedTuple):
    """An input or output of a program. `file` is an input's key of that name, with an absolute path."""

    shape: tuple[int, ...]
    dtype: str
    file: str | None


class Seconds(NamedTuple):
    """Wall time on the host."""

    upload: float
    execute: float
    download: float


@dataclass(frozen=True)
class Estimate:
    """Predicted device time, from launch to the last result. It prints as `tt-graph estimate` does."""

    cycles: int
    microseconds: float
    bound_cycles: int
    bottleneck: str
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


class DevicePort(Protocol):
    """A way to reach chips: the C API's tt_device_port. Cores go by their translated coordinates on NoC 0."""

    @property
    def machine(self) -> Path:
        """The preset or cluster descriptor that describes the chips."""

    def read(self, chip: int, x: int, y: int, address: int, size: int, /) -> bytes: ...

    def write(self, chip: int, x: int, y: int, address: int, data: bytes, /) -> None: ...

    def wait(self, clocks: int, /) -> None:
        """Returns when all writes have landed; a simulator then also lets about `clocks` pass."""


class Runner:
    """A program that is loaded onto a back end, for one thread at a time. Program.open makes one."""

    def __init__(self, handle: _native.Runner) -> None:
        self._handle = handle

    def run(self, inputs: Arrays | None = None, out: Arrays | None = None) -> Results:
        """As Program.run."""
        return _native.runner_run(self._handle, inputs, out)

    @property
    def seconds(self) -> Seconds:
        """Of the last run that succeeded."""
        return Seconds(*_native.runner_seconds(self._handle))

    def close(self) -> None:
        _native.runner_close(self._handle)

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Program:
    """A graph that is scheduled for a machine. Threads may share it. It prints as its summary."""

    def __init__(self, handle: _native.Program, backend: str | None = None) -> None:
        self._handle = handle
        self._backend = backend
        self._idle: list[_native.Runner] = []
        _programs.add(self)

    def _tensors(self, outputs: bool) -> dict[str, TensorInfo]:
        return {
            name: TensorInfo(shape, dtype, os.fsdecode(file) if file else None)
            for name, shape, dtype, file in _native.program_tensors(self._handle, outputs)
        }

    @property
    def inputs(self) -> dict[str, TensorInfo]:
        return self._tensors(False)

    @property
    def outputs(self) -> dict[str, TensorInfo]:
        return self._tensors(True)

    def run(self, inputs: Arrays | None = None, out: Arrays | None = None) -> Results:
        """Runs on the back end that it was compiled for, and gives each output by name.

        An input that has a `file` may be left out. An output in `out` is written there. The others are NumPy arrays,
        float32 for every float type.
        """
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = self.open()._handle
        results = _native.runner_run(runner, inputs, out)
        self._idle.append(runner)  # only now: after a failure, ttsim may have ended
        return results

    def open(
        self,
        backend: str | None = None,
        *,
        numerics: str | None = None,
        threads: int = 0,
        shuffle: int | None = None,
        port: DevicePort | None = None,
    ) -> Runner:
        """Loads it onto "emulator", "ttsim" or the chips behind `port`. The others are as the command's options."""
        machine = None if port is None else encoded(port.machine)
        if backend is None and port is None:
            backend = self._backend
        return Runner(_native.runner_open(self._handle, backend, numerics, threads, shuffle, port, machine))

    def evaluate(self, inputs: Arrays | None = None) -> Results:
        """What the graph means, by the plain reference evaluator."""
        return _native.program_evaluate(self._handle, inputs)

    def estimate(self, *, noc_trace: Path | None = None, timeline: Path | None = None) -> Estimate:
        """Predicts the device time, and may write a trace for tt-npe and a timeline for Perfetto."""
        return Estimate(*_native.program_estimate(self._handle, encoded(noc_trace), encoded(timeline)))

    def report(self, path: Path) -> None:
        """Writes one HTML page that works offline: the prediction, the graph, routes, cores, L1 and a timeline."""
        _native.program_report(self._handle, os.fsencode(path))

    def disassemble(self) -> str:
        """Placement, the memory map, routes and each core's commands."""
        return _native.program_describe(self._handle, True)

    def save(self, path: Path) -> None:
        _native.program_save(self._handle, os.fsencode(path))

    def __str__(self) -> str:
        return _native.program_describe(self._handle, False)


def load_program(path: Path) -> Program:
    """Reads and verifies what Program.save or `tt-graph compile` wrote."""
    return Program(_native.program_load(os.fsencode(path)))


_programs: weakref.WeakSet[Program] = weakref.WeakSet()


def _forget_runners() -> None:
    for program in _programs:
        program._idle.clear()


os.register_at_fork(after_in_child=_forget_runners)
