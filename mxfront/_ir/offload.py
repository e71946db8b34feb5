"""Backends: other engines that predict parts of a graph, and the marks that ask for them.

`optimize_for` changes no node but for a mark, the attribute `__backend__`. So the graph trains,
saves and loads as before, and is cut only when it predicts, for the types that it then has.
"""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Array

if TYPE_CHECKING:
    from mxfront._ir.view import graph as view

Requests: TypeAlias = dict[str, dict[str, Any]]  # Options by backend, in order of precedence.

MARK = "__backend__"
# MXNet's names for its sets of passes. All mean ours.
OWN = ("default", "MKLDNN", "ONEDNN", "MKLDNN_QUANTIZE", "ONEDNN_QUANTIZE")
_BUILT_IN = {"onnxruntime": "mxfront.onnx._runtime"}  # Each module registers its backend.


class Backend(ABC):
    """An engine that predicts parts of graphs. Its constructor takes the options, as keywords.

    Unless it is `thread_safe`, its compiled functions are called one at a time.
    """

    thread_safe = False

    @abstractmethod
    def accepts(self, node: "view.Node") -> bool:
        """Say whether it can run a node, whose shapes and dtypes are all known.

        To say no with a reason, raise `NotImplementedError(reason)`.
        """

    @abstractmethod
    def compile(self, part: "view.Graph", weights: Mapping[str, Array]) -> Callable[..., Any]:
        """Return a function from NumPy arrays for `part.inputs` to a list for `part.outputs`.

        `weights` has, by name, those of the inputs that will be the same in every call of it.
        """


_Class = TypeVar("_Class", bound=type[Backend])
_registered: dict[str, type[Backend]] = {}


def register_backend(name: str) -> Callable[[_Class], _Class]:
    """Return a decorator that makes a subclass of `Backend` known to `optimize_for` by a name."""
    if not (isinstance(name, str) and re.fullmatch(r"[\w.-]+", name)):
        raise ValueError(f"expected letters, digits, '_', '.' or '-' as a name, got {name!r:.80}")

    def register(backend: _Class) -> _Class:
        if not (isinstance(backend, type) and issubclass(backend, Backend)):
            raise TypeError(f"expected a subclass of graph.Backend, got {backend!r:.80}")
        if name in OWN or _BUILT_IN.get(name, backend.__module__) != backend.__module__:
            raise ValueError(f"{name} is the name of a built-in backend")
        _registered[name] = backend
        return backend

    return register


@contextmanager
def blaming(name: str, work: str) -> Iterator[None]:
    """Turn whatever a backend raises into an error that names it."""
    try:
        yield
    except Exception as error:
        kind = "" if isinstance(error, MXNetError) else f"{type(error).__name__}: "
        raise MXNetError(f"the backend {name} failed to {work}: {kind}{error}") from error


def _is_known(name: str) -> bool:
    return name in _registered or name in _BUILT_IN


def _started(name: str, options: Mapping[str, Any]) -> Backend:
    if name not in _registered:
        import_module(_BUILT_IN[name])
    with blaming(name, "start"):
        return _registered[name](**options)


class Choice(str):
    """A mark that was made in this process, and so may have options.

    A file gets only the text, which has their names. Their values could name a library to load.
    """

    __slots__ = ("__dict__",)
    requests: Requests

    def __new__(cls, requests: Requests) -> Self:
        shown = [f"{name}({' '.join(own)})" if own else name for name, own in requests.items()]
        choice = super().__new__(cls, ",".join(shown))
        choice.requests = requests
        return choice

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    @cached_property
    def backends(self) -> dict[str, Backend]:
        """Those that are registered, started with their options."""
        return {name: _started(name, own) for name, own in self.requests.items() if _is_known(name)}


def chosen(name: str, options: Mapping[str, Any]) -> Choice | None:
    """Return the mark for a backend, having checked that it starts. Our own pipeline has none."""
    options = {key: value for key, value in options.items() if key != "dedup_subgraph"}
    if name in OWN:
        if options:
            raise MXNetError(f"the backend {name} has no option {min(options)!r}")
        return None
    if not (isinstance(name, str) and _is_known(name)):
        names = ", ".join([*OWN, *_BUILT_IN | _registered])
        raise MXNetError(f"expected one of {names} as the backend, got {name!r:.80}")
    choice = Choice({name: options})
    assert choice.backends
    return choice


def added(earlier: str | None, choice: Choice | None) -> Choice | None:
    """Return the mark by which a backend gets what the earlier ones leave."""
    if choice and isinstance(earlier, Choice) and earlier.requests.keys() - choice.requests.keys():
        return Choice(earlier.requests | choice.requests)
    return choice


def backends_of(mark: str) -> dict[str, Backend]:
    """Return the backends that a mark asks for, with a warning of any that it cannot have."""
    if not isinstance(mark, Choice):
        mark = Choice({name: {} for name in mark.split(",")})
    try:
        backends = mark.backends
        reason = "is not registered, or had options, which a file cannot give"
    except ImportError as error:
        backends, reason = {}, f"is missing ({error})"
    if absent := mark.requests.keys() - backends.keys():
        warnings.warn(
            f"this graph was saved for the backend {min(absent)!r:.80}, which {reason}. It runs "
            "without it until optimize_for is called again",
            stacklevel=2,
        )
    return backends


def mark_of(node: Node) -> str | None:
    """Return a node's mark, if it has one."""
    own = node.annotations and node.annotations.get(MARK)
    return own or (node.operation and node.operation.given.get(MARK)) or None


def is_marked(graph: Graph) -> bool:
    """Say whether any node asks for a backend."""
    return any(any(map(mark_of, body.nodes)) for body in bodies_of(graph))


def inherited(call: Node, node: Node) -> dict[str, str] | None:
    """Return the annotations of a node that takes the place of a call."""
    mark = mark_of(call)
    return {MARK: mark, **(node.annotations or {})} if mark else node.annotations


def remarked(graph: Graph, change: Callable[[str | None], str | None]) -> tuple[Entry, ...]:
    """Return the heads of a copy with other marks. `change` is called once for each mark."""
    heads = graph.copied({})
    marks: dict[object, str | None] = {}
    for node in Graph(heads).nodes:
        # No backend gets what keeps state, and MXNet would hand a `Custom` the mark as an option.
        if (operation := node.operation) is None or "node_state" in operation.op.supplied:
            continue
        old = mark_of(node)
        if (key := id(old) if isinstance(old, Choice) else old) not in marks:
            marks[key] = change(old)
        if MARK in operation.given:
            node.operation = Operation(operation.op, _unmarked(operation.given))
        if old or marks[key]:
            own = {MARK: mark} if (mark := marks[key]) else {}
            node.annotations = _unmarked(node.annotations or {}) | own
    return heads


def _unmarked(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in attributes.items() if key != MARK}


def numbered(graph: Graph) -> tuple[Graph, list[Requests | str]]:
    """For a pickle: return a graph whose marks are positions in a list, and that list."""
    marks: list[Requests | str] = []

    def number(mark: str | None) -> str | None:
        if mark is None:
            return None
        marks.append(mark.requests if isinstance(mark, Choice) else mark)
        return str(len(marks) - 1)

    return Graph(remarked(graph, number)), marks


def restored(graph: Graph, marks: Sequence[Requests | str]) -> tuple[Entry, ...]:
    """Return the heads of the graph that was `numbered`."""
    own = [mark if isinstance(mark, str) else Choice(mark) for mark in marks]
    return remarked(graph, lambda number: number and own[int(number)])
