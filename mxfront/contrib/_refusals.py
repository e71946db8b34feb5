"""Parts of `mx.contrib` that programs import whether or not they go on to use them."""

from typing import Any

from mxfront._core.errors import MXNetError
from mxfront._ops.unsupported import refusing


def refuse(scope: dict[str, Any], advice: str, *names: str) -> None:
    """Fill a module with functions that raise, with `advice`, when they are called."""
    module = scope["__name__"].removeprefix("mxfront.")
    scope["__all__"] = list(names)
    for name in names:
        scope[name] = refusing(MXNetError(f"{module}.{name} is not supported: {advice}"))
