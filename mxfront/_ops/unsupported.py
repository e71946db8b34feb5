"""MXNet's operators that the table leaves out, so that using one can say why."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, NoReturn

from mxfront._core.errors import MXNetError

_REASONS = {
    "sparse storage": ("_sparse_*", "_contrib_SparseEmbedding", "_contrib_getnnz"),
    "the library intgemm": ("_contrib_intgemm_*",),
    "sampling from graphs for DGL": ("_contrib_dgl_*", "_contrib_edge_id"),
    "the Hawkes process": ("_contrib_hawkesll",),
}


def refusal(name: str) -> MXNetError | None:
    """Return the error for using the operator `name`, if it is one that is left out."""
    for feature, patterns in _REASONS.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return MXNetError(f"{name!r:.100} is not supported, and nor is anything for {feature}")
    return None


def refusing(error: MXNetError) -> Callable[..., NoReturn]:
    """Return a function that only raises the like of `error`. `is_refusing` knows it."""

    def function(*args: Any, **kwargs: Any) -> NoReturn:
        raise MXNetError(*error.args)

    vars(function)["_refuses"] = True
    return function


def is_refusing(value: object) -> bool:
    """Tell whether `value` exists only to say that it is not supported."""
    return getattr(value, "_refuses", False) is True
