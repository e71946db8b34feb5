"""Letting a layer take over what follows it: scales and shifts, a residual, and an activation."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import promised
from mxfront._ops.nn.batch_norm import FACTORS
from mxfront._ops.nn.fused_layer import FOLDS_BADLY, LAYER, PACKED, Geometry
from mxfront._ops.nn.methods import method_for
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import find
from mxfront._ops.reshaping import VIEW
from mxfront._ops.rules import EPILOGUE, Step
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.hoisting import CHECKS, preparable
from mxfront._passes.tuning.tuner import Tuner

# The numbers of the layers that must fold nothing, and so round as they do in eager code.
DELICATE = promised("delicate", frozenset[int])

# The order in which a layer applies them. Scales and shifts may alternate, and so may limits.
_STAGES = {"scale": 0, "shift": 0, "residual": 1, "slopes": 2, "limit": 3, "residual last": 4}
_REPEATABLE = (0, 3)
_FOLDED = ("scale", "shift", "slopes")  # Only some values of these can be taken over.


@dataclass
class _Chain:
    """A layer as it is being extended."""

    inputs: dict[str, Entry]
    attrs: dict[str, Any]
    geometry: Geometry
    can_pack: bool
    can_fold: bool
    is_delicate: bool
    stage: int = 0

    def __post_init__(self) -> None:
        self.own_bias = self.inputs.get("bias")
        self.offsets: list[Entry] = []  # Of the batch normalisations that it has taken over.


@define_pass(needs=[TYPES, DELICATE], gives=[CHECKS])
def fuse_epilogues(graph: Graph) -> Graph:
    """Extend each layer while its output has one reader that it can take over, and pack it.

    Whether a scale or shift can be folded in without harm depends on the values of the weights,
    which is what the `CHECKS` are for.
    """
    extender = _Extender(graph)
    result = extender.run_if_any(LAYER)
    checks = {number: _check(extender, chain) for number, chain in enumerate(extender.layers)}
    result[CHECKS] = {number: check for number, check in checks.items() if check}
    return result


class _Extender(Tuner):
    gives_new_arrays = True

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.layers: list[_Chain] = []

    def enter(self, variant: None) -> None:
        super().enter(variant)
        # A function's parameters may change from call to call, so nothing is prepared of them.
        self._ready = set() if self.function else preparable(self.body, self.pinned)
        self._reads = Counter([*self.body.heads, *(e for n in self.body.nodes for e in n.inputs)])
        self._chains: dict[Entry, _Chain] = {}  # By the old output that each has got to.

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node.operation.op is LAYER:
            chain = self._started(node, inputs)
        elif extended := _extended(self, node, inputs, self._chains, self._ready.__contains__):
            chain = extended
        else:
            return None
        if self._reads[node, 0] == 1:
            self._chains[node, 0] = chain
        return [_layer(self, chain)]  # If the chain goes on, nothing will read this one.

    def _started(self, node: Node, inputs: list[Entry]) -> _Chain:
        attrs = node.operation.attrs
        named = dict(zip(attrs["roles"], inputs, strict=True))
        has_weight, *has_bias = [source in self._ready for source, _ in node.inputs[1:]]
        is_delicate = bool(self.function) or len(self.layers) in self.graph[DELICATE]
        can_fold = all(has_bias) and not is_delicate
        geometry = Geometry.of(attrs, self.shape(inputs[0]))
        self.layers.append(_Chain(named, dict(attrs), geometry, has_weight, can_fold, is_delicate))
        return self.layers[-1]


def _check(B: Tuner, chain: _Chain) -> Entry | None:
    vectors = {role: chain.inputs.get(role) for role in ("scale", "bias", "slopes")}
    if vectors["bias"] == chain.own_bias:
        del vectors["bias"]
    else:
        vectors["own bias"] = chain.own_bias
    given = [(role, vector) for role, vector in vectors.items() if vector]
    given += [("offset", offset) for offset in chain.offsets]
    if not given:
        return None
    roles, entries = zip(*given, strict=True)
    return B(FOLDS_BADLY, *entries, roles=roles)


def _step_of(node: Node) -> Step | None:
    rule = EPILOGUE.get(node.operation.op)
    return rule(node.operation.attrs) if rule and len(node.inputs) <= 2 else None


def _follows(chain: _Chain, kind: str) -> bool:
    stage = _STAGES[kind]
    if kind == "residual last" and "residual" in chain.inputs:
        return False
    if kind in _FOLDED and not chain.can_fold:
        return False
    return stage > chain.stage or (stage == chain.stage and stage in _REPEATABLE)


def _candidates(
    node: Node, step: Step, chains: dict[Entry, _Chain]
) -> Iterator[tuple[int, _Chain]]:
    for position in range(len(node.inputs) if step.commutes else 1):
        if chain := chains.get(node.inputs[position]):
            yield position, chain


def _extended(
    B: Tuner,
    node: Node,
    inputs: list[Entry],
    chains: dict[Entry, _Chain],
    is_ready: Callable[[Node], bool],
) -> _Chain | None:
    """Return a chain that has taken a node over, if one can."""
    step = _step_of(node)
    if step is None or not B.all_floats([*node.inputs, (node, 0)]):
        return None
    for position, chain in _candidates(node, step, chains):
        shape = chain.geometry.shape
        if B.shape((node, 0)) != shape:
            continue
        others = [entry for i, entry in enumerate(node.inputs) if i != position]
        operands = [entry for i, entry in enumerate(inputs) if i != position]
        if step.kind == "shift" and step.commutes and others and B.shape(others[0]) == shape:
            kind = "residual" if _follows(chain, "residual") else "residual last"
            if _follows(chain, kind):
                chain.inputs["residual"], chain.stage = operands[0], _STAGES[kind]
                chain.attrs["residual_last"] = kind == "residual last"
                return chain
        elif (
            _follows(chain, step.kind)
            and step.low <= step.high
            and _is_per_channel(B, node.operation, others, shape)
            and all(is_ready(source) for source, _ in others)
        ):
            _absorb(B, chain, step, node.operation, operands)
            return chain
    return None


def _is_per_channel(B: Tuner, operation: Operation, others: list[Entry], shape: Any) -> bool:
    if "axis" in operation.attrs:
        return bool(operation.attrs["axis"] % len(shape) == len(shape) - 1)
    # Beside a single row it is likely to be data, such as a mask, and folding would save nothing.
    return all(math.prod(B.shape(other)[:-1]) == 1 < math.prod(shape[:-1]) for other in others)


def _absorb(
    B: Tuner, chain: _Chain, step: Step, operation: Operation, operands: list[Entry]
) -> None:
    chain.stage = _STAGES[step.kind]
    if step.kind == "limit":
        for key in ("low", "high"):
            chain.attrs[key] = min(max(chain.attrs[key], step.low), step.high)
    elif step.kind == "slopes":
        chain.inputs["slopes"] = B(find("broadcast_to"), operands[0], shape=chain.attrs["filters"])
    else:
        # What the operator would do to the output, it does to the vectors that make the output.
        roles = (
            ["bias"] if step.kind == "shift" else ["scale", *["bias"] * ("bias" in chain.inputs)]
        )
        if step.kind == "scale":
            sources = (source for source, _ in operands if source.operation)
            chain.offsets += [(each, 2) for each in sources if each.operation.op is FACTORS]
        for role in roles:
            chain.inputs[role] = _applied(B, operation, chain, role, operands)


def _applied(
    B: Tuner, operation: Operation, chain: _Chain, role: str, operands: list[Entry]
) -> Entry:
    shape: tuple[int, ...]
    size, vector = chain.attrs["filters"], chain.inputs.get(role)
    if "axis" in operation.attrs:
        if vector is None:  # It is 1 or 0, so the operand is the result.
            return operands[0]
        operation, shape = bind(operation.op, {"axis": 0}), (size,)
    else:
        shape = (*B.shape(operands[0])[:-1], size) if operands else (size,)
    vector = vector or B(find("_full"), shape=size, value=int(role == "scale"))
    shaped = vector if B.shape(vector) == shape else B(VIEW, vector, shape=shape)
    return B.node(operation, [shaped, *operands]), 0


def _layer(B: Tuner, chain: _Chain) -> Entry:
    inputs, attrs = dict(chain.inputs), chain.attrs
    (batch, *_, channels), window, (_, *counts, filters), _ = chain.geometry
    groups = attrs["num_group"]
    as_packed = chain.can_pack and not chain.is_delicate
    method = method_for(window, batch, tuple(counts), channels, filters, groups, as_packed)
    if as_packed or (chain.can_pack and attrs["reading"] == "images"):
        weights = [inputs[role] for role in ("weight", "scale") if role in inputs]
        inputs["packed"] = B(
            PACKED, *weights, kernel=window.kernel, num_group=groups, method=method
        )
    return B(LAYER, *inputs.values(), **attrs | {"roles": tuple(inputs), "method": method})
