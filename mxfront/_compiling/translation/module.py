"""A module as Cython that runs its source as Python, with the hot functions compiled."""

import ast
import marshal
from pathlib import Path
from typing import NamedTuple

from mxfront._compiling.errors import Unsupported
from mxfront._compiling.translation.flows import Flows
from mxfront._compiling.translation.function import Lines, Translator
from mxfront._compiling.translation.liveness import nodes
from mxfront._compiling.translation.outline import Outline
from mxfront._compiling.translation.steps import Steps
from mxfront._compiling.translation.values import Names
from mxfront._compiling.translation.writer import Writer
from mxfront._compiling.types_file import Types

_EMBEDDED = Path(__file__).parents[1] / "embedded"
_DIRECTIVES = "# cython: cdivision=True, infer_types=False, auto_pickle=False, autotestdict=False"
_FEWEST_STEPS = 8  # Of a function that gains more than a call from Python to C costs.


class Translation(NamedTuple):
    """A module's Cython, and what went into it."""

    text: str
    lines: list[int]  # For each line of the text, the source's, or 0.
    types: Types  # Those of the given types that made a difference.
    refused: dict[str, str]  # The functions that stay in Python, each with its reason.


def simplified(outline: Outline, wanted: list[str]) -> tuple[dict[str, Steps], dict[str, str]]:
    """Return the steps of some functions, and the reasons why the others have none."""
    functions, refused = {}, {}
    for name in wanted:
        try:
            if name not in outline.functions:
                raise Unsupported("is not in the module")
            functions[name] = Steps(outline, outline.functions[name])
        except Unsupported as reason:
            refused[name] = str(reason)
        except RecursionError:
            refused[name] = "is nested too deeply"
    return functions, refused


def translated(source: Path, types: Types) -> Translation:
    """Translate a module for some types."""
    outline, names = Outline(source), Names()
    functions, refused = simplified(outline, list(types))
    flows = Flows(functions)
    writers = {name: Writer(steps, types[name], names, flows) for name, steps in functions.items()}
    translator = Translator(writers)
    called = {callee for callees in flows.calls.values() for callee in callees}
    entries = {
        w: f"__mxfront_{number}__"
        for number, w in enumerate(writers.values())
        if w.steps not in called or _pays_to_enter(w.steps, flows)
    }
    states: list[object] = [None, ()]
    while states[-1] != states[-2]:
        lines = Lines()
        names.objects.clear()
        for w in writers.values():
            w.used_keys.clear()
        for w in writers.values():
            lines += translator.function(w)
        for w, name in entries.items():
            lines += translator.entry(w, name)
        states.append([w.state() for w in writers.values()])

    for w, name in entries.items():
        _enter_first(w.steps, name)
    code = marshal.dumps(compile(outline.tree, str(source), "exec", dont_inherit=True, optimize=0))
    support = (_EMBEDDED / "support.py").read_text("utf-8")
    first = [_DIRECTIVES, *(_EMBEDDED / "runtime.pxi").read_text("utf-8").splitlines()]
    first += [f"cdef object {name}" for name in names.objects.values()]
    final = [f"exec({support!a}, support)", "namespace['__mxfront_unseen__'] = UNSEEN"]
    final += ["if not mx_suits_processor():"]
    final += [f"    namespace.update(dict.fromkeys({[*entries.values()]}, lambda *_: UNSEEN))"]
    final += [f"support['start'](namespace, {code!r})"]
    final += [f"{name} = {expression}" for expression, name in names.objects.items()]
    if any("support['classes']" in expression for expression in names.objects):
        final.append("errors = support['error_state']()")
    numbered = [*((0, x) for x in first), *lines, *((0, x) for x in (*final, "is_ready = True"))]
    used = {
        name: {key: kinds for key, kinds in types[name].items() if key in w.used_keys}
        for name, w in writers.items()
    }
    text = "".join(f"{line}\n" for _, line in numbered)
    return Translation(text, [number for number, _ in numbered], used, refused)


def _pays_to_enter(steps: Steps, flows: Flows) -> bool:
    count = sum(isinstance(node, ast.stmt) for step in steps.body for node in nodes(step))
    return steps.has_loop or bool(flows.calls[steps]) or count >= _FEWEST_STEPS


def _enter_first(steps: Steps, entry: str) -> None:
    """Make a function try its build before its own statements, which are then its twin."""
    definition = steps.function.definition
    call = f"{entry}({', '.join(steps.parameters)})"
    (attempt,) = ast.parse(
        f"if (__result__ := {call}) is not __mxfront_unseen__: return __result__\n"
        "else: del __result__"
    ).body
    (attempt,) = steps.once_bound([attempt])
    for node in ast.walk(attempt):
        ast.copy_location(node, definition)
        node.end_lineno, node.end_col_offset = definition.lineno, definition.col_offset  # type: ignore[attr-defined]
    definition.body.insert(ast.get_docstring(definition) is not None, attempt)
