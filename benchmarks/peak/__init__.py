"""The share of the processor's peak that convolutions and matrix products reach."""
