"""Independent answers for the transformations: finite differences, and loops."""

import linecache
import math
from unittest import mock

import numpy as np

from mxfront import array_api as xp
from mxfront.graph import vmap
from mxfront.graph._transformations.replay import Program

STEP = 1e-6


def plain(value):
    """Return a copy of an array or a number as NumPy's."""
    return np.array(value.asnumpy() if hasattr(value, "asnumpy") else value)


def ours(values):
    return xp.asarray(np.array(values), copy=True)


def defined(body, namespace=xp, parameters="a, b, w"):
    """Return a function with some lines as its body, and with a source to compile."""
    source = "\n    ".join([f"def loss({parameters}):", *body.split("\n")]) + "\n"
    name = f"<loss {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    scope = {"np": namespace, "math": math, "__name__": __name__}
    exec(compile(source, name, "exec"), scope)
    return scope["loss"]


def differences(function, x):
    """Return the Jacobian of a function of NumPy's values. For complex x, it is d/dx - i d/dy."""
    x, columns = np.array(x), []
    for position in np.ndindex(x.shape):
        column = 0
        for direction in (1, 1j) if x.dtype.kind == "c" else (1,):
            step = np.zeros_like(x)
            step[position] = direction * STEP
            change = plain(function(x + step)) - plain(function(x - step))
            column = column + change / (2 * STEP * direction)
        columns.append(column)
    return np.stack(columns, -1).reshape(columns[0].shape + x.shape)


def looped(function, *batches):
    """Return what `vmap` should."""
    return np.stack([plain(function(*map(np.array, row))) for row in zip(*batches, strict=True)])


def assert_close(found, expected, tolerance=1e-5):
    found, expected = plain(found), plain(expected)
    assert found.shape == expected.shape
    scale = max(1, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance * scale)


def mapped(function, batch):
    """Return what `vmap` gives, and whether it took the batch whole and not in a loop."""
    sizes, run = [], Program.run

    def noted(program, batches):
        sizes.append(len(batches[0]))
        return run(program, batches)

    with mock.patch.object(Program, "run", noted):
        return vmap(function)(batch), sizes[-1:] == [len(batch)]
