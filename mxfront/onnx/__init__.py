"""Models to and from ONNX."""

from mxfront.onnx._export.api import export_model

__all__ = ["export_model"]
