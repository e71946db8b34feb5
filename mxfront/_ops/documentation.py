"""An operator's function as users see it: its signature and its docstring."""

from collections.abc import Sequence
from inspect import Parameter, Signature, cleandoc

from mxfront._ops.registry import REQUIRED, Operator


def signature_of(op: Operator, extras: Sequence[str]) -> Signature:
    """Return the parameters in the order in which `namespaces.arrange` takes them.

    They all have defaults where an input may be left out, so a required attribute shows None.
    """
    parameters = [Parameter(n, Parameter.POSITIONAL_OR_KEYWORD, default=None) for n in op.inputs]
    if op.variadic:
        parameters.append(Parameter(op.variadic, Parameter.VAR_POSITIONAL))
    kind = Parameter.KEYWORD_ONLY if op.variadic else Parameter.POSITIONAL_OR_KEYWORD
    for name, attribute in op.attributes.items():
        default = None if attribute.default is REQUIRED else attribute.default
        parameters.append(Parameter(name, kind, default=default))
    parameters += [
        Parameter(name, kind, default=None) for name in extras if name not in op.attributes
    ]
    return Signature([*parameters, Parameter("kwargs", Parameter.VAR_KEYWORD)])


def docstring_of(op: Operator) -> str:
    """Return the operator's description, followed by a line for each attribute."""
    lines = [
        f"- `{name}`: {attribute.expected}{', required' * (attribute.default is REQUIRED)}"
        for name, attribute in op.attributes.items()
        if not attribute.ignored and name != "num_args"
    ]
    if ignored := [name for name, attribute in op.attributes.items() if attribute.ignored]:
        lines.append(f"- Ignored, since they only tune MXNet's engine: {', '.join(ignored)}")
    return "\n".join([cleandoc(op.doc), *(["", "Attributes:", *lines] if lines else [])])
