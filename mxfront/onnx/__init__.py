"""Models to and from ONNX."""

from mxfront.onnx._export.api import export_model
from mxfront.onnx._import.api import get_model_metadata, import_model, import_to_gluon

__all__ = ["export_model", "get_model_metadata", "import_model", "import_to_gluon"]
