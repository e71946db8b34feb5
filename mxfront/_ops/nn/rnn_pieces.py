"""The gates' matrices and biases in the flat parameters of `RNN`, by their names in cells."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

GATE_NAMES = {
    "rnn_relu": ("",),
    "rnn_tanh": ("",),
    "lstm": ("_i", "_f", "_c", "_o"),
    "gru": ("_r", "_z", "_o"),
}


class Pieces(NamedTuple):
    """The parameters of a stack of layers, but for the size of its input."""

    num_hidden: int
    num_layers: int
    mode: str
    bidirectional: bool
    prefix: str = ""

    def shapes(self, input_size: int) -> dict[str, tuple[int, ...]]:
        """Return the name and shape of each gate's matrix and bias, in the flat array's order."""
        hidden, directions = self.num_hidden, "lr" if self.bidirectional else "l"
        shapes: dict[str, tuple[int, ...]] = {}
        for kind, layer, direction, side, gate in product(
            ("weight", "bias"),
            range(self.num_layers),
            directions,
            ("i2h", "h2h"),
            GATE_NAMES[self.mode],
        ):
            below = hidden * len(directions) if layer else input_size
            matrix = (hidden, below if side == "i2h" else hidden)
            name = f"{self.prefix}{direction}{layer}_{side}{gate}_{kind}"
            shapes[name] = matrix if kind == "weight" else (hidden,)
        return shapes

    def places(self, array_name: str, size: int) -> Iterator[tuple[str, slice, tuple[int, ...]]]:
        """Yield the name, the place and the shape of each piece of a flat array of this size."""
        fixed, with_one = (sum(map(math.prod, self.shapes(each).values())) for each in (0, 1))
        input_size, rest = divmod(size - fixed, with_one - fixed)
        if rest or input_size < 1:
            raise AssertionError(f"no input size gives {array_name} {size} elements")
        end = 0
        for name, shape in self.shapes(input_size).items():
            start, end = end, end + math.prod(shape)
            yield name, slice(start, end), shape
