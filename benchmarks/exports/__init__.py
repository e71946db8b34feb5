"""Exporting every model at hand to ONNX, and checking each file."""
