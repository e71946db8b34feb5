"""Models to and from ONNX."""

from mxfront._core import pickling as _pickling
from mxfront.onnx import mx2onnx as mx2onnx
from mxfront.onnx._export.api import export_model, get_operator_support
from mxfront.onnx._import.api import get_model_metadata, import_model, import_to_gluon

__all__ = [
    "export_model",
    "get_model_metadata",
    "get_operator_support",
    "import_model",
    "import_to_gluon",
]

_pickling.publish(globals())
