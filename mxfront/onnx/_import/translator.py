"""The walk over a model's nodes, into its functions and subgraphs."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._core.extras import onnx_library
from mxfront._ir.graph import Entry, public_name_key
from mxfront._ir.inference import AXES
from mxfront._ops.operation import MAX_RANK, bind
from mxfront._ops.registry import find
from mxfront.onnx._import import schemas
from mxfront.onnx._import.building import ModelBuilder
from mxfront.onnx._import.errors import COMPLAINTS, LimitError, Unsupported
from mxfront.onnx._import.narrow import marked, rounded
from mxfront.onnx._import.reading import NARROW, Source, dtype_of
from mxfront.onnx._import.table import Step, Subgraph, rule_for
from mxfront.onnx._import.tensors import Items, Tensor, cast

MAX_NODES = 100_000  # That a model's functions may add, when each is written out at every call.
_REPEATS = 100  # For each node of the file, further ones in ONNX's own functions and in loops.
_LONGEST_CHOICE = 32  # Nodes of a branch that one node may hold.
MAX_DEPTH = 32  # Of functions and subgraphs within each other.
_SHOWN = 5  # Nodes that are named for one problem.

_LOST: Any = object()  # A value that a refused node would have given.


class _Frame(NamedTuple):
    """What the nodes of one body can see. `attributes` are those of the function's call."""

    values: ChainMap[str, Any]
    opsets: dict[str, int]
    attributes: Mapping[str, Any]
    prefix: str = ""
    depth: int = 0


class _Refused(Exception):
    """A subgraph has a problem, which is noted already."""


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _opsets(owner: Any) -> dict[str, int]:
    return {_domain(each.domain): each.version for each in owner.opset_import}


def inputs_of(graph: Any) -> list[Any]:
    """Return the inputs that a caller must give: old files list their weights there too."""
    weights = {tensor.name for tensor in graph.initializer}
    return [each for each in graph.input if each.name not in weights]


