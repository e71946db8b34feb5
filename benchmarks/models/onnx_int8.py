"""ONNX Runtime's own ways of quantising a model.

Weights get seven bits, as it advises where sums could saturate. That costs no time anywhere.
"""

import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from mxfront._core.extras import onnx_library

tools = onnx_library("onnxruntime.quantization")
_WEIGHTS = {"per_channel": True, "reduce_range": True, "weight_type": tools.QuantType.QInt8}


def static(model: Path, inputs: str, result: Path) -> None:
    """Fold what can be folded, and quantise for the ranges that the inputs give."""
    with np.load(inputs) as saved, tempfile.TemporaryDirectory() as folder:
        batches = SimpleNamespace(get_next=partial(next, iter([dict(saved)]), None))
        tools.quant_pre_process(
            model, folded := Path(folder, "model.onnx"), skip_symbolic_shape=True
        )
        unsigned = tools.QuantType.QUInt8
        tools.quantize_static(folded, result, batches, activation_type=unsigned, **_WEIGHTS)


def dynamic(model: Path, inputs: str, result: Path) -> None:
    """Quantise the weights, and leave the ranges of the data to each run."""
    with tempfile.TemporaryDirectory() as folder:
        tools.quant_pre_process(
            model, folded := Path(folder, "model.onnx"), skip_symbolic_shape=True
        )
        tools.quantize_dynamic(folded, result, **_WEIGHTS)
