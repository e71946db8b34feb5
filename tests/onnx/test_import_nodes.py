"""Single nodes of ONNX, held to ONNX Runtime."""

from contextlib import suppress
from itertools import count, islice

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as complaints

import mxfront as mx
from mxfront._core.accel import array
from mxfront.ndarray._array import DIALECT
from tests.onnx.node_cases import CASES, Draw

_REFUSALS = (
    complaints.Fail,
    complaints.InvalidArgument,
    complaints.InvalidGraph,
    complaints.NotImplemented,
    complaints.RuntimeException,
)


def model_of(node, fed=1):
    """Return a model of one node, and what to feed it. The later inputs are its initializers."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(node.inputs)]
    given = [(name, np.asarray(x)) for name, x in zip(names, node.inputs, strict=True) if name]
    while names and not names[-1]:
        names.pop()
    domain, _, op = node.op.rpartition(".")
    outputs = [f"y{i}" for i in range(node.outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, domain=domain, **node.attrs)],
        "node",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in given[:fed]
        ],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in given[fed:]],
    )
    opsets = [helper.make_opsetid(*each) for each in ({"": 21} | {domain: node.opset}).items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), dict(given[:fed])


def theirs(model, feed):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def ours(model, feed):
    block = mx.onnx.import_to_gluon(model, mx.cpu())
    found = block(*(array.wrap(x.copy(), DIALECT, mx.cpu()) for x in feed.values()))
    return [y._view for y in (found if isinstance(found, list | tuple) else [found])]


def drawn(name, seeds):
    """Yield nodes that ONNX Runtime runs, each with its model, its feed and the outputs."""
    for seed in seeds:
        draw = Draw(seed)
        node = CASES[name](draw)
        model, feed = model_of(node, draw.one(1, 1, 99))
        with suppress(*_REFUSALS):
            yield node, model, feed, theirs(model, feed)


def assert_same(node, found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), node
        close = {"e": 1e-2, "f": 1e-4, "d": 1e-6}.get(ours.dtype.char, 0)
        np.testing.assert_allclose(ours, theirs, close, close + node.slack, err_msg=str(node))


@pytest.mark.parametrize("name", CASES)
def test_random_nodes(name):
    for node, model, feed, expected in islice(drawn(name, count()), 12):
        assert_same(node, ours(model, feed), expected)
