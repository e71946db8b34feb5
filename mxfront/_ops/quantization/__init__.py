"""int8: the operators that quantised graphs are made of."""
