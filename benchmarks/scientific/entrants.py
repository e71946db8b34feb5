"""How each contender turns a program into something to call. This runs in its own process."""

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from benchmarks.scientific.program import Program, load


class Entry(NamedTuple):
    """A function to time, what makes its arrays from NumPy's, and where its answer is found."""

    function: Callable[..., Any]
    array: Callable[[np.ndarray], Any] = np.array
    answer: Callable[[Any, tuple], Any] = lambda result, arguments: (result, arguments)


class InapplicableError(Exception):
    """The contender has no version of the program."""


class RefusedError(Exception):
    """The contender says that it cannot compile or differentiate the program as it is written."""


def numpy(program: Program) -> Entry:
    return Entry(program.kernel)


def imported(program: Program) -> Entry:
    from mxfront import array_api

    return Entry(program.under("mxfront.array_api").kernel, partial(array_api.asarray, copy=True))


def compiled(program: Program, *, gradient: bool = False) -> Entry:
    from mxfront import graph

    entry = imported(program)
    function = graph.function(entry.function)
    function = graph.grad(function) if gradient else function
    return entry._replace(function=_refusing(function, graph.CompileError))


def numba(program: Program, *, parallel: bool = False) -> Entry:
    import numba

    module = load.__wrapped__(program.kernel.__module__, "numpy")
    for name, function in inspect.getmembers(module, inspect.isfunction):
        setattr(module, name, numba.njit(function, parallel=parallel))
    warnings.simplefilter("ignore", numba.NumbaWarning)
    # Its type checker meets a mask of two dimensions with a bare assertion.
    errors = numba.NumbaError, numba.core.errors.UnsupportedBytecodeError, AssertionError
    return Entry(_refusing(getattr(module, program.name), errors))


def numexpr(program: Program) -> Entry:
    return Entry(_rewritten("with_numexpr", program))


def jax(program: Program, *, gradient: bool = False) -> Entry:
    import jax

    jax.config.update("jax_enable_x64", True)
    if gradient:
        unchanged = program.under("jax.numpy").kernel
        function = jax.grad(_rewritten("with_jax", program, unchanged))
    else:
        function = _rewritten("with_jax", program)
    parameters = inspect.signature(program.kernel).parameters
    static = [name for name, each in parameters.items() if each.annotation is int]
    jitted = jax.jit(function, static_argnames=static)

    def answer(result: Any, arguments: tuple) -> Any:
        if program.kernel.__annotations__["return"] is None:
            return list((dict(zip(parameters, arguments, strict=True)) | result).values())
        return result, arguments

    return Entry(
        lambda *arguments: jax.block_until_ready(jitted(*arguments)),
        lambda values: jax.numpy.array(values).block_until_ready(),
        answer,
    )


def autograd(program: Program) -> Entry:
    import autograd

    # A write to one of its arrays, or of one into NumPy's, raises these.
    function = autograd.grad(program.under("autograd.numpy").kernel)
    return Entry(_refusing(function, (TypeError, ValueError)))


def pytorch(program: Program) -> Entry:
    import torch
    from torch.utils._pytree import tree_flatten, tree_unflatten

    loss = program.under("torch").kernel

    def gradient(parameters: Any, *rest: Any) -> Any:
        flat, shape = tree_flatten(parameters)
        flat = [each.detach().requires_grad_() for each in flat]
        value = loss(tree_unflatten(flat, shape), *rest)
        return tree_unflatten(torch.autograd.grad(value, flat), shape)

    return Entry(gradient, torch.tensor)


def _rewritten(module: str, program: Program, otherwise: Any = None) -> Callable[..., Any]:
    if function := getattr(import_module(f"{__package__}.{module}"), program.name, otherwise):
        return function
    raise InapplicableError


def _refusing(function: Callable[..., Any], errors: Any) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except errors as error:
            raise RefusedError(str(error) or repr(error)) from error

    return call
