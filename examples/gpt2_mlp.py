"""GPT-2's first MLP block, with its real weights, tensor-parallel on the two chips of an n300.

    pip install huggingface-hub safetensors
    python examples/gpt2_mlp.py [model.safetensors]

Without a file, the weights (523 MiB) are fetched from Hugging Face's openai-community/gpt2. GPT-2's own GELU is the
tanh approximation, and tt-graph's is the exact one, by erf. The check is against NumPy with the exact one, and the
distance from GPT-2's own is printed too.
"""

import math
import sys
from collections.abc import Callable

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

import tt_graph as ttg

TOKENS, WIDTH, HIDDEN = 128, 768, 3072
LARGEST_ERROR = 0.01  # relative RMS; bfloat16 has 8 bits
Array = NDArray[np.float64]


def build(weights: str) -> ttg.Graph:
    """Each chip has half of the hidden layer: columns of the first matrix, and rows of the second."""
    graph = ttg.Graph("n300")

    def tensor(name: str, shape: list[int], split: int | None, file: str | None = None) -> ttg.Tensor:
        return graph.input(name, shape, ttg.bfloat16, ttg.TILE_LAYOUT, mesh_mapper={"dims": [None, split]}, file=file)

    def weight(name: str, shape: list[int], split: int | None) -> ttg.Tensor:
        return tensor(name, shape, split, f"{weights}:h.0.mlp.{name}")

    x = tensor("x", [TOKENS, WIDTH], None)
    hidden = ttg.gelu(ttg.linear(x, weight("c_fc.weight", [WIDTH, HIDDEN], -1), bias=weight("c_fc.bias", [HIDDEN], -1)))
    partial = ttg.matmul(hidden, weight("c_proj.weight", [HIDDEN, WIDTH], 0))
    y = ttg.add(ttg.all_reduce(partial), weight("c_proj.bias", [WIDTH], None), name="y")
    graph.output(y, mesh_composer={"dims": [None, None]})
    return graph


def erf_gelu(x: Array) -> Array:
    erf: Array = np.vectorize(math.erf)(x / math.sqrt(2))
    return x / 2 * (1 + erf)


def tanh_gelu(x: Array) -> Array:
    tanh: Array = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    return x / 2 * (1 + tanh)


def main() -> None:
    weights = sys.argv[1] if len(sys.argv) > 1 else hf_hub_download("openai-community/gpt2", "model.safetensors")
    with safe_open(weights, "numpy") as file:
        embedded = file.get_slice("wte.weight")[1000 : 1000 + TOKENS] + file.get_slice("wpe.weight")[:TOKENS]
        normal = (embedded - embedded.mean(-1, keepdims=True)) / embedded.std(-1, keepdims=True)
        x = normal * file.get_tensor("h.0.ln_2.weight") + file.get_tensor("h.0.ln_2.bias")
        w1, b1, w2, b2 = (
            file.get_tensor(f"h.0.mlp.{name}").astype(np.float64)
            for name in ("c_fc.weight", "c_fc.bias", "c_proj.weight", "c_proj.bias")
        )

    program = build(weights).compile()
    y = program.run({"x": x})["y"]
    print(program)
    print(f"predicted device time: {program.estimate().microseconds:.0f} us")

    def error(gelu: Callable[[Array], Array]) -> float:
        expected = gelu(x @ w1 + b1) @ w2 + b2
        return float(np.linalg.norm(y - expected) / np.linalg.norm(expected))

    exact = error(erf_gelu)
    print(f"relative error against NumPy in float64: {exact:.5f}; with GPT-2's tanh GELU: {error(tanh_gelu):.5f}")
    if not exact < LARGEST_ERROR:
        sys.exit(f"expected an error below {LARGEST_ERROR}")


if __name__ == "__main__":
    main()
