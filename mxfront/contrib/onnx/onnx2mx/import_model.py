"""MXNet's own address of these functions of `mx.onnx`."""

from mxfront.onnx import get_model_metadata, import_model

__all__ = ["get_model_metadata", "import_model"]
