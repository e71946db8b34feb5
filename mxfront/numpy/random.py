"""`mx.np.random`. Every sampler draws from the stream that `mx.random.seed` restarts.

NumPy's further samplers draw from it too, on arrays only and with no gradient. `default_rng`,
`Generator` and `RandomState` are NumPy's own: they have their own streams and give its arrays.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core import pickling as _pickling
from mxfront._core.devices import usable
from mxfront._core.modes import modes
from mxfront._ir.lowering import NeedsValues, has_open
from mxfront._ops import random_state
from mxfront._ops.random_state import generator
from mxfront.ndarray import NDArray
from mxfront.numpy._array import NUMBERS, asarray, cast, dtype_of, from_values
from mxfront.numpy._distributions import *  # noqa: F403
from mxfront.numpy._function import F, Operand, Out, ShapeError, Tensor, function, into, stored
from mxfront.numpy._methods import Ctx, DTypeArg, Sizes, named, namespace
from mxfront.numpy._moving import values_of
from mxfront.numpy._plain import plain
from mxfront.numpy._sampling import Samples, as_input, sizes_of
from mxfront.symbol import Symbol


def seed(seed: int | None = None) -> None:
    """Restart the stream, as `mx.random.seed` does; with None, from fresh entropy."""
    random_state.seed(None if seed is None else operator.index(seed))


def randint(
    low: Any,
    high: Any = None,
    size: Sizes | None = None,
    dtype: DTypeArg = None,
    ctx: Ctx = None,
    out: Out = None,
) -> Tensor:
    """Draw integers from [low, high), or without `high` from [0, low). The default is int64."""
    low, high = (0, low) if high is None else (low, high)
    return into(out, _integers, low, high, sizes_of(size), dtype_of(dtype, np.int64), ctx)


@function("_npi_random_randint", random=True)
def _integers(
    low: Operand, high: Operand, shape: Sizes = (), dtype: DTypeArg = None, ctx: Ctx = None
) -> Tensor:
    return Samples(shape, dtype_of(dtype, np.int64), ctx, low, high).drawn("integers")


def choice(
    a: Any, size: Any = None, replace: bool = True, p: Any = None, ctx: Ctx = None, out: Out = None
) -> Tensor:
    """Draw rows of `a`, or integers below a number `a`, evenly or in proportion to `p`."""
    places = _places(a, p, size, replace, p is not None, ctx)
    is_count = isinstance(a, NUMBERS) or getattr(a, "shape", None) == ()
    return stored(places if is_count else namespace().take(a, places, axis=0), out)


@function("_npi_choice", random=True)
def _places(
    a: Operand,
    p: Tensor = None,
    size: Sizes | None = None,
    replace: bool = True,
    weighted: bool = False,
    ctx: Ctx = None,
) -> Tensor:
    population = a.shape[0] if getattr(a, "ndim", 0) else a
    count = as_input(
        asarray(population) if has_open(population) else population,
        usable(ctx or getattr(a, "_context", None)),
    )
    if count.dtype.kind not in "biu":
        raise TypeError(f"choice: expected an array or an integer, got a number of {count.dtype}")
    if weighted and isinstance(population, NUMBERS) and p.shape != (population,):
        raise ShapeError(f"choice: expected {population} weights, got shape {p.shape}")
    return F._choose(count, *[p] * weighted, shape=sizes_of(size), replace=bool(replace))


def multinomial(n: int, pvals: Any, size: Sizes | None = None, **kwargs: Any) -> Tensor:
    """Count the outcomes of `n` trials, along a last axis. The last takes what the others leave."""
    _refuse_symbols("multinomial")
    ctx, out = kwargs.pop("ctx", None), kwargs.pop("out", None)
    if kwargs:
        raise TypeError(f"multinomial: unexpected argument {min(kwargs)!r}")
    given = np.asarray(values_of(pvals))
    if not given.size:
        return stored(from_values(np.zeros(sizes_of(size) + given.shape, np.int64), ctx), out)
    chances = given.astype(np.float64)
    totals = chances[..., :-1].sum(-1, keepdims=True)
    # Chances that were rounded to fewer digits may add up to slightly more than one.
    if totals.max() > 1 + 4 * np.finfo(np.float16 if given.dtype == np.float16 else "f").eps:
        raise ShapeError(f"multinomial: all but the last of pvals add up to {totals.max()}")
    counts = generator().multinomial(values_of(n), chances / totals.clip(1), size)
    return stored(from_values(counts, ctx), out)


def shuffle(x: Tensor) -> None:
    """Put the rows of an array, or the items of a list, in a random order, in place."""
    if isinstance(x, Symbol):
        raise TypeError("shuffle: a symbol cannot be changed in place")
    if isinstance(x, NDArray):
        x[...] = permutation(x) if x.ndim else x
    else:
        generator().shuffle(x)


def permutation(x: Tensor) -> Tensor:
    """Return the rows of an array, or the integers below a number, in a random order."""
    if isinstance(x, NUMBERS):
        return choice(x, x, replace=False)
    _refuse_symbols("permutation of an array")
    rows = asarray(x)
    return rows[from_values(generator().permutation(len(rows)), rows.ctx)]


def _refuse_symbols(name: str) -> None:
    # An array in their place would be a constant of the graph, drawn only once.
    if modes.lowering:
        raise NeedsValues
    if modes.symbolic:
        raise NotImplementedError(f"np.random's {name} cannot be part of a graph")


def _borrowed(name: str, method: str) -> Callable[..., Any]:
    def sampler(*args: Any, **kwargs: Any) -> Any:
        _refuse_symbols(name)
        samples = asarray(plain(getattr(generator(), method), *args, **kwargs))
        is_real = samples.dtype.kind == "f"
        return cast(samples, dtype_of(kwargs.get("dtype"))) if is_real else samples

    doc = f"Like `numpy.random.Generator.{method}`; floats are float32 by default."
    return named(sampler, name, doc)


_FURTHER = """binomial dirichlet f geometric hypergeometric laplace logseries negative_binomial
    noncentral_chisquare noncentral_f poisson random standard_cauchy standard_exponential
    standard_gamma standard_normal standard_t triangular vonmises wald zipf""".split()  # noqa: SIM905
globals().update({name: _borrowed(name, name) for name in _FURTHER})
random_sample = _borrowed("random_sample", "random")


def __getattr__(name: str) -> Any:
    if name in ("default_rng", "Generator", "RandomState"):
        return getattr(np.random, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_pickling.publish(globals())
