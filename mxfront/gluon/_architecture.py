"""`Block.save` and `Block.load`: weights, with a JSON outline of the blocks that they belong to."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from mxfront._core.errors import MXNetError
from mxfront._formats import checkpoint, files
from mxfront.gluon import _weights

if TYPE_CHECKING:
    from mxfront.gluon._block import Block


def save(root: "Block", prefix: files.StrPath) -> None:
    """Write `PREFIX-model.json` and `PREFIX-model.params`."""
    text = json.dumps(_outline([root], itertools.count()))
    stem = f"{os.fsdecode(prefix)}-model"
    checkpoint.save(f"{stem}.params", root.save_parameters, {f"{stem}.json": text.encode()})


def _outline(blocks: Iterable[Any], numbers: Iterator[int]) -> dict[str, Any]:
    outline = {}
    for block in blocks:
        entry: dict[str, Any] = {"orig_name": block.name}
        outline[f"{type(block).__name__.lower()}{next(numbers)}"] = entry
        if hasattr(block, "_cached_graph"):
            entry["hybridized"] = bool(block._cached_graph)
        if entry.get("hybridized"):
            inputs, outputs = block._cached_graph
            entry |= {"in_format": block._in_format, "out_format": block._out_format}
            entry |= {"inputs": [each.tojson() for each in inputs], "symbol": outputs.tojson()}
        entry["children"] = {child.name: key for key, child in block._children.items()}
        entry |= _outline(block._children.values(), numbers)
    return outline


def load(root: "Block", prefix: files.StrPath) -> None:
    """Read what `save` wrote into blocks that were built alike, whatever their names."""
    path = f"{os.fsdecode(prefix)}-model.json"
    with files.opened(checkpoint.companion(path)) as stream:
        try:
            hybridized = list(_hybridized([root], json.load(stream), itertools.count()))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise MXNetError(f"{path} does not describe this block: {error!r}") from None
    # A child's key may hold its automatic name, so only the order is common to both sides.
    path = f"{os.fsdecode(prefix)}-model.params"
    arrays, parameters = _weights.read(path), root._collect_params_with_prefix()
    if len(arrays) == len(parameters) and arrays.keys() != parameters.keys():
        arrays = _weights.Loaded(zip(parameters, arrays.values(), strict=True))
    _weights.assign(parameters, arrays, path)
    for block in hybridized:
        block._active = True


def _hybridized(
    blocks: Iterable[Any], outline: dict[str, Any], numbers: Iterator[int]
) -> Iterator[Any]:
    for block in blocks:
        entry = outline[f"{type(block).__name__.lower()}{next(numbers)}"]
        if "symbol" in entry:
            yield block
        yield from _hybridized(block._children.values(), entry, numbers)
