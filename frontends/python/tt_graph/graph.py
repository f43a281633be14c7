"""Building, loading and compiling graphs."""

from __future__ import annotations

import enum
import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from . import _native
from .errors import InvalidError
from .program import Path, Program, encoded

_SETTINGS, _INPUT, _NODE, _OUTPUT = range(4)

Parts = str | int | list[str] | list[int] | tuple[str | int, ...]


def _whole(value: object) -> object:
    """A size such as `width / 2` counts as an integer, as 64.0 does in a file."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(parts: Parts | None) -> str | None:
    if parts is None:
        return None
    return ",".join(map(str, parts)) or None if isinstance(parts, list | tuple) else str(parts)


def _flattened(keys: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str | float | tuple[object, ...]]]:
    """As the C API takes them. Any other object goes as it prints, which suits ttnn's own enums and configs."""
    for name, value in keys.items():
        key = f"{prefix}{name}"
        if value is None:
            continue
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{key}.")
        elif isinstance(value, Real | np.bool_) and not isinstance(value, enum.Enum):
            yield key, float(value)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            yield key, tuple(map(_whole, np.array(list(value), dtype=object).flat))
        else:
            yield key, value.__name__ if isinstance(value, type) else str(value)


@dataclass(frozen=True)
class Tensor:
    """An input of a graph, or the result of a node. It holds no values."""

    graph: Graph = field(repr=False)
    name: str

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one chip's piece, as in ttnn. Asking checks the graph so far."""
        return self.graph._infer(self.name)[0]

    @property
    def dtype(self) -> str:
        return self.graph._infer(self.name)[1]

    def __add__(self, other: Tensor) -> Tensor:
        return self.graph.node("add", [self, other])

    def __sub__(self, other: Tensor) -> Tensor:
        return self.graph.node("sub", [self, other])

    def __mul__(self, other: Tensor) -> Tensor:
        return self.graph.node("mul", [self, other])

    def __matmul__(self, other: Tensor) -> Tensor:
        return self.graph.node("matmul", [self, other])


class Graph:
    """Keys and values are those of graph files. Keys are checked at once, and shapes by compile."""

    def __init__(self, machine: Path | None = None, **settings: object) -> None:
        self._adopt(_native.graph_create())
        self._add(_SETTINGS, None, {"machine": machine, **settings})

    def _adopt(self, handle: _native.Graph) -> Graph:
        self._handle = handle
        self._names = set(_native.graph_names(handle))
        self._lock = threading.RLock()  # the GIL is released while the graph is compiled or saved
        return self

    def _add(
        self, kind: int, name: str | None, keys: Mapping[str, object], op: str | None = None, inputs: Sequence[str] = ()
    ) -> None:
        with self._lock:
            _native.graph_add(self._handle, kind, name, op, tuple(inputs), dict(_flattened(keys)))

    def _add_tensor(
        self, kind: int, name: str, keys: Mapping[str, object], op: str | None = None, inputs: Sequence[str] = ()
    ) -> Tensor:
        if name in self._names:
            raise InvalidError(f"the graph already has a tensor '{name}'; expected a new name")
        self._add(kind, name, keys, op, inputs)
        self._names.add(name)
        return Tensor(self, name)

    def _infer(self, name: str) -> tuple[tuple[int, ...], str]:
        with self._lock:
            return _native.graph_infer(self._handle, name)

    def _name_of(self, tensor: Tensor | str) -> str:
        if isinstance(tensor, str):
            return tensor
        if isinstance(tensor, Real):
            raise TypeError(f"found the number {tensor}; ops take no scalars, so make it an input of shape [1]")
        if not isinstance(tensor, Tensor):
            raise TypeError(f"found a {type(tensor).__name__}; expected a Tensor, such as Graph.input gives")
        if tensor.graph is not self:
            raise InvalidError(f"the tensor '{tensor.name}' belongs to another graph")
        return tensor.name

    def input(self, name: str, shape: Iterable[int], dtype: object, layout: object = None, **keys: object) -> Tensor:
        """Adds an input. Other keys are `memory_config`, `chip`, `mesh_mapper`, `file` and so on."""
        return self._add_tensor(_INPUT, name, {"shape": shape, "dtype": dtype, "layout": layout, **keys})

    def node(self, op: str, inputs: Iterable[Tensor | str], name: str | None = None, **keys: object) -> Tensor:
        """Adds a node by its op's name. The functions such as tt_graph.concat call this."""
        with self._lock:
            number = len(self._names)
            while name is None and f"{op}_{number}" in self._names:
                number += 1
            names = [self._name_of(tensor) for tensor in inputs]
            return self._add_tensor(_NODE, f"{op}_{number}" if name is None else name, keys, op, names)

    def output(self, *tensors: Tensor | str, **keys: object) -> None:
        """Makes tensors outputs, under their own names."""
        for name in [self._name_of(tensor) for tensor in tensors]:
            self._add(_OUTPUT, name, keys)

    def __getitem__(self, name: str) -> Tensor:
        """The tensor of that name, to build on a graph that was loaded."""
        self._infer(name)
        return Tensor(self, name)

    def save(self, path: Path) -> None:
        """The extension picks the format: .json, .xml or .dot."""
        with self._lock:
            _native.graph_save(self._handle, os.fsencode(path))

    def compile(
        self,
        machine: Path | None = None,
        *,
        backend: str | None = None,
        fuse: bool = True,
        disable_links: Parts | None = None,
        disable_chips: Parts | None = None,
    ) -> Program:
        """Schedules and verifies, for the links that `backend` finds. `machine` overrides the graph's."""
        with self._lock:
            handle = _native.compile(
                self._handle, encoded(machine), backend, fuse, _listed(disable_links), _listed(disable_chips)
            )
            return Program(handle, backend)


def apply(op: str, inputs: Sequence[Tensor], name: str | None, keys: Mapping[str, object]) -> Tensor:
    """Adds a node to the graph that its inputs are in."""
    if not isinstance(inputs, Sequence) or not inputs or not isinstance(inputs[0], Tensor):
        raise TypeError(f"{op}: expected Tensors, such as Graph.input gives")
    return inputs[0].graph.node(op, inputs, name, **keys)


def parts(whole: Tensor, node: Tensor) -> list[Tensor]:
    """The numbered results of a node that cuts `whole` into parts, none larger than the first."""
    count = math.ceil(math.prod(whole.shape) / math.prod(Tensor(node.graph, f"{node.name}.0").shape))
    return [Tensor(node.graph, f"{node.name}.{number}") for number in range(count)]


def load(path: Path) -> Graph:
    """Reads a JSON or XML graph."""
    return Graph()._adopt(_native.graph_load(os.fsencode(os.path.join(os.getcwd(), path))))


def loads(text: str | bytes) -> Graph:
    """The same from text."""
    return Graph()._adopt(_native.graph_parse(text))
