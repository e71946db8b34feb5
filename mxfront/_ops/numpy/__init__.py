"""The primitives that NumPy's dialects need besides MXNet's operators, one family to a file."""
