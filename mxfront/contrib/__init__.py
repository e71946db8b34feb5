"""int8, text, a loader's iterator, older addresses of the operators, and parts that only import."""

from mxfront.contrib import amp, io, ndarray, onnx, quantization, symbol, text

nd, sym, quant = ndarray, symbol, quantization

__all__ = ["amp", "io", "nd", "ndarray", "onnx", "quant", "quantization", "sym", "symbol", "text"]
