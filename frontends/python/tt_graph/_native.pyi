from collections.abc import Mapping
from typing import Any, NewType, TypedDict

from numpy.typing import NDArray

Graph = NewType("Graph", object)
Program = NewType("Program", object)
Runner = NewType("Runner", object)

class Key(TypedDict):
    name: str
    alias: str | None
    kind: str
    help: str | None
    group: int

class Op(TypedDict):
    names: list[str]
    help: str
    inputs: int
    last_optional: int
    numbered: int
    keys: list[Key]

class Registry(TypedDict):
    ops: list[Op]
    node_keys: list[Key]
    dtypes: list[str]
    layouts: list[str]
    presets: list[str]

version: str

def registry() -> Registry: ...
def graph_create() -> Graph: ...
def graph_load(path: bytes, /) -> Graph: ...
def graph_parse(text: str | bytes, /) -> Graph: ...
def graph_save(graph: Graph, path: bytes, /) -> None: ...
def graph_add(
    graph: Graph,
    kind: int,
    name: str | None,
    op: str | None,
    inputs: tuple[str, ...],
    keys: dict[str, str | float | tuple[object, ...]],
    /,
) -> None: ...
def graph_names(graph: Graph, /) -> list[str]: ...
def graph_infer(graph: Graph, name: str, /) -> tuple[tuple[int, ...], str]: ...
def compile(
    graph: Graph, machine: bytes | None, backend: str | None, fuse: bool, links: str | None, chips: str | None, /
) -> Program: ...
def program_load(path: bytes, /) -> Program: ...
def program_save(program: Program, path: bytes, /) -> None: ...
def program_report(program: Program, path: bytes, /) -> None: ...
def program_tensors(program: Program, outputs: bool, /) -> list[tuple[str, tuple[int, ...], str, bytes | None]]: ...
def program_describe(program: Program, in_full: bool, /) -> str: ...
def program_evaluate(program: Program, inputs: Mapping[str, object] | None, /) -> dict[str, NDArray[Any]]: ...
def program_estimate(
    program: Program, noc_trace: bytes | None, timeline: bytes | None, /
) -> tuple[int, float, int, str, str]: ...
def runner_open(
    program: Program,
    backend: str | None,
    numerics: str | None,
    threads: int,
    seed: int | None,
    port: object,
    machine: bytes | None,
    /,
) -> Runner: ...
def runner_close(runner: Runner, /) -> None: ...
def runner_run(
    runner: Runner, inputs: Mapping[str, object] | None, out: Mapping[str, object] | None, /
) -> dict[str, NDArray[Any]]: ...
def runner_seconds(runner: Runner, /) -> tuple[float, float, float]: ...
