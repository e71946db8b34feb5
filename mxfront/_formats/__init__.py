"""MXNet's file formats: bytes to plain data, and back."""
