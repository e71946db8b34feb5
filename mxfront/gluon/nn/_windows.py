"""What layers that slide a window share: their sizes along each axis, and their layouts."""

from collections.abc import Sequence
from types import FunctionType
from typing import Any

from mxfront.base import numeric_types
from mxfront.gluon._types import Sizes
from mxfront.gluon.block import HybridBlock

_LAYOUTS = {1: ("NCW", "NWC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


class Windowed(HybridBlock):
    """The base of layers that come for one, two and three spatial axes.

    Their constructor is written once, for images. A subclass that is defined with `axes=` gets a
    copy whose default sizes and layout are for that many, as its signature then shows.
    """

    _spatial_axes: int | None = None

    def __init_subclass__(cls, axes: int | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if axes is not None:
            model: Any = cls.__init__
            defaults = tuple(_default_for(axes, value) for value in model.__defaults__ or ())
            own = FunctionType(model.__code__, model.__globals__, None, defaults, model.__closure__)
            own.__annotations__ = model.__annotations__
            own.__qualname__ = f"{cls.__name__}.__init__"
            cls.__init__, cls._spatial_axes = own, axes  # type: ignore[method-assign]


def _default_for(axes: int, value: object) -> object:
    if isinstance(value, tuple):
        return value[0] if axes == 1 else value[:1] * axes
    return _LAYOUTS[axes][0] if value == "NCHW" else value


def per_axis(sizes: Any, axes: int) -> Any:
    """Repeat a number for each axis. A sequence stays as it is."""
    return (sizes,) * axes if isinstance(sizes, numeric_types) else sizes


def window(sizes: Sizes, axes: int | None, layout: str) -> Any:
    """Return a window's size along each of `axes` axes, which `layout` must have too.

    With None for `axes`, `sizes` says how many there are.
    """
    if axes is None:
        return sizes
    if layout not in _LAYOUTS[axes]:
        raise AssertionError(f"expected the layout {' or '.join(_LAYOUTS[axes])}, got {layout!r}")
    full = per_axis(sizes, axes)
    if len(full) != axes:
        raise AssertionError(f"expected a window of one size or of {axes}, got {sizes}")
    return full


def conv_options(
    channels: int,
    kernel: Sequence[int],
    strides: Sizes,
    padding: Sizes,
    dilation: Sizes,
    groups: int,
) -> dict[str, Any]:
    """Return a layer's arguments under the names that the operators give them."""
    steps = {"stride": strides, "dilate": dilation, "pad": padding}
    steps = {key: per_axis(sizes, len(kernel)) for key, sizes in steps.items()}
    return {"kernel": kernel, **steps, "num_filter": channels, "num_group": groups}


def weight_shape(options: dict[str, Any], in_channels: int, transposed: bool = False) -> Any:
    """Return the shape of the weight for an operator's `options`. 0 channels means unknown."""
    whole, grouped = options["num_filter"], in_channels
    if transposed:
        whole, grouped = grouped, whole
    shape = [whole, *options["kernel"]]
    shape.insert(options["layout"].index("C"), grouped // options["num_group"])
    return tuple(shape)


def describe(layer: Any, options: dict[str, Any], shape: Sequence[int]) -> str:
    """Return the `repr` of a convolution, which leaves out the options that have no effect."""
    parts = [f"{shape[1] or None} -> {shape[0]}"]
    parts += [f"kernel_size={options['kernel']}", f"stride={options['stride']}"]
    for label, key, usual in (("padding", "pad", 0), ("dilation", "dilate", 1)):
        if set(options[key]) != {usual}:
            parts.append(f"{label}={options[key]}")
    if options["num_group"] != 1:
        parts.append(f"groups={options['num_group']}")
    if options["no_bias"]:
        parts.append("bias=False")
    if layer.act:
        parts.append(repr(layer.act))
    return f"{type(layer).__name__}({', '.join(parts)})"
