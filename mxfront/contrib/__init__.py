"""Text, ONNX, quantisation, a loader's iterator, and older addresses of the operators."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from mxfront.contrib import amp, io, ndarray, symbol, text

if TYPE_CHECKING:
    from mxfront.contrib import onnx, quantization
    from mxfront.contrib import quantization as quant

nd, sym = ndarray, symbol

__all__ = ["amp", "io", "nd", "ndarray", "onnx", "quant", "quantization", "sym", "symbol", "text"]

# These take long to load, and so wait until they are used.
_LARGE = {"onnx": "onnx", "quant": "quantization", "quantization": "quantization"}


def __getattr__(name: str) -> Any:
    if name not in _LARGE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _import_module(f"{__name__}.{_LARGE[name]}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LARGE})
