"""`npx.image`: the image operators on arrays and symbols of `mx.np`, and all of `mx.image`."""

from importlib import import_module
from typing import Any

from mxfront._ops.namespaces import members
from mxfront.numpy_extension._operators import offered

_PREFIX = "_image_"


def __getattr__(name: str) -> Any:
    if name in members(_PREFIX):
        return globals().setdefault(name, offered(name, _PREFIX + name, __name__))
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("mxfront.image"), name)


def __dir__() -> list[str]:
    return sorted({*members(_PREFIX), *dir(import_module("mxfront.image"))})
