"""Operators on pictures of shape (height, width, channels), and on batches of them."""
