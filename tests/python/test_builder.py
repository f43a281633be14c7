import enum
import json

import numpy as np
import pytest

import tt_graph as ttg

VALUES = np.arange(4 * 6, dtype=np.float32).reshape(4, 6) - 9


@pytest.fixture
def x():
    return ttg.Graph().input("x", VALUES.shape, ttg.float32)


def result_of(tensor):
    tensor.graph.output(tensor)
    return tensor.graph.compile().run({"x": VALUES})[tensor.name]


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda x: ttg.concat([x, x], -1), np.concatenate([VALUES, VALUES], -1)),
        (lambda x: ttg.permute(x, (1, 0)), VALUES.T),
        (lambda x: ttg.transpose(x, 0, 1), VALUES.T),
        (lambda x: ttg.reshape(x, np.array([3, 8])), VALUES.reshape(3, 8)),
        (lambda x: ttg.slice(x, [1, 0], [3, 6], [1, 2]), VALUES[1:3, ::2]),
        (lambda x: ttg.slice(x, starts=[1, 0], ends=[3, 6]), VALUES[1:3]),
        (lambda x: ttg.pad(x, ((0, 1), (2, 0)), 0.5), np.pad(VALUES, ((0, 1), (2, 0)), constant_values=0.5)),
        (lambda x: ttg.typecast(x, np.int32), VALUES.astype(np.int32)),
        (lambda x: ttg.to_layout(x, ttg.TILE_LAYOUT, dtype=ttg.bfloat16), VALUES),
        (lambda x: ttg.to_memory_config(x, ttg.L1_MEMORY_CONFIG), VALUES),
        (lambda x: ttg.to_layout(x, ttg.TILE_LAYOUT, ttg.int32), VALUES.astype(np.int32)),
        (lambda x: ttg.to_memory_config(x, ttg.L1_MEMORY_CONFIG, ttg.int32), VALUES.astype(np.int32)),
        (lambda x: ttg.reshape(x, [6 / 2, 8]), VALUES.reshape(3, 8)),
        (lambda x: ttg.tilize(x, use_multicore=True), VALUES),
        (lambda x: ttg.sum(x, 1, True), VALUES.sum(1, keepdims=True)),
        (lambda x: ttg.relu(x * x - x + x), VALUES * VALUES),
        (lambda x: x @ ttg.transpose(x, 0, 1), VALUES @ VALUES.T),
        (lambda x: ttg.linear(x, ttg.transpose(x, 0, 1), bias=ttg.max(x, 1)), VALUES @ VALUES.T + VALUES.max(1)),
    ],
)
def test_ops_take_ttnns_arguments(x, build, expected):
    np.testing.assert_array_equal(result_of(build(x)), expected, strict=True)


def test_each_op_of_the_command_is_a_function(command):
    ops = json.loads(command("tt-graph", "ops", "--json"))["ops"]
    assert len(ops) > 30
    for op in ops:
        assert getattr(ttg, op["name"]).__doc__.startswith(op["help"])


def test_split_gives_all_its_parts(x):
    wide, narrow = ttg.split(x, 4, dim=1)
    assert (wide.shape, narrow.shape, narrow.dtype) == ((4, 4), (4, 2), "float32")
    np.testing.assert_array_equal(result_of(narrow), VALUES[:, 4:])


def test_shapes_are_known_before_a_send_has_its_recv(x):
    sent = ttg.send(x)
    assert (x.shape, sent.shape, len(ttg.split(x, 2))) == ((4, 6), (4, 6), 2)
    x.graph.output(x)
    with pytest.raises(ttg.InvalidError, match="nothing receives it"):
        x.graph.compile()
    np.testing.assert_array_equal(result_of(ttg.recv(sent)), VALUES)


@pytest.mark.parametrize("chips", ["1", 1, [1], (2, "1")])
def test_faults_are_text_numbers_or_lists(x, chips):
    x.graph.output(ttg.relu(x, chip=1))
    assert x.graph.compile("t3k", disable_chips=[], disable_links=["0-4", "2:14"]).outputs
    with pytest.raises(ttg.InvalidError, match="chip is 1, but that chip is disabled"):
        x.graph.compile("t3k", disable_chips=chips)


