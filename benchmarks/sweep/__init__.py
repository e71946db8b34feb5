"""Every operator that MXNet also has, timed beside MXNet and PyTorch."""
