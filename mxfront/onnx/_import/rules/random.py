"""Random numbers. They come from our own generator, which `mx.random.seed` sets and no node."""

from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront.numpy._function import F
from mxfront.onnx._import.reading import dtype_of
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast, filled


def _drawn(
    name: str,
    like: Tensor | None = None,
    *,
    shape: Ints = (),
    dtype: int | None = None,
    low: float = 0,
    high: float = 1,
    mean: float = 0,
    scale: float = 1,
    seed: Any = None,
) -> Any:
    like = filled(shape, 0, np.float32) if like is None else like
    like = like if dtype is None else cast(like, dtype_of(dtype))
    numbers = {"low": low, "high": high} if name == "uniform" else {"loc": mean, "scale": scale}
    return getattr(F, f"_random_{name}_like")(like, **numbers)


for _name in ("Uniform", "Normal"):
    rule(f"Random{_name}", f"Random{_name}Like")(partial(_drawn, _name.lower()))


@rule("Bernoulli")
def _(chances: Tensor, *, dtype: int | None = None, seed: Any = None) -> Any:
    wide = cast(chances, np.float64)
    is_one = F._random_uniform_like(wide) < wide
    return cast(is_one, chances._type if dtype is None else dtype_of(dtype))


@rule("Multinomial")
def _(logits: Tensor, *, dtype: int, sample_size: int, seed: Any = None) -> Any:
    name = np.dtype(dtype_of(dtype)).name
    return F._sample_multinomial(F.softmax(logits, axis=-1), shape=(sample_size,), dtype=name)
