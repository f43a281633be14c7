"""Each op as a graph, and as the same logical work in PyTorch and NumPy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

Node = dict[str, Any]
Peer = Callable[..., Any]


@dataclass(frozen=True)
class Case:
    name: str
    layout: str
    shapes: list[list[int]]  # of the bfloat16 inputs x0, x1, ...
    nodes: list[Node]  # Each takes the one before it, or x0, and then its `more`.
    in_torch: Peer
    in_numpy: Peer | None = None  # on uint16, as NumPy has no bfloat16
    input_keys: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)


def op(name: str, *more: str, **keys: Any) -> Node:
    return {"op": name, "more": more, **keys}


def tiled(x: Any) -> Any:
    """A view of whole tiles in their stored order, or of stored tiles in the order of rows."""
    return x.reshape(x.shape[0] // 32, 2, 16, x.shape[1] // 32, 2, 16).swapaxes(1, 3).swapaxes(2, 3).swapaxes(3, 4)


def untiled(x: Any) -> Any:
    return x.reshape(x.shape[0] // 32, x.shape[1] // 32, 2, 2, 16, 16).swapaxes(3, 4).swapaxes(2, 3).swapaxes(1, 3)


def layout_changes(h: int, w: int) -> Iterator[Case]:
    down, across = -h % 32, -w % 32
    whole = [h + down, w + across]
    if not down and not across:
        yield Case(
            "tilize", "ROW_MAJOR", [[h, w]], [op("tilize")], lambda x: tiled(x).contiguous(), lambda x: tiled(x).copy()
        )
        yield Case(
            "untilize",
            "TILE",
            [[h, w]],
            [op("untilize")],
            lambda x: untiled(x).contiguous(),
            lambda x: untiled(x).copy(),
        )
        return
    yield Case(
        "tilize",
        "ROW_MAJOR",
        [[h, w]],
        [op("tilize_with_val_padding", output_tensor_shape=whole, pad_value=0)],
        lambda x: tiled(F.pad(x, (0, across, 0, down))).contiguous(),
        lambda x: tiled(np.pad(x, ((0, down), (0, across)))).copy(),
    )
    yield Case(
        "untilize",
        "TILE",
        [whole],
        [op("untilize_with_unpadding", output_tensor_end=[h - 1, w - 1])],
        lambda x: untiled(x).reshape(whole)[:h, :w].contiguous(),
        lambda x: untiled(x).reshape(whole)[:h, :w].copy(),
    )


def moves(h: int, w: int, layout: str) -> Iterator[Case]:
    def case(name: str, shapes: list[list[int]], nodes: list[Node], in_torch: Peer, in_numpy: Peer | None) -> Case:
        return Case(f"{name}, {'tiles' if layout == 'TILE' else 'rows'}", layout, shapes, nodes, in_torch, in_numpy)

    edge = 32 if w % 32 == 0 else 3
    matrix, halves, cube, image = [[h, w]], [[h, w // 2]] * 2, [[32, h // 8, w // 4]], [[1, h // 32, 32, w // 4]]
    inside = op("slice", slice_start=[edge, edge], slice_end=[h, w], slice_step=[1, 1])
    around = op("pad", padding=[[edge, edge]] * 2, value=0)
    flip = op("transpose", dim1=0, dim2=1)
    yield case("slice", matrix, [inside], lambda x: x[edge:, edge:].clone(), lambda x: x[edge:, edge:].copy())
    yield case(
        "slice by 2",
        matrix,
        [op("slice", slice_start=[0, 0], slice_end=[h, w], slice_step=[2, 2])],
        lambda x: x[::2, ::2].contiguous(),
        lambda x: x[::2, ::2].copy(),
    )
    yield case(
        "split",
        [[h, w // 2 * 2]],
        [op("split", split_size=w // 2, dim=1)],
        lambda x: [part.contiguous() for part in x.split(w // 2, 1)],
        lambda x: [part.copy() for part in np.split(x, 2, 1)],
    )
    yield case("pad", matrix, [around], lambda x: F.pad(x, [edge] * 4), lambda x: np.pad(x, edge))
    yield case("transpose", matrix, [flip], lambda x: x.T.contiguous(), lambda x: x.T.copy())
    yield case(
        "permute 1 0 2",
        cube,
        [op("permute", dims=[1, 0, 2])],
        lambda x: x.permute(1, 0, 2).contiguous(),
        lambda x: x.transpose(1, 0, 2).copy(),
    )
    yield case(
        "permute 2 0 1",
        cube,
        [op("permute", dims=[2, 0, 1])],
        lambda x: x.permute(2, 0, 1).contiguous(),
        lambda x: x.transpose(2, 0, 1).copy(),
    )
    yield case(
        "reshape",
        [[h // 2 * 2, w]],
        [op("reshape", shape=[h // 2, 2 * w])],
        lambda x: x.reshape(h // 2, -1).clone(),
        lambda x: x.reshape(h // 2, -1).copy(),
    )
    yield case(
        "repeat",
        [[h // 2, w // 2]],
        [op("repeat", repeat_dims=[2, 2])],
        lambda x: x.repeat(2, 2),
        lambda x: np.tile(x, (2, 2)),
    )
    yield case(
        "upsample",
        image,
        [op("upsample", scale_factor=[2, 2])],
        lambda x: F.interpolate(x.permute(0, 3, 1, 2), scale_factor=2),
        lambda x: x.repeat(2, 2).repeat(2, 1),
    )
    yield case("typecast", matrix, [op("typecast", dtype="float32")], lambda x: x.float(), None)
    for dim, name in enumerate(("height", "width")):
        yield case(
            f"concat on {name}",
            halves,
            [op("concat", "x1", dim=dim)],
            lambda *xs, dim=dim: torch.cat(xs, dim),
            lambda *xs, dim=dim: np.concatenate(xs, dim),
        )
    yield case(
        "chain: slice, pad, concat",
        halves,
        [
            {**inside, "slice_end": [h, w // 2]},
            op("pad", padding=[[edge, 0], [0, edge]], value=0),
            op("concat", "x1", dim=1),
        ],
        lambda x, y: torch.cat([F.pad(x[edge:, edge:], (0, edge, edge, 0)), y], 1),
        lambda x, y: np.concatenate([np.pad(x[edge:, edge:], ((edge, 0), (0, edge))), y], 1),
    )
    yield case(
        "chain: concat, transpose, pad",
        halves,
        [op("concat", "x1", dim=1), flip, around],
        lambda *xs: F.pad(torch.cat(xs, 1).T, [edge] * 4).contiguous(),
        lambda *xs: np.ascontiguousarray(np.pad(np.concatenate(xs, 1).T, edge)),
    )


def maths(h: int, w: int) -> Iterator[Case]:
    matrix = [h, w]
    for name, function in (("add", torch.add), ("mul", torch.mul)):
        yield Case(name, "TILE", [matrix, matrix], [op(name, "x1")], function)
    yield Case("add a row", "TILE", [matrix, [1, w]], [op("add", "x1")], torch.add)
    yield Case("sub a column", "TILE", [matrix, [h, 1]], [op("sub", "x1")], torch.sub)
    for name, activation in (("relu", F.relu), ("silu", F.silu), ("gelu", F.gelu), ("exp", torch.exp)):
        yield Case(name, "TILE", [matrix], [op(name)], activation)
    yield Case(
        "chain: mul, add, relu",
        "TILE",
        [matrix] * 3,
        [op("mul", "x1"), op("add", "x2"), op("relu")],
        lambda x, y, z: F.relu(x * y + z),
    )
    yield Case(
        "chain: add, silu, mul",
        "TILE",
        [matrix, [1, w], matrix],
        [op("add", "x1"), op("silu"), op("mul", "x2")],
        lambda x, y, z: F.silu(x + y) * z,
    )
    for name, reduction in (("sum", torch.sum), ("mean", torch.mean), ("max", torch.amax)):
        for dim, direction in enumerate(("down", "across")):
            yield Case(
                f"{name} {direction}",
                "TILE",
                [matrix],
                [op(name, dim=dim, keepdim=True)],
                lambda x, reduction=reduction, dim=dim: reduction(x, dim, True),
            )
    height, width, channels = h // 4, w // 16, 64
    for size, stride, padding in ((2, 2, 0), (3, 2, 1), (5, 1, 2)):
        pool = op(
            "max_pool2d",
            batch_size=1,
            input_h=height,
            input_w=width,
            channels=channels,
            kernel_size=[size] * 2,
            stride=[stride] * 2,
            padding=[padding] * 2,
            dilation=[1, 1],
        )
        yield Case(
            f"max_pool2d {size} x {size} by {stride}",
            "ROW_MAJOR",
            [[1, 1, height * width, channels]],
            [pool],
            lambda x, window=(size, stride, padding): F.max_pool2d(
                x.view(1, height, width, channels).permute(0, 3, 1, 2), *window
            ),
        )


def cases(h: int, w: int) -> Iterator[Case]:
    """The larger side of each has about h * w elements."""
    yield from layout_changes(h, w)
    yield from moves(h, w, "ROW_MAJOR")
    yield from moves(h, w, "TILE")
    yield from maths(h, w)


def products(h: int, w: int) -> Iterator[Case]:
    heads = h // 128
    yield Case("matmul", "TILE", [[h, w], [w, w]], [op("matmul", "x1")], torch.matmul)
    yield Case("matmul, 32 rows", "TILE", [[32, h], [h, w]], [op("matmul", "x1")], torch.matmul)
    yield Case(
        "matmul, batched", "TILE", [[heads, w // 4, 64], [heads, 64, w // 4]], [op("matmul", "x1")], torch.matmul
    )
    yield Case(
        "linear", "TILE", [[h, w], [w, w], [1, w]], [op("linear", "x1", "x2")], lambda x, y, z: torch.addmm(z, x, y)
    )


def collectives(h: int, w: int) -> Iterator[Case]:
    """The peer leaves a result for each chip, as the emulator does, but has no packets or routers."""
    chips = 8

    def case(name: str, shape: list[int], in_torch: Peer, **keys: int) -> Case:
        mesh = {"machine": "t3k", "mesh_shape": [1, chips]}
        return Case(
            name, "TILE", [shape], [op(name, **keys)], in_torch, None, {"mesh_mapper": {"dims": [None, 0]}}, mesh
        )

    pieces = [chips, h // 256 * 32, w // 256 * 256]
    yield Case(
        "send", "TILE", [[h, w]], [op("send"), op("recv", chip=1)], torch.clone, None, {"chip": 0}, {"machine": "n300"}
    )
    yield case("all_gather", [chips, h // 64, w], lambda x: x.repeat(chips, 1, 1), dim=0)
    yield case("reduce_scatter", pieces, lambda x: torch.stack(x.sum(0).chunk(chips, 1)), dim=2)
    yield case("all_reduce", pieces, lambda x: x.sum(0).repeat(chips, 1, 1))
    yield case("all_to_all", pieces, lambda x: torch.stack(x.chunk(chips, 2)), in_dim=0, out_dim=2)


def all_cases(h: int, w: int) -> Iterator[Case]:
    yield from cases(h, w)
    yield from products(h, w)
    yield from collectives(h, w)
