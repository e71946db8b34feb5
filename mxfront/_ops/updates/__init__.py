"""The steps of optimizers. Each returns the new weight, and writes to its states in place."""
