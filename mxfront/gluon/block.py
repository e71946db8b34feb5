"""The base classes of layers and networks, under MXNet's import path."""

from mxfront._core import pickling as _pickling
from mxfront.gluon._block import Block
from mxfront.gluon._hybrid import HybridBlock
from mxfront.gluon._naming import NameScope as _BlockScope  # noqa: F401
from mxfront.gluon._nesting import flatten as _flatten  # noqa: F401
from mxfront.gluon._nesting import regroup as _regroup  # noqa: F401
from mxfront.gluon._symbol_block import SymbolBlock

__all__ = ["Block", "HybridBlock", "SymbolBlock"]

_pickling.publish(globals())
