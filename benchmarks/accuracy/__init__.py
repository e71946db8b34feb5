"""How much accuracy trained models lose in int8. See `__main__`."""
