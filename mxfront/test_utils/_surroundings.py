"""What surrounds a test: its device, its environment, its error stream and its data files."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from typing import Any

from mxfront import context
from mxfront._formats import downloads
from mxfront.util import setenv

_STDERR = 2


def default_context() -> context.Context:
    """Return the context on which tests run: this thread's current one."""
    return context.current_context()


def set_default_context(ctx: context.Context) -> None:
    """Make `ctx` this thread's current context."""
    context.Context._default_ctx.value = ctx


def list_gpus() -> range:
    """Return the ids of the usable GPUs."""
    return range(context.num_gpus())


@contextmanager
def environment(*args: Any) -> Iterator[None]:
    """Set environment variables within a block. Give a name and a value, or a dict; None unsets."""
    if len(args) != 2 and not (len(args) == 1 and isinstance(args[0], Mapping)):
        raise ValueError(f"expected a name and a value, or a dict, got {args}")
    wanted = args[0] if len(args) == 1 else {args[0]: args[1]}
    with ExitStack() as restoring:
        for name, value in wanted.items():
            restoring.callback(setenv, name, os.environ.get(name))
            setenv(name, value)
        yield


@contextmanager
def discard_stderr() -> Iterator[None]:
    """Drop what the process writes to its standard error within a block."""
    with open(os.devnull, "wb") as sink, open(os.dup(_STDERR), "wb") as original:
        sys.stderr.flush()
        os.dup2(sink.fileno(), _STDERR)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(original.fileno(), _STDERR)


def retry(n: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return a decorator that gives a test up to `n` attempts to pass its assertions."""
    if n < 1:
        raise ValueError(f"expected at least 1 attempt, got {n}")

    def decorate(test: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(test)
        def patient(*args: Any, **kwargs: Any) -> Any:
            for _ in range(n - 1):
                with suppress(AssertionError):
                    return test(*args, **kwargs)
            return test(*args, **kwargs)

        return patient

    return decorate


def download(
    url: str,
    fname: str | os.PathLike[str] | None = None,
    dirname: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    retries: int = 5,
) -> str:
    """Fetch `url` into `dirname/fname`, as `gluon.utils.download` does, and return that path.

    `fname` defaults to the last part of the address. A file that is there already is kept, unless
    `overwrite` is set.
    """
    path = os.path.join(dirname or "", downloads.name_in(url) if fname is None else fname)
    if overwrite or not os.path.exists(path):
        downloads.fetch(url, path, retries=retries)
    return path
