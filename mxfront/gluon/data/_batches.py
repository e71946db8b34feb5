"""Turning samples into a batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mxfront import ndarray as nd
from mxfront._core.devices import Context
from mxfront._core.dialects import in_mode, like
from mxfront.gluon.data.sampler import Samples

Batchify = Callable[[list[Any]], Any]


def default_batchify_fn(data: Sequence[Any]) -> Any:
    """Stack samples along a new first axis. Tuples give a list, with a batch for each field."""
    return _stack(data, None)


def default_mp_batchify_fn(data: Sequence[Any]) -> Any:
    """Like `default_batchify_fn`, with the arrays on the context `cpu_shared(0)`."""
    return _stack(data, Context("cpu_shared", 0))


def _stack(samples: Sequence[Any], ctx: Context | None) -> Any:
    first = samples[0]
    if isinstance(first, tuple):
        return [_stack(field, ctx) for field in zip(*samples, strict=True)]
    if isinstance(first, nd.NDArray):
        out = nd.empty((len(samples), *first.shape), ctx, first.dtype) if ctx else None
        return in_mode(like(nd.stack(*samples, out=out), first))
    values = np.asarray(samples)
    if values.dtype.kind not in "biuf":
        raise TypeError(
            f"cannot stack samples of type {type(first).__name__} into an array: "
            "give the DataLoader a batchify_fn"
        )
    return in_mode(nd.array(values, ctx, values.dtype))


def _as_in_context(data: Any, ctx: Context) -> Any:
    """Move the arrays in nested lists and tuples to `ctx`. Tuples become lists."""
    if isinstance(data, list | tuple):
        return [_as_in_context(part, ctx) for part in data]
    return data.as_in_context(ctx) if isinstance(data, nd.NDArray) else data


def load(indices: Iterable[Any], batchify_fn: Batchify, dataset: Samples) -> Any:
    """Read the samples at `indices`, and make them a batch."""
    try:
        return batchify_fn([dataset[index] for index in indices])
    except StopIteration as error:  # It would pass for the end of the epoch.
        raise RuntimeError("loading a batch raised StopIteration") from error
