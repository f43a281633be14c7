"""write_ops.py PACKAGE: writes PACKAGE/ops.py, a typed function for each op in the registry of PACKAGE/_native."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tt_graph._native import Key, Op, Registry

HEAD = '''"""ttnn's ops and constants. Written by the build, from the op registry."""

from collections.abc import Iterable, Sequence

from .graph import Tensor, apply, parts
'''
TYPES = {"integer": "int | None", "number": "float | None", "truth": "bool | None", "text": "str | None"}

# ttnn takes these by name only, but for the ops below.
BY_NAME = {"dtype", "tile", "transpose_tile", "pad_value"}
BY_PLACE = {
    "typecast": "dtype",
    "to_layout": "dtype",
    "to_memory_config": "dtype",
    "tilize_with_val_padding": "pad_value",
}


def annotation(key: Key) -> str:
    if key["kind"] == "list":
        return "Iterable[Iterable[int] | int] | None" if key["group"] else "Iterable[int] | int | None"
    return TYPES.get(key["kind"], "object")


def operands(op: Op) -> tuple[list[str], str]:
    """The parameters for its tensors, and the expression for a list of them."""
    if not op["inputs"]:
        return ["tensors: Sequence[Tensor]"], "tensors"
    count = op["inputs"] - op["last_optional"]
    names = ["input_tensor"] if count == 1 else [f"input_tensor_{letter}" for letter in "abcdefgh"[:count]]
    parameters, listed = [f"{name}: Tensor" for name in names], f"[{', '.join(names)}]"
    if op["last_optional"]:
        return [*parameters, "bias: Tensor | None = None"], f"{listed} + ([] if bias is None else [bias])"
    return parameters, listed


def positional_keys(op: Op, node_keys: list[Key]) -> list[Key]:
    name = op["names"][0]
    first = [key for key in node_keys if key["name"] == "memory_config" and name == "to_memory_config"]
    return first + [key for key in op["keys"] if key["name"] not in BY_NAME or key["name"] == BY_PLACE.get(name)]


def function(name: str, op: Op, node_keys: list[Key]) -> str:
    parameters, inputs = operands(op)
    first = positional_keys(op, node_keys)
    keys = first + [key for key in op["keys"] + node_keys if key not in first]
    spellings = {key["name"]: key for key in keys} | {key["alias"]: key for key in keys if key["alias"]}
    declared = [f"{spelling}: {annotation(key)} = None" for spelling, key in spellings.items()]
    parameters += [*declared[: len(first)], "*", "name: str | None = None", *declared[len(first) :]]
    call = f"apply({name!r}, {inputs}, name, {{{', '.join(f'{word!r}: {word}' for word in spellings)}}})"
    helps = "".join(f"\n    {key['name']}: {key['help']}" for key in keys if key["kind"] != "ignored")
    return (
        f"\ndef {name}(\n    {(',' + chr(10) + '    ').join(parameters)},\n"
        f") -> {'list[Tensor]' if op['numbered'] else 'Tensor'}:\n"
        f'    """{op["help"]}.\n{helps}\n    """\n'
        f"    return {f'parts(input_tensor, {call})' if op['numbered'] else call}\n"
    )


def module(registry: Registry) -> str:
    constants = registry["dtypes"] + [f"{layout}_LAYOUT" for layout in registry["layouts"]] + registry["presets"]
    functions = {name: function(name, op, registry["node_keys"]) for op in registry["ops"] for name in op["names"]}
    lines = [HEAD, f"__all__ = {[*constants, *functions]!r}\n", *(f"{word} = {word!r}" for word in constants), ""]
    return "\n".join([*lines, *functions.values()])


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    Path(sys.argv[1], "ops.py").write_text(module(importlib.import_module("_native").registry()), encoding="utf-8")
