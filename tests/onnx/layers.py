"""Checking the export of one layer, from a short account of its inputs."""

import numpy as np

import mxfront as mx
from tests.onnx.exporting import check_export

OPSETS = (11, 17, 22)


def symbol_of(name, inputs, attrs):
    family, _, name = name.rpartition(".")
    operator = getattr(getattr(mx.sym, family) if family else mx.sym, name)
    return operator(*map(mx.sym.var, inputs), name="layer", **attrs)


def check_layer(name, attrs, *feeds, dtype="float32", opsets=OPSETS, tolerance=2e-5, seed=0):
    """Export an operator for the first feed, and for them all with open sizes. Return its nodes.

    A feed lists the first inputs, each as an array or as a shape for random values. Any others are
    random weights, or labels.
    """
    rng = np.random.default_rng(seed)

    def array(given):
        if isinstance(given, tuple):
            return rng.standard_normal(given).astype(dtype)
        return given.astype(dtype) if given.dtype == np.float64 else given

    feeds = [{f"x{i}": array(x) for i, x in enumerate(feed)} for feed in feeds]
    symbol = symbol_of(name, feeds[0], attrs)
    shapes, _, more = symbol.infer_shape(**{key: x.shape for key, x in feeds[0].items()})
    types, _, others = symbol.infer_type(**{key: x.dtype for key, x in feeds[0].items()})
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    weights = {
        key: rng.uniform(0.5 if key.endswith("_var") else -0.7, 0.7, shape).astype(own)
        for key, shape, own in zip(names, shapes + more, types + others, strict=True)
        if key not in feeds[0] and (not key.endswith("label") or dtype != "float32")
    }
    tolerance = 1e-2 if dtype == "float16" else tolerance
    model = check_export(
        symbol, feeds[0], weights, others=feeds[1:], opsets=opsets, tolerance=tolerance
    )
    return [node.op_type for node in model.graph.node]
