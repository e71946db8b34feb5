"""MXNet's modules for reading ONNX."""

from mxfront.contrib.onnx.onnx2mx import import_model, import_to_gluon

__all__ = ["import_model", "import_to_gluon"]