class Translator:
    """Makes the nodes of one model. It goes on past a problem, to report all at once."""

    def __init__(self, source: Source) -> None:
        self._source, self.builder = source, ModelBuilder()
        self._functions = {(f.domain, f.name, f.overload): f for f in source.model.functions}
        self._lengths: dict[Any, int] = {}
        self._problems: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._is_damaged, self._own, self._count = False, 0, 0
        self.inputs: list[Entry] = []

    def heads(self) -> list[Entry]:
        """Return the model's outputs."""
        model = self._source.model
        frame = _Frame(ChainMap(), {"": 1} | _opsets(model), {})
        try:
            if self._length(model.graph.node, 0) > self._own + MAX_NODES:
                raise LimitError(f"its functions stand for more than {MAX_NODES:,} further nodes")
            with self.builder.active():
                inputs = list(map(self._input, inputs_of(model.graph)))
                heads = []
                results = self._graph(model.graph, frame, inputs)
                for declared, result in zip(model.graph.output, results, strict=True):
                    with self._noting("output", declared.name):
                        heads += [] if result is _LOST else [self._head(declared.name, result)]
        except COMPLAINTS as error:
            raise MXNetError(f"cannot import {self._source.name}: {error}") from None
        if self._problems:
            raise (MXNetError if self._is_damaged else Unsupported)(self._report())
        self.builder.name_after("", self.builder.made, None)
        return heads

    def _head(self, name: str, result: Tensor) -> Entry:
        if isinstance(result._type, Items):
            raise Unsupported("only tensors are supported as outputs")
        node, output = self.builder.entry(result)
        if node.operation is None:  # A caller may write to an output, but not so to a weight.
            node = self.builder.node(bind(find("_copy"), {}), [(node, output)])
        node.annotations = {public_name_key(output): name} | (node.annotations or {})
        return node, output

    def _report(self) -> str:
        lines = [f"cannot import {self._source.name}:"]
        for (what, why), names in list(self._problems.items())[:100]:
            more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
            shown = ", ".join(f"{name!r:.100}" for name in names[:_SHOWN])
            lines.append(f"  {repr(what)[1:-1]:.100} ({shown}{more}): {why:.500}")
        return "\n".join(lines)

    @contextmanager
    def _noting(self, what: str, name: str) -> Iterator[None]:
        try:
            yield
        except LimitError:
            raise
        except _Refused:
            pass
        except (*COMPLAINTS, OSError) as error:
            self._is_damaged |= not isinstance(error, NotImplementedError)
            self._problems[what, str(error)].append(name)

    def _length(self, nodes: Sequence[Any], depth: int) -> int:
        """Return how many nodes some stand for, without writing them out."""
        if depth > MAX_DEPTH:
            raise LimitError(f"a function calls itself, or bodies nest more than {MAX_DEPTH} deep")
        total = len(nodes)
        self._own += total
        for node in nodes:
            key = node.domain, node.op_type, node.overload
            if key in self._functions and key not in self._lengths:
                self._lengths[key] = self._length(self._functions[key].node, depth + 1)
            bodies = (each.g.node for each in node.attribute if each.HasField("g"))
            total += self._lengths.get(key, 0) + sum(self._length(x, depth + 1) for x in bodies)
        return total

    def _input(self, declared: Any) -> Any:
        """Only an input's dtype and rank are relied on, so that it may come in any size."""
        with self._noting("input", declared.name):
            known = declared.type.tensor_type
            if not declared.type.HasField("tensor_type"):
                raise Unsupported("only tensors are supported as inputs")
            dtype = dtype_of(known.elem_type)
            shape = (None,) * len(known.shape.dim) if known.HasField("shape") else None
            if len(shape or ()) > MAX_RANK:
                raise Unsupported(f"more than {MAX_RANK} axes are not supported")
            axes = {AXES: str(len(shape))} if shape else {}  # Rules rely on it.
            entry = self.builder.variable(declared.name, dtype, **axes), 0
            self.inputs.append(entry)
            if shape == ():  # An array of `mx.nd` has an axis all the same.
                entry = self.builder.node(bind(find("_to_shape"), {"shape": ()}), [entry]), 0
            if dtype is not np.float32:  # MXNet's programs give float32 for everything.
                entry = cast(Tensor((None,), np.float32, entry), dtype)._output
            return marked(Tensor(shape, dtype, entry), known.elem_type)
        return _LOST

    def _graph(self, graph: Any, frame: _Frame, inputs: Sequence[Any]) -> list[Any]:
        values = frame.values.new_child()
        values.update(zip([each.name for each in inputs_of(graph)], inputs, strict=True))
        for tensor in graph.initializer:
            values[tensor.name] = _LOST
            with self._noting("initializer", tensor.name):
                array = self._source.array(tensor, frame.depth > 0)
                weight = self.builder.initializer(tensor.name, array)
                weight.narrow = tensor.data_type if tensor.data_type in NARROW else None
                values[tensor.name] = weight
        for sparse in graph.sparse_initializer:
            values[sparse.values.name] = _LOST
            with self._noting("initializer", sparse.values.name):
                raise Unsupported("sparse tensors are not supported")
        return self._body(graph.node, frame._replace(values=values), [x.name for x in graph.output])

    def _body(self, nodes: Sequence[Any], frame: _Frame, outputs: Sequence[str]) -> list[Any]:
        self._count += len(nodes) + 1
        if self._count > MAX_NODES + _REPEATS * self._own or frame.depth > MAX_DEPTH:
            raise LimitError(f"its subgraphs repeat too often, or nest more than {MAX_DEPTH} deep")
        for node in nodes:
            op = f"{_domain(node.domain)}.{node.op_type}".lstrip(".")
            results = [_LOST] * len(node.output)
            with self._noting(op, frame.prefix + (node.name or ", ".join(node.output))):
                results = self._node(node, op, frame)
            for name, result in zip(node.output, results, strict=False):
                frame.values[name] = result
                if isinstance(result, Tensor) and not result.name:
                    result.name = frame.prefix + name
        results = []
        for name in outputs:
            results.append(_LOST)
            with self._noting("output", name):
                results[-1] = _named(frame.values, name)
        return results

    def _node(self, node: Any, op: str, frame: _Frame) -> list[Any]:
        inputs = [_named(frame.values, name) if name else None for name in node.input]
        attributes = {x.name: (x, frame) for x in node.attribute if not x.ref_attr_name} | {
            x.name: frame.attributes[x.ref_attr_name]
            for x in node.attribute
            if x.ref_attr_name in frame.attributes
        }
        if function := self._functions.get((node.domain, node.op_type, node.overload)):
            return self._call(function, node, frame, inputs, attributes)

        domain = _domain(node.domain)
        opset = frame.opsets.get(domain, 1)
        rule, schema = rule_for(op, opset), schemas.schema_of(op, opset)
        if not domain and opset > (latest := onnx_library("onnx.defs").onnx_opset_version()):
            raise Unsupported(f"the installed onnx knows opsets up to {latest}, and not {opset}")
        is_defined = schema and (schema.has_function or schema.has_context_dependent_function)
        if not (rule or is_defined):
            raise Unsupported("the operator is not supported")
        if any(x is _LOST for x in inputs):
            for each, _ in attributes.values():  # Its subgraphs may have more to report.
                if each.HasField("g"):
                    self._graph(each.g, _inner(frame), [_LOST] * len(inputs_of(each.g)))
            raise _Refused
        protos = {name: each for name, (each, _) in attributes.items()}
        if schema:
            schemas.check(schema, protos, inputs, len(node.output))
            attributes = {
                k: (x, frame) for k, x in schemas.defaults_of(schema).items()
            } | attributes
        if not rule:
            if not (function := schemas.body_of(schema, opset, protos, inputs, node.output)):
                raise Unsupported("the operator is not supported in this form")
            return self._call(function, node, frame, inputs, attributes)

        count = max((i + 1 for i, name in enumerate(node.output) if name), default=1)
        attrs = {name: self._attribute(*each) for name, each in attributes.items()}
        first = len(self.builder.made)
        step, own = Step(op, opset, attrs, count), "value" in protos and protos["value"].t.data_type
        results = rounded(self.builder.results, rule, step, inputs, own)
        if op == "Identity":  # PyTorch stores equal weights once, but they are not tied.
            results = [self.builder.untied(results[0], node.output[0])]
        result = results[0]._made
        name = node.name and frame.prefix + node.name
        self.builder.name_after(name, self.builder.made[first:], result and result[0])
        return results

    def _call(
        self, function: Any, node: Any, frame: _Frame, inputs: list[Any], attributes: dict[str, Any]
    ) -> list[Any]:
        """Write a function out."""
        given = [*inputs, *[None] * len(function.input)]
        values = ChainMap(dict(zip(function.input, given, strict=False)))
        prefix = f"{frame.prefix}{node.name or node.op_type}/"
        inner = _Frame(values, frame.opsets | _opsets(function), {}, prefix, frame.depth + 1)
        defaults = {each.name: (each, inner) for each in function.attribute_proto}
        wanted = [own for own, name in zip(function.output, node.output, strict=False) if name]
        inner = inner._replace(attributes=defaults | attributes)
        results = iter(self._body(function.node, inner, wanted))
        return [next(results) if name else None for name in node.output[: len(function.output)]]

    def _attribute(self, attribute: Any, frame: _Frame) -> Any:
        if attribute.type == attribute.TENSOR:
            return self._source.array(attribute.t, frame.depth > 0)
        if attribute.type == attribute.GRAPH:
            nodes, opset = attribute.g.node, frame.opsets[""]
            rules = [None if x.domain else rule_for(x.op_type, opset) for x in nodes]
            is_slight = len(nodes) <= _LONGEST_CHOICE and all(x and x.folds for x in rules)
            return Subgraph(partial(self._subgraph, attribute.g, frame), is_slight)
        value = onnx_library("onnx.helper").get_attribute_value(attribute)
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, int | float | bytes) for item in items):
            raise Unsupported(f"the type of the attribute {attribute.name!r:.80} is not supported")
        items = [item.decode() if isinstance(item, bytes) else item for item in items]
        return tuple(items) if isinstance(value, list) else items[0]

    def _subgraph(self, graph: Any, frame: _Frame, *inputs: Any) -> list[Any]:
        if len(inputs) != (count := len(inputs_of(graph))):
            raise MXNetError(f"expected a subgraph with {len(inputs)} inputs, got {count}")
        results = self._graph(graph, _inner(frame), inputs)
        if any(x is _LOST for x in results):
            raise _Refused
        return results


def _inner(frame: _Frame) -> _Frame:
    return frame._replace(depth=frame.depth + 1)


def _named(values: MutableMapping[str, Any], name: str) -> Any:
    if name not in values:
        raise MXNetError(f"no earlier node gives {name!r:.100}")
    return values[name]
