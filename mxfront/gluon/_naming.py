"""How blocks, their parameters and their graphs' nodes get their names."""

from typing import TYPE_CHECKING, Self

from mxfront._core.scopes import ScopeStack
from mxfront.gluon.parameter import ParameterDict
from mxfront.name import NameManager, Prefix

if TYPE_CHECKING:
    from mxfront.gluon._block import Block

_owners: "ScopeStack[Block | None]" = ScopeStack(lambda: None)


class NameScope:
    """Within it, new blocks and symbols are named as parts of `block`."""

    def __init__(self, block: "Block") -> None:
        self._block = block
        self._symbols = Prefix(block.prefix)

    def __enter__(self) -> Self:
        if not self._block._empty_prefix:
            _owners.entered.append(self._block)
            self._symbols.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._block._empty_prefix:
            self._symbols.__exit__()
            _owners.entered.pop()

    @staticmethod
    def create(
        prefix: str | None, params: ParameterDict | None, hint: str
    ) -> tuple[str, ParameterDict]:
        """Return a new block's full prefix, and the dict for its parameters."""
        owner = _owners.value
        if prefix is None:
            numbering = NameManager.current if owner is None else owner._numbering
            prefix = f"{numbering.get(None, hint)}_"
        if params is not None:
            own = ParameterDict(params.prefix, params)
        elif owner is None:
            own = ParameterDict(prefix)
        else:
            own = ParameterDict(owner.params.prefix + prefix, owner.params._shared)
        return prefix if owner is None else owner.prefix + prefix, own
