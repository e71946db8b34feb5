"""The libraries that only some features need."""

import os
from importlib import import_module
from typing import Any


def onnx_library(name: str) -> Any:
    """Import `onnx`, `onnxruntime` or a module of theirs. Nothing else may import the latter."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f'this needs {name}: install mxfront with its extra "onnx"') from error
