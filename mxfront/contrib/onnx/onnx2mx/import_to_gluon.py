"""MXNet's own address of this function of `mx.onnx`."""

from mxfront.onnx import import_to_gluon

__all__ = ["import_to_gluon"]
