"""Exporting a symbol, and holding ONNX Runtime's outputs to our own."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import mxfront as mx


def session_of(path):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def assert_agree(found, expected, tolerance=1e-5):
    assert len(found) == len(expected)
    for theirs, ours in zip(found, expected, strict=True):
        ours = np.asarray(ours)
        if ours.dtype.kind == "f":
            close = max(tolerance, 4 * np.finfo(ours.dtype).eps)
            np.testing.assert_allclose(theirs, ours, close, close, strict=True)
        else:
            np.testing.assert_array_equal(theirs, ours, strict=True)


def predicted(symbol, values):
    """Return our outputs. A label that has no value gets zeros."""
    if labels := set(symbol.list_inputs()) - set(values):
        shapes = symbol.infer_shape(**{name: x.shape for name, x in values.items()})[0]
        pairs = zip(symbol.list_arguments(), shapes, strict=True)
        values = values | {name: np.zeros(shape, "f") for name, shape in pairs if name in labels}
    dialect = mx.np if hasattr(symbol, "_is_numpy") else mx.nd
    arrays = [dialect.array(values[n], dtype=values[n].dtype) for n in symbol.list_inputs()]
    outputs = mx.graph.compiled(symbol)(*arrays)
    return [y.asnumpy() for y in (outputs if isinstance(outputs, tuple) else [outputs])]


def check_export(symbol, inputs, weights=None, *, others=(), opsets=(None,), tolerance=1e-5):
    """Export for `inputs`, a dict of NumPy arrays, and compare. Return the last model.

    `others` are further such dicts. A second model leaves open each size that differs among them.
    """
    weights, feeds = weights or {}, [inputs, *others]
    expected = [predicted(symbol, weights | feed) for feed in feeds]
    names = [name for name in symbol.list_inputs() if name in inputs]
    shapes = [inputs[name].shape for name in names]
    sizes = [zip(*(feed[name].shape for feed in feeds), strict=True) for name in names]
    opened = [tuple(n[0] if len(set(n)) == 1 else None for n in each) for each in sizes]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        for opset in opsets:
            for count, dynamic in [(1, None), (len(feeds), opened)][: 1 + bool(others)]:
                mx.onnx.export_model(
                    symbol, weights, shapes, [inputs[name].dtype for name in names], path,
                    dynamic=bool(dynamic), dynamic_input_shapes=dynamic, opset_version=opset,
                )  # fmt: skip
                session = session_of(path)
                for feed, ours in zip(feeds[:count], expected, strict=False):
                    assert_agree(session.run(None, {n: feed[n] for n in names}), ours, tolerance)
        return onnx.load(path)
