"""The `linalg` namespace. The last two axes hold matrices, and any before them a batch."""
