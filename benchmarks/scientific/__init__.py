"""NumPy programs, timed with only their import changed, compiled, and under the peers."""
