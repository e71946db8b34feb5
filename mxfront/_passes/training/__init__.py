"""The passes that only training has. It shares the others with prediction: see `pipelines`."""
