"""From a float model to one in QDQ form. `contrib.quantization` runs these, and measures between.

`folding` gives each layer weights of its own, with the scales and shifts that follow it folded in.
`choosing` leaves out those that would not gain, `placing` says which values become bytes, and
`rounding` makes them so.
"""
