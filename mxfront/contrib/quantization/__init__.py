"""Quantisation to int8: smaller models that predict sooner. See docs/quantization.md."""

from mxfront._core import pickling as _pickling
from mxfront.contrib.quantization._blocks import quantize_net, quantize_net_v2
from mxfront.contrib.quantization._symbols import (
    calib_graph,
    quantize_graph,
    quantize_model,
    quantize_model_mkldnn,
)

__all__ = [
    "calib_graph",
    "quantize_graph",
    "quantize_model",
    "quantize_model_mkldnn",
    "quantize_net",
    "quantize_net_v2",
]

_pickling.publish(globals())
