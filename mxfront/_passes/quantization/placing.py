"""Which values become bytes, and which of them share a scale.

A layer always reads bytes. Its result, after the activation and the residual that it takes over,
is *stored* as bytes if those are on their way to another layer and no reader needs more: then all
readers get the rounded values. Otherwise it stays float, and only layers read a rounded copy.
"""

from collections.abc import Collection
from typing import NamedTuple

from mxfront._ir import graph as ir
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._passes.quantization.model import Readers, data_of, readers_of, role_at


class Group(NamedTuple):
    """Outputs that share a scale, as on both sides of a max pooling, which can then copy bytes."""

    members: list[Entry]
    measured: list[Entry]  # Those whose ranges it must cover. The others are only selected from.


class Placement(NamedTuple):
    """The outputs that are rounded, and those among them that are stored."""

    groups: list[Group]
    stored: set[Entry]


def place(body: ir.Graph, layers: Collection[Node], stores: bool = True) -> Placement:
    """Decide for some layers. Without `stores`, nothing is rounded but for a layer to read."""
    readers = readers_of(body)
    stored = _stored(body, layers, readers) if stores else []
    rounded = dict.fromkeys([*(node.inputs[0] for node in layers), *stored])
    members = {entry: [entry] for entry in rounded}  # Those of a group have one list.
    passed_on = set(stored)
    for entry in stored:
        for reader, _ in readers[entry]:
            copies = role_at(reader) in ("selection", "join")
            results = _read(reader, readers) if reader and copies else []
            if not results or not all(each in rounded for each in results):
                passed_on.discard(entry)
            for result in filter(rounded.__contains__, results):
                small, large = sorted((members[entry], members[result]), key=len)
                if small is not large:
                    large += small
                    members |= dict.fromkeys(small, large)
    distinct = {each[0]: each for each in members.values()}.values()
    groups = [Group(each, [x for x in each if x not in passed_on]) for each in distinct]
    return Placement(groups, set(stored))


def _read(node: Node, readers: Readers) -> list[Entry]:
    return [entry for entry in outputs_of(node) if readers[entry]]


def _stored(body: ir.Graph, layers: Collection[Node], readers: Readers) -> list[Entry]:
    from_layers: set[Node] = set()
    in_layers: set[Node] = set()  # Layers, and the nodes that they can take over.
    inside: set[Entry] = set()  # The values between those.
    for node in body.nodes:
        role = role_at(node)
        if node in layers:
            in_layers.add(node)
            from_layers.add(node)
        elif role and role != "affine":
            data = data_of(node, role)
            own = [x for x in data if x[0] in in_layers and len(readers[x]) == 1]
            if own and role in ("curve", "sum"):
                in_layers.add(node)
                inside.add(own[0])
            if all(source in from_layers for source, _ in data):
                from_layers.add(node)

    to_layers = {node.inputs[0] for node in layers}
    for node in reversed(body.nodes):
        role = role_at(node)
        if role and node in from_layers and not to_layers.isdisjoint(outputs_of(node)):
            to_layers.update(data_of(node, role))

    def takes_bytes(reader: Node | None, position: int) -> bool:
        role = role_at(reader)
        is_data = role in ("join", "sum") or (role in ("selection", "mean") and not position)
        return is_data or reader in layers

    return [
        entry
        for node in body.nodes
        if node in from_layers
        for entry in outputs_of(node)
        if entry in to_layers and entry not in inside
        if all(takes_bytes(*reader) for reader in readers[entry])
    ]
