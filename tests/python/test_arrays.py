import array
import tracemalloc
from types import MappingProxyType

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import torch

import tt_graph as ttg

VALUES = np.arange(32 * 48, dtype=np.float32).reshape(32, 48) % 251


def transposer(dtype=ttg.bfloat16, shape=VALUES.shape, **keys):
    graph = ttg.Graph()
    graph.output(ttg.transpose(graph.input("x", shape, dtype, **keys), 0, 1, name="y"))
    return graph


@pytest.fixture(scope="module")
def program():
    return transposer().compile()


class OnlyDlpack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


FORMS = {
    "float32": VALUES,
    "float64": VALUES.astype(np.float64),
    "float16": VALUES.astype(np.float16),
    "int64": VALUES.astype(np.int64),
    "big-endian": VALUES.astype(">f4"),
    "Fortran": np.asfortranarray(VALUES),
    "strided": np.repeat(VALUES, 2, axis=1)[:, ::2],
    "unaligned and read-only": np.frombuffer(b"." + VALUES.tobytes(), np.float32, offset=1).reshape(VALUES.shape),
    "leading ones": VALUES[None, None],
    "lists": VALUES.tolist(),
    "buffer": memoryview(array.array("f", VALUES.flat)).cast("B").cast("f", VALUES.shape),
    "DLPack": OnlyDlpack(VALUES),
    "ml_dtypes": VALUES.astype(ml_dtypes.bfloat16),
    "torch int64": torch.tensor(VALUES).long(),
    "torch, negated lazily": torch.complex(torch.tensor(VALUES), torch.tensor(-VALUES)).conj().imag,
    "torch, part of another": torch.tensor(np.vstack([VALUES * 2, VALUES]))[32:],
    "torch": torch.tensor(VALUES, requires_grad=True),
    "torch bfloat16": torch.tensor(VALUES, dtype=torch.bfloat16, requires_grad=True),
    "torch bfloat16, transposed": torch.tensor(VALUES.T.copy()).bfloat16().T,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_array_gives_the_same(program, form):
    np.testing.assert_array_equal(program.run({"x": FORMS[form]})["y"], VALUES.T, strict=True)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "uint16", "uint8"])
def test_integers_keep_their_type(dtype):
    values = VALUES.astype(dtype)
    results = transposer(dtype).compile().run(MappingProxyType({"x": values}))
    np.testing.assert_array_equal(results["y"], values.T, strict=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_torch_goes_in_and_out_without_a_copy(dtype):
    x, y = torch.randn(512, 1024).bfloat16().to(dtype), torch.empty(1024, 512, dtype=dtype)
    program = transposer(shape=x.shape).compile()
    tracemalloc.start()
    assert program.run({"x": x}, out={"y": y})["y"] is y
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert torch.equal(y, x.T)
    assert peak < x.nbytes / 10


def test_a_result_is_never_overwritten_while_something_refers_to_it():
    program = transposer().compile()
    rows = [program.run({"x": np.full(VALUES.shape, run)})["y"][3] for run in range(5)]
    del program
    assert [row[0] for row in rows] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("inputs", "out", "message"),
    [
        ({}, None, r"input 'x': it has no array; expected one of shape \[32, 48\]"),
        ({"X": VALUES}, None, "unknown input 'X'"),
        ({"x": VALUES, 7: VALUES}, None, "unknown input '7'"),
        ({"x": VALUES.T}, None, r"input 'x': found the shape \[48, 32\], expected \[32, 48\]"),
        ({"x": VALUES.astype(np.uint16)}, None, "could be values or the bits"),
        ({"x": VALUES.astype(np.complex64)}, None, "complex64"),
        ({"x": VALUES.astype(ml_dtypes.float8_e5m2)}, None, "float8"),
        ({"x": torch.zeros(32, 48, dtype=torch.complex64)}, None, "64-bit elements of DLPack's type 5"),
        ({"x": torch.zeros(0, 48)}, None, "holds no values"),
        ({"x": None}, None, "object"),
        ({"x": VALUES * np.float64(1e300)}, None, "element 1: found 1"),
        ({"x": VALUES}, {"z": VALUES}, "unknown output 'z'"),
        ({"x": VALUES}, {"y": np.empty((32, 48), np.float32)}, r"output 'y': expected .* shape \[48, 32\]"),
        ({"x": VALUES}, {"y": np.empty((32, 48), np.float32).T}, "contiguous"),
        ({"x": VALUES}, {"y": np.empty((48, 32))}, "float32 or bfloat16"),
        ({"x": VALUES}, {"y": np.broadcast_to(VALUES.T.copy(), (48, 32))}, "writable"),
        ({"x": VALUES}, {"y": list(VALUES.T.copy())}, "writable"),
    ],
)
def test_a_bad_array_is_refused(program, inputs, out, message):
    with pytest.raises(ttg.InvalidError, match=message):
        program.run(inputs, out)


def test_inputs_go_by_name(program):
    with pytest.raises(TypeError, match="expected a dict of arrays by input name"):
        program.run(VALUES)


@pytest.mark.parametrize("file", ["w/x.npy", "w/all.safetensors", "w/all.safetensors:h.0.weight"])
def test_a_file_key_is_found_from_the_graphs_folder(file, tmp_path, command, monkeypatch):
    (tmp_path / "model/w").mkdir(parents=True)
    np.save(tmp_path / "model/w/x.npy", VALUES)
    np.save(tmp_path / "other.npy", VALUES * 2)
    safetensors.numpy.save_file({file.partition(":")[2] or "x": VALUES}, tmp_path / "model/w/all.safetensors")
    transposer(file=file, memory_config=ttg.DRAM_MEMORY_CONFIG).save(tmp_path / "model/graph.xml")
    command("tt-graph", "compile", "model/graph.xml", "-o", "program.ttp")
    for folder, arguments, factor in [
        (tmp_path, ["model/graph.xml"], 1),
        (tmp_path / "model/w", ["../../program.ttp"], 1),
        (tmp_path, ["program.ttp", "--input", "x=other.npy"], 2),
    ]:
        assert "random" not in command("tt-graph", "run", *arguments, "--output-dir", tmp_path, cwd=folder)
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), VALUES.T * factor)

    monkeypatch.chdir(tmp_path)
    graph = ttg.load("model/graph.xml")
    monkeypatch.chdir("/")
    for program in graph.compile(), ttg.load_program(tmp_path / "program.ttp"):
        np.testing.assert_array_equal(program.run()["y"], VALUES.T)
        np.testing.assert_array_equal(program.run({"x": VALUES * 2})["y"], VALUES.T * 2)
        for _ in range(2):  # The second time, the device still has it.
            np.testing.assert_array_equal(program.run()["y"], VALUES.T)
        with open("/proc/self/maps") as maps:
            assert program.inputs["x"].file.partition(":")[0] in maps.read()


def test_a_file_is_only_needed_by_a_run_that_reads_it(tmp_path):
    program = transposer(file=tmp_path / "absent.npy").compile()
    program.run({"x": VALUES})
    with pytest.raises(ttg.FileError, match=r"input 'x': .*absent\.npy: cannot read"):
        program.run()
