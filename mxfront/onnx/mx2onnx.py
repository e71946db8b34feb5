"""The exporter, at the address that MXNet's own code has for it."""

from mxfront.onnx._export.api import export_model, get_operator_support

__all__ = ["export_model", "get_operator_support"]
