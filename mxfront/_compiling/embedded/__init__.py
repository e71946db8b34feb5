"""What goes into a compiled module as text, so that it runs without mxfront."""
