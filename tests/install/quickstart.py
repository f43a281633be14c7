"""A user's script: runs the quickstart, and checks its values."""

import sys

import numpy as np

import tt_graph

assert tt_graph.__file__.startswith(sys.prefix), tt_graph.__file__
values = np.arange(256 * 96).reshape(1, 1, 256, 96) % 251
results = tt_graph.load(sys.argv[1]).compile().run({"a": values[..., :64], "b": values[..., 64:]})
np.testing.assert_array_equal(results["result"], values)
print(tt_graph.__file__, "gives the right values")
