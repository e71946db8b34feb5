"""The table that `Block.summary` prints."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from mxfront.gluon._nesting import tensors_in
from mxfront.gluon.parameter import Parameter
from mxfront.symbol import Symbol

if TYPE_CHECKING:
    from mxfront.gluon._block import Block

_ROW = "{:>20}  {:>42} {:>15}".format
_WIDTH = 80


def summary(root: "Block", inputs: Sequence[object]) -> str:
    """Call a block, and return a line for each layer that ran, and the parameters' totals."""
    rows = [_ROW("Input", _shapes(list(inputs)), 0)]
    used: list[Parameter] = []

    def note(block: "Block", args: object, result: object) -> None:
        # Symbols pass through a layer while its parameters' shapes are being found.
        if not any(isinstance(each, Symbol) for each in tensors_in([result])):
            own = list(block.params.values())
            used.extend(own)
            rows.append(_ROW(f"{type(block).__name__}-{len(rows)}", _shapes(result), _size(own)))

    blocks: dict[int, Block] = {}
    root.apply(lambda block: blocks.setdefault(id(block), block))
    if any(getattr(block, "_active", False) for block in blocks.values()):
        raise AssertionError("summary needs to see each layer run: call it before hybridize")
    with ExitStack() as hooks:
        for block in blocks.values():
            if not block._is_container:
                hooks.enter_context(block.register_forward_hook(note))
        root(*inputs)

    total, unique = _size(used), _size(list(dict.fromkeys(used)))
    trainable = _size([each for each in used if each.grad_req != "null"])
    return "\n".join(
        [
            "-" * _WIDTH,
            _ROW("Layer (type)", "Output Shape", "Param #"),
            "=" * _WIDTH,
            *rows,
            "=" * _WIDTH,
            f"Total params: {total}",
            f"Trainable params: {trainable}",
            f"Non-trainable params: {total - trainable}",
            f"Counted again, being shared: {total - unique}",
            f"Distinct params: {unique}",
            "-" * _WIDTH,
        ]
    )


def _size(parameters: Sequence[Parameter]) -> int:
    return sum(math.prod(each.shape or (0,)) for each in parameters)


def _shapes(value: object) -> str:
    return ", ".join(str(getattr(each, "shape", "")) for each in tensors_in([value]))
