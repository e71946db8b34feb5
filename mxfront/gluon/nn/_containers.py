"""Blocks that run other blocks one after another."""

import warnings
from collections.abc import Iterator
from typing import Any

from mxfront.gluon.block import Block, HybridBlock


class _Sequence(Block):
    """A block whose children form a list."""

    _is_container = True

    def add(self, *blocks: Block) -> None:
        """Append blocks."""
        for block in blocks:
            self.register_child(block)

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._children.values())

    def __getitem__(self, key: int | slice) -> Any:
        """Return one block, or for a slice a sequence that shares its blocks with this one."""
        chosen = list(self._children.values())[key]
        if not isinstance(key, slice):
            return chosen
        part = type(self)(prefix=self._prefix)
        part.add(*chosen)
        return part

    def __repr__(self) -> str:
        return self._listing(self._children)

    def _chain(self, x: Any) -> Any:
        for block in self._children.values():
            x = block(x)
        return x


class Sequential(_Sequence):
    """Gives each block the output of the one before."""

    def forward(self, x: Any) -> Any:
        return self._chain(x)

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        if self._children and all(isinstance(child, HybridBlock) for child in self):
            warnings.warn(
                f"{self.name} holds only HybridBlocks: a HybridSequential would run as one graph",
                stacklevel=2,
            )
        super().hybridize(active, **kwargs)


class HybridSequential(_Sequence, HybridBlock):
    """A `Sequential` that can be hybridized as a whole."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self._chain(x)
