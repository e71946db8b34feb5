"""From a graph to ONNX. `_ops.exporting` says how an operator's rule is written."""
