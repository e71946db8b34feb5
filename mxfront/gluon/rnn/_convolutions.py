"""The two convolutions of a convolutional cell, and the shapes that follow from them."""

from collections.abc import Sequence
from typing import Any

from mxfront.gluon._types import Sizes, Tensor
from mxfront.gluon.rnn._steps import Step


class Convolutions:
    """Makes `width` channels from the input and from the state, whose size the second keeps.

    `sample` is the shape of the input without its batch axis, which is the first of `layout`.
    """

    __module__ = "mxfront.gluon.contrib.rnn.conv_rnn_cell"

    def __init__(
        self,
        sample: Sequence[int],
        layout: str,
        channels: int,
        gates: int,
        i2h: dict[str, Sizes],
        h2h: dict[str, Sizes],
    ) -> None:
        self.layout, self.channel_axis = layout, layout.index("C")
        self.channels, self.width = channels, channels * gates
        if len(sample) != len(layout) - 1:
            raise AssertionError(f"inputs of shape {tuple(sample)} do not fit the layout {layout}")
        sizes = list(sample)
        self.in_channels = sizes.pop(self.channel_axis - 1)
        into, across = self._per_axis("i2h", i2h), self._per_axis("h2h", h2h)
        if not all(size % 2 for size in across["kernel"]):
            raise AssertionError(f"h2h_kernel must have odd sizes, got {across['kernel']}")
        across["pad"] = tuple(reach // 2 for reach in _reach(across))
        self._options = {"i2h": into, "h2h": across}
        axes = zip(sizes, into["pad"], _reach(into), into["stride"], strict=True)
        self._state_sizes = [(size + 2 * pad - reach) // by + 1 for size, pad, reach, by in axes]

    def _per_axis(self, side: str, options: dict[str, Sizes]) -> dict[str, tuple[int, ...]]:
        rank, result = len(self.layout) - 2, {}
        for key, sizes in {"stride": 1, **options}.items():
            result[key] = tuple(sizes) if isinstance(sizes, Sequence) else (sizes,) * rank
            if len(result[key]) != rank:
                raise AssertionError(f"{side}_{key} needs one size or {rank}, got {sizes}")
        return result

    def _laid_out(self, first: int, channels: int, sizes: Sequence[int]) -> tuple[int, ...]:
        shape = [first, *sizes]
        shape.insert(self.channel_axis, channels)
        return tuple(shape)

    def weight_shape(self, side: str) -> tuple[int, ...]:
        """Return the shape of the weight of "i2h" or "h2h"."""
        channels = self.in_channels if side == "i2h" else self.channels
        return self._laid_out(self.width, channels, self._options[side]["kernel"])

    def state_info(self, batch_size: int) -> dict[str, Any]:
        """Describe one state."""
        shape = self._laid_out(batch_size, self.channels, self._state_sizes)
        return {"shape": shape, "__layout__": self.layout}

    def __call__(self, step: Step, side: str, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        options = {"num_filter": self.width, "layout": self.layout, **self._options[side]}
        return step.F.Convolution(x, weight, bias, name=step.name(side), **options)


def _reach(options: dict[str, tuple[int, ...]]) -> list[int]:
    """Return how many positions the dilated kernel spans on each axis."""
    return [d * (k - 1) + 1 for k, d in zip(options["kernel"], options["dilate"], strict=True)]