def test_mesh_keys_take_none():
    graph = ttg.Graph("n300")
    x = graph.input("x", VALUES.shape, ttg.float32, mesh_mapper={"dims": [None, 1]})
    assert x.shape == (4, 3)
    graph.output(ttg.relu(x, name="y"), mesh_composer={"dims": (None, 0)})
    np.testing.assert_array_equal(graph.compile().run({"x": VALUES})["y"], np.vstack(np.hsplit(VALUES, 2)).clip(0))


def test_objects_go_as_they_print(tmp_path):
    class MemoryConfig:
        def __repr__(self):
            return "MemoryConfig(memory_layout=TensorMemoryLayout::INTERLEAVED,buffer_type=BufferType::L1)"

    graph = ttg.Graph()
    graph.input("x", [32, 32], enum.Enum("DataType", "BFLOAT16").BFLOAT16, memory_config=MemoryConfig())
    graph.save(tmp_path / "graph.json")
    (saved,) = json.loads((tmp_path / "graph.json").read_text())["inputs"]
    assert (saved["dtype"], saved["memory_config"]["buffer_type"]) == ("bfloat16", "L1")


@pytest.mark.parametrize(
    ("build", "kind", "message"),
    [
        (lambda x: ttg.permute(x, name="y"), ttg.InvalidError, r"node 'y' \(permute\): the key 'dims' is missing"),
        (lambda x: ttg.typecast(x, "bfloat17", name="y"), ValueError, "did you mean 'bfloat16'"),
        (lambda x: ttg.reshape(x, [1.5, 2]), ttg.InvalidError, "shape: found a list with a float"),
        (lambda x: ttg.pad(x, [[1, 2, 3], [4]]), ttg.InvalidError, "padding: found a list with a list"),
        (lambda x: ttg.reshape(x, [2**70]), ttg.InvalidError, "expected 64-bit integers"),
        (lambda x: ttg.relu(x, name="x"), ttg.InvalidError, "already has a tensor 'x'"),
        (lambda x: ttg.relu(x, name="a\0b"), ValueError, "null"),
        (lambda x: ttg.add(x, 2), TypeError, "found the number 2; ops take no scalars"),
        (lambda x: x + VALUES, TypeError, "found a ndarray; expected a Tensor"),
        (lambda x: ttg.concat(x, 0), TypeError, "concat: expected Tensors"),
        (lambda x: x + ttg.Graph().input("x", [1], "float32"), ttg.InvalidError, "another graph"),
        (lambda x: x.graph.node("conact", [x]), ttg.InvalidError, "did you mean 'concat'"),
        (lambda x: x.graph.input("y", [1], "uint8", layuot="TILE"), ttg.InvalidError, "did you mean 'layout'"),
        (lambda x: x.graph["z"], ttg.InvalidError, "unknown tensor 'z'"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_graph_as_it_was(x, build, kind, message):
    with pytest.raises(kind, match=message):
        build(x)
    np.testing.assert_array_equal(result_of(ttg.relu(x, name="y")), VALUES.clip(0))


def test_files_and_text_give_the_same_graph(root, tmp_path):
    graph = ttg.load(root / "examples/quickstart.json")
    graph.save(tmp_path / "graph.xml")
    again = ttg.loads((tmp_path / "graph.xml").read_text())
    assert again.compile().disassemble() == graph.compile().disassemble()
    again.output(ttg.transpose(again["joined"], -1, -2, name="more"))
    assert again.compile().outputs["more"].shape == (1, 1, 96, 256)


def test_each_kind_of_failure_has_its_class(tmp_path, monkeypatch):
    with pytest.raises(ttg.FileError, match=r"absent\.json: cannot read"):
        ttg.load(tmp_path / "absent.json")
    with pytest.raises(ttg.InvalidError, match="line 1, column"):
        ttg.loads("{,}")
    graph = ttg.Graph()
    graph.output(graph.input("x", [16384, 16384], ttg.float32, memory_config=ttg.L1_MEMORY_CONFIG))
    with pytest.raises(ttg.NoRoomError, match="'x'"):
        graph.compile()
    monkeypatch.setenv("TT_GRAPH_TTSIM_DIR", str(tmp_path))
    with pytest.raises(ttg.UnavailableError, match="libttsim_wh"):
        graph.compile(backend="ttsim")
