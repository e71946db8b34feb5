"""The older address of `mx.onnx`."""

from mxfront.contrib.onnx import onnx2mx as onnx2mx
from mxfront.onnx import *  # noqa: F403
from mxfront.onnx import __all__ as __all__
