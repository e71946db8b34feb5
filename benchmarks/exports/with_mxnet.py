"""MXNet's exporter, under its own interpreter. It answers each line of JSON with its error."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import mxnet as mx
import onnx

# It writes for the opset of whichever `onnx` is installed, and this is the last that it knows.
_OPSET = 13


def export(path: str, params: str, given: dict[str, Any], declared: list[Any], file: str) -> None:
    # Given paths, it finds only those of the form PREFIX-symbol.json and PREFIX-EPOCH.params.
    symbol, shapes = mx.sym.load(path), {name: tuple(shape) for name, shape in given.items()}
    weights = {key.rpartition(":")[2]: values for key, values in mx.nd.load(params).items()}
    # It takes most labels for inputs. Zeros in their place get it past that.
    for name, shape in zip(symbol.list_arguments(), symbol.infer_shape(**shapes)[0], strict=True):
        if name not in shapes and name not in weights:
            weights[name] = mx.nd.zeros(shape)
    is_open = any(None in shape for shape in declared)
    opened = {"dynamic": True, "dynamic_input_shapes": declared} if is_open else {}
    dtypes = ["float32"] * len(shapes)
    mx.onnx.export_model(symbol, weights, list(shapes.values()), dtypes, file, **opened)


def main() -> None:
    onnx.defs.onnx_opset_version = lambda: _OPSET
    opsets = [onnx.helper.make_opsetid("", _OPSET)]
    onnx.helper.make_model = partial(onnx.helper.make_model, opset_imports=opsets)
    for line in sys.stdin:
        failure = None
        try:
            with redirect_stdout(sys.stderr):
                export(*json.loads(line))
        except Exception as error:  # noqa: BLE001 - Whatever goes wrong is a finding.
            failure = f"{type(error).__name__}: {error}"
        print(json.dumps(failure), flush=True)


if __name__ == "__main__":
    main()
