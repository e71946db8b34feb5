"""An operator's function as users see it: its signature and its docstring."""

from collections.abc import Sequence
from functools import cache
from inspect import Parameter, Signature, cleandoc

from mxfront._ops.registry import REQUIRED, Operator

# `import mxfront` describes each method twice, for arrays and for symbols, and from few names.
_parameter = cache(Parameter)


def signature_of(op: Operator, extras: Sequence[str]) -> Signature:
    """Return the parameters in the order in which `namespaces.arrange` takes them.

    They all have defaults where an input may be left out, so a required attribute shows None.
    """
    parameters = [_parameter(n, Parameter.POSITIONAL_OR_KEYWORD, default=None) for n in op.inputs]
    if op.variadic:
        parameters.append(Parameter(op.variadic, Parameter.VAR_POSITIONAL))
    kind = Parameter.KEYWORD_ONLY if op.variadic else Parameter.POSITIONAL_OR_KEYWORD
    for name, attribute in op.shown.items():
        default = None if attribute.default is REQUIRED else attribute.default
        parameters.append(Parameter(name, kind, default=default))
    parameters += [
        _parameter(name, kind, default=None) for name in extras if name not in op.attributes
    ]
    return Signature([*parameters, _parameter("kwargs", Parameter.VAR_KEYWORD)])


@cache
def docstring_of(op: Operator) -> str:
    """Return the operator's description, followed by a line for each attribute."""
    lines = [
        f"- `{name}`: {attribute.expected}{', required' * (attribute.default is REQUIRED)}"
        for name, attribute in op.shown.items()
        if not attribute.ignored and name != "num_args"
    ]
    if ignored := [name for name, attribute in op.attributes.items() if attribute.ignored]:
        lines.append(f"- Ignored, since they only tune MXNet's engine: {', '.join(ignored)}")
    return "\n".join([cleandoc(op.doc), *(["", "Attributes:", *lines] if lines else [])])
