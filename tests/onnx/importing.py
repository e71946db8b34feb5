"""Writing a small ONNX model as text, importing it, and holding it to ONNX Runtime's outputs."""

from collections import Counter

import numpy as np
import onnx
import onnx.parser
import onnxruntime

import mxfront as mx
from tests.onnx.exporting import assert_agree


def model_of(text, opset=17, **weights):
    """Return the model of a graph in ONNX's own syntax, which functions may follow."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "own" : 1]>'
    model = onnx.parser.parse_model(header + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, n) for n, x in weights.items())
    return model


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def expected(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {x.name: y for x, y in zip(session.get_inputs(), inputs, strict=True)})


def outputs(block, inputs, dialect=mx.nd):
    """Run a block. An array of `mx.nd` has an axis, even for an input that has none."""
    given = [np.atleast_1d(x) if dialect is mx.nd else x for x in inputs]
    found = block(*[dialect.array(x, dtype=x.dtype) for x in given])
    return [y.asnumpy() for y in (found if isinstance(found, list | tuple) else [found])]


def check_import(model, *feeds, tolerance=1e-5):
    """Compare on each list of inputs, in both dialects and once saved. Return the block."""
    block = mx.onnx.import_to_gluon(model, mx.cpu())
    inputs, symbol = block._cached_graph
    loaded = mx.gluon.SymbolBlock(mx.sym.load_json(symbol.tojson()), inputs, block.collect_params())
    for feed in feeds:
        theirs = expected(model, feed)
        for run, dialect in ((block, mx.nd), (loaded, mx.np)):
            assert_agree(outputs(run, feed, dialect), theirs, tolerance)
    return block


def operators(graph):
    return Counter(node.operation.op.name for node in graph.nodes if node.operation)


def written(block):
    """Count the operators of a block's symbol."""
    return operators(block._cached_graph[1]._graph)


def compiled(block):
    """Count those of the program for its first inputs."""
    first, *_ = block._cached_op.executable._own.made.values()
    return operators(first.predictor.program.code.function.graph)
