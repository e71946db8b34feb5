"""Random samples, and the densities of their distributions."""
