"""The arrays of an executor: matching those given to a graph's variables, or making them."""

import math
import weakref
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from mxfront._core import dialects
from mxfront._core.devices import Context
from mxfront._core.dialects import is_numpy, like
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import infer_dtypes, infer_shapes, uses_numpy
from mxfront._ops.inference import is_complete
from mxfront.ndarray._array import AXISLESS, DIALECT, part_or_copy
from mxfront.ndarray._tape import GRAD_REQS
from mxfront.ndarray.ndarray import NDArray, zeros

# The arrays that `allocate` made for weights, by id, each with its count of writes at that time.
_blanks: dict[int, tuple["weakref.ref[NDArray]", int]] = {}


def mark_blank(array: NDArray) -> None:
    """Note that an array's zeros only hold the place of values that are yet to come."""
    key, forget = id(array), _blanks.pop
    _blanks[key] = weakref.ref(array, lambda _: forget(key, None)), array._storage.version


def is_blank(array: NDArray) -> bool:
    """Tell whether nothing has been written to an array since `mark_blank`."""
    noted = _blanks.get(id(array))
    return noted is not None and noted[1] == array._storage.version and not array._view.any()


def working_dialect(symbol: Any, shapes: Iterable[Any], arrays: Iterable[Any] = ()) -> Any:
    """Return the dialect under which a graph runs, on variables of these shapes or these arrays."""
    if is_numpy(symbol) or any(map(is_numpy, arrays)) or uses_numpy(symbol._graph):
        return dialects.numpy()._array.DIALECT
    return AXISLESS if modes.np_shape and () in shapes else DIALECT


def label_names(graph: Graph) -> set[str]:
    """Return the variables that are called labels, or that operators read only as labels."""
    needed = {node for node, _ in graph.heads}
    for node in reversed(graph.nodes):
        if node in needed and node.operation is not None:
            roles = node.operation.input_names(len(node.inputs))
            pairs = zip_longest(roles, node.inputs)
            needed.update(entry[0] for role, entry in pairs if entry and role != "label")
    return {x.name for x in graph.arguments if x not in needed or x.name.endswith("label")}


def matched(what: str, given: Any, variables: Sequence[Node], optional: bool = False) -> list[Any]:
    """Return an array for each variable, from a dict by name or a list. `what` names the source."""
    if isinstance(given, Mapping):
        missing = [node.name for node in variables if node.name not in given]
        if missing and not optional:
            raise ValueError(f"{what} has no array for {', '.join(missing[:10])}")
        arrays = [given.get(node.name) for node in variables]
    elif isinstance(given, list | tuple):
        if len(given) != len(variables):
            raise ValueError(f"expected {len(variables)} arrays in {what}, got {len(given)}")
        arrays = list(given)
    else:
        raise TypeError(f"expected a list or a dict for {what}, got {type(given).__name__}")
    for node, array in zip(variables, arrays, strict=True):
        if not isinstance(array, NDArray) and not (optional and array is None):
            raise TypeError(
                f"expected NDArray for {node.name} in {what}, got {type(array).__name__}"
            )
    return arrays


def requests(grad_req: Any, arguments: Sequence[Node]) -> list[str]:
    """Return "null", "write" or "add" for each argument, from one for all, a list or a dict."""
    if isinstance(grad_req, Mapping):
        each = [grad_req.get(node.name, "null") for node in arguments]
    else:
        each = [grad_req] * len(arguments) if isinstance(grad_req, str) else list(grad_req)
    if len(each) != len(arguments) or not set(each) <= set(GRAD_REQS):
        wanted = f"one of {', '.join(GRAD_REQS)} for each of {len(arguments)} arguments"
        raise ValueError(f"expected {wanted} in grad_req, got {grad_req!r:.200}")
    return each


def allocate(
    symbol: Any,
    ctx: Context,
    shapes: Mapping[Node, Any],
    dtypes: Mapping[Node, Any],
    grad_req: Any,
    group2ctx: Mapping[str, Context] | None,
    shared_names: Collection[str],
    shared_exec: Any,
    shared_buffer: dict[str, NDArray] | None,
) -> tuple[list[NDArray], list[NDArray | None], list[NDArray]]:
    """Return arguments, gradients and auxiliary states, given some variables' shapes and dtypes."""
    graph: Graph = symbol._graph
    least_rank = working_dialect(symbol, shapes.values()).least_rank
    all_shapes: list[Any] = infer_shapes(graph, shapes, least_rank)
    all_dtypes = infer_dtypes(graph, dtypes, complete=True)
    slot_of = graph.slot_of
    unknown = [node.name for node, slot in slot_of.items() if not is_complete(all_shapes[slot])]
    if unknown:
        raise MXNetError(f"simple_bind: cannot infer the shape of {', '.join(unknown[:10])}")

    labels = label_names(graph)

    def array(node: Node, shared: str, key: str | None) -> NDArray:
        shape, dtype = all_shapes[slot_of[node]], all_dtypes[slot_of[node]]
        if shared_exec is not None and (key is None or node.name in shared_names):
            found: NDArray | None = getattr(shared_exec, shared).get(node.name)
            if found is not None:
                return found
        context = (group2ctx or {}).get((node.annotations or {}).get("__ctx_group__", ""), ctx)
        if key is None or shared_buffer is None or node.name in shared_names:
            new: NDArray = like(zeros(shape, context, dtype), symbol)
            if shared != "grad_dict" and node not in shapes and node.name not in labels:
                mark_blank(new)
            return new
        old = shared_buffer.get(key)
        if old is None or old.size < math.prod(shape) or old._type is not dtype:
            old = shared_buffer[key] = zeros(shape, context, dtype)
        return leading_part(like(old, symbol), shape)

    def gradient(node: Node, request: str) -> NDArray | None:
        return None if request == "null" else array(node, "grad_dict", f"grad of {node.name}")

    args = [array(node, "arg_dict", node.name) for node in graph.arguments]
    grads = list(map(gradient, graph.arguments, requests(grad_req, graph.arguments)))
    return args, grads, [array(node, "aux_dict", None) for node in graph.auxiliary]


def leading_part(array: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Return an array's first elements in `shape`: a view, unless its strides forbid that."""
    view: NDArray = part_or_copy(array, array._view.reshape(-1)[: math.prod(shape)].reshape(shape))
    return view
