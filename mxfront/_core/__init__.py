"""What every other package builds on: dtypes, devices, errors, modes and the accelerators."""
