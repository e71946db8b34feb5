"""Write the `.pyi` stubs of the operators' functions and methods from the operator table.

`python -m tools.stubs [FOLDER]` writes them into the `mxfront` in FOLDER, by default this checkout.
setup.py runs it before anything is compiled, with the twins and only NumPy.
"""

import importlib
import sys
from collections.abc import Iterator
from inspect import Parameter
from pathlib import Path
from textwrap import indent
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from mxfront._ops import attribute_types
from mxfront._ops.documentation import docstring_of, signature_of
from mxfront._ops.namespaces import EXTRAS, members
from mxfront._ops.registry import OPERATORS, Operator

ROOT = Path(__file__).parents[1]
PACKAGES = {"ndarray": ("_array", "NDArray"), "symbol": ("_symbol", "Symbol")}
NAMESPACES = {"op": "", "_internal": "_"} | {
    name: f"_{name}_" for name in ("contrib", "image", "linalg", "random")
}

_HEADER = """\
# Generated from the operator table by tools/stubs.py.

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import DTypeLike

from mxfront.context import Context
from mxfront.{package}.{module} import {kind}
"""
_ALIASES = {
    attribute_types.Number: "float",
    attribute_types.DType: "DTypeLike",
    attribute_types.Device: "Context | str",
    attribute_types.Padding: "int | Sequence[int] | Literal['SAME', 'VALID']",
}
_EXTRA_TYPES = {"out": "{0} | Sequence[{0}]", "name": "str", "attr": "Mapping[str, str]"}


def _type_text(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in _ALIASES:
        return _ALIASES[annotation]
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, arguments))}]"
    if origin is tuple:
        item = _type_text(arguments[0])
        return f"{item} | Sequence[{item}]"
    if origin in (Union, UnionType):
        return " | ".join(map(_type_text, arguments))
    if annotation is NoneType:
        return "None"
    return annotation.__name__ if annotation in (int, float, bool, str) else "Any"


def _parameter(op: Operator, parameter: Parameter, kind: str) -> str:
    name = parameter.name
    if parameter.kind is Parameter.VAR_KEYWORD:
        return "**kwargs: Any"
    if parameter.kind is Parameter.VAR_POSITIONAL:
        return f"*{name}: {kind}"
    if name in op.attributes:
        text = _type_text(op.attributes[name].annotation)
    else:
        text = _EXTRA_TYPES.get(name, "{0}").format(kind)
    plain = parameter.default is None or type(parameter.default) in (int, float, bool, str, tuple)
    default = repr(parameter.default) if plain and "inf" not in repr(parameter.default) else "..."
    optional = " | None" * (parameter.default is None and not text.endswith(("None", "Any")))
    return f"{name}: {text}{optional} = {default}"


def _function(op: Operator, name: str, package: str, *, method: bool = False) -> str:
    kind = PACKAGES[package][1]
    parameters = signature_of(op, EXTRAS[package]).parameters.values()
    listed = [_parameter(op, parameter, kind) for parameter in parameters]
    if method:
        listed[0] = "self"
    result = (
        kind
        if package == "symbol" or op.traits.get("visible", "outputs" not in op.traits) == 1
        else "Any"
    )
    doc = docstring_of(op).replace("\\", "\\\\")
    return f"def {name}({', '.join(listed)}) -> {result}:\n" + indent(f'"""{doc}\n"""\n', "    ")


def _functions(package: str, module: str, prefix: str) -> Iterator[str]:
    # A function that the module defines by hand, in an operator's place, has its own annotations.
    scope = vars(importlib.import_module(f"mxfront.{package}.{module}"))
    table = members(prefix)
    names = [n for n in sorted(table) if n not in scope or hasattr(scope[n], "__signature__")]
    yield f"__all__ = {names!r}\n"
    yield from (_function(table[name], name, package) for name in names)


def _methods(package: str) -> Iterator[str]:
    module, kind = PACKAGES[package]
    cls = getattr(importlib.import_module(f"mxfront.{package}.{module}"), kind)
    table = {name: op for op in OPERATORS.values() for name in op.traits.get("methods", ())}
    yield "class Methods:"
    for name in sorted(table):
        if hasattr(getattr(cls, name), "__signature__"):
            yield indent(_function(table[name], name, package, method=True), "    ")


def stubs() -> dict[Path, str]:
    """Return the text that each stub should have, by its path in a checkout or a wheel."""
    found = {}
    for package, (module, kind) in PACKAGES.items():
        header = _HEADER.format(package=package, module=module, kind=kind)
        parts = {name.lstrip("_"): _functions(package, name, p) for name, p in NAMESPACES.items()}
        for name, part in (parts | {"methods": _methods(package)}).items():
            found[Path("mxfront", package, "_stubs", f"{name}.pyi")] = "\n".join([header, *part])
    return found


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT
    for path, text in stubs().items():
        (folder / path).write_text(text, encoding="utf-8")
