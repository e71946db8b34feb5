"""Writing whole functions: their steps in order, their calls, and the way in from Python."""

import ast
import copy
import pickle
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mxfront._compiling.kinds import OBJECT
from mxfront._compiling.translation import loops, operations
from mxfront._compiling.translation.flows import callee_of
from mxfront._compiling.translation.liveness import assigned, nodes
from mxfront._compiling.translation.scope import is_temporary
from mxfront._compiling.translation.steps import Steps
from mxfront._compiling.translation.values import Value, global_value
from mxfront._compiling.translation.writer import Writer

Lines = list[tuple[int, str]]
_MOST_INLINED = 80  # Steps.


class Translator:
    """Writes the functions of a module, each of which may call the others."""

    def __init__(self, writers: Mapping[str, Writer]) -> None:
        self._functions = {name: w.steps for name, w in writers.items()}
        self._writers = {w.steps: w for w in writers.values()}
        self._symbols = {
            steps: f"f{number}_{steps.function.definition.name}"
            for number, steps in enumerate(self._writers)
        }

    def function(self, w: Writer) -> Lines:
        """Return a function's C function. Its result's tag and slots go to a `Result`."""
        w.start()
        for argument in w.arguments:
            w.variables[argument.name].keeps_objects = True
            w.copy(w.variables[argument.name], argument, [], w.leave)
        with w.block("while True"):  # Leaving is a `break`.
            self._block(w, w.steps.body)
        w.step = w.steps.function.definition
        w.write("variables = {}" * bool(w.sites) or "pass")
        for name, (rest, is_there) in w.rests.items():
            with w.block(f"if {is_there}"):
                w.write(f"variables[{name!a}] = {rest}")
        for name, kept in w.kept.items():
            with w.block(f"if {kept.tag}"):
                w.write(f"variables[{name!a}] = {kept.boxed()}")
        if w.sites:
            resume = w.names.made(f"support['resumer'](namespace, {_definition(w)!r})")
            w.write("result.r_tag = LEFT", f"hand(result, {resume}(site - 1, variables))")
        parameters = [f"{c_type} {name}" for x in w.arguments for c_type, name in _parts(x)]
        called = w.flows.reached(w.steps)
        size = sum(len(each.following) for each in (w.steps, *called))
        is_small = size <= _MOST_INLINED and not any(
            x in w.flows.reached(x) for x in (w.steps, *called)
        )
        header = f"cdef {'inline ' * is_small}int {self._symbols[w.steps]}"
        return _finished(w, f"{header}({', '.join(['Result* result', *parameters])}) except -1:")

    def entry(self, w: Writer, name: str) -> Lines:
        """Return the function that Python calls. It gives UNSEEN if the twin must run."""
        w.start()
        conditions = ["is_ready", "depth < DEEPEST", "is_lenient()"]
        for each in self._reached(w.steps):
            conditions += _unchanged(each, sorted({*each.steps.assumed, *each.constants}))
        with w.block(f"if not ({' and '.join(dict.fromkeys(conditions))})"):
            w.write("return UNSEEN")
        given = [Value(w.names, f"given{position}") for position in range(len(w.arguments))]
        arguments = self._arguments(w, w)
        for target, source in zip(arguments, given, strict=True):
            source.kinds = {OBJECT}
            w.copy(target, source, w.expected(target.name), lambda: w.write("return UNSEEN"))
        result = self._invoke(w, w, arguments, is_nested=True)
        w.write(f"return {result.object} if {result.tag} == LEFT else {result.boxed()}")
        return _finished(w, f"def {name}({', '.join(x.object for x in given)}):", is_entry=True)

    def _reached(self, steps: Steps) -> list[Writer]:
        return [self._writers[x] for x in (steps, *self._writers[steps].flows.reached(steps))]

    def _relied_on(self, w: Writer, step: ast.stmt) -> Iterator[str]:
        """Yield tests that the module's constants and functions which a step uses still stand.

        A loop or a function in which no Python runs is tested once, before it.
        """
        if hasattr(step, "body") and (step in w.open or not isinstance(step, ast.For | ast.While)):
            return
        for node in nodes(step):
            if call := callee_of(node, self._functions):
                is_closed = None not in self._writers[call[0]].open
                for each in self._reached(call[0]) if is_closed else ():
                    yield from _unchanged(each, sorted(_own(each)))
            if isinstance(node, ast.Name) and node.id in _own(w):
                yield from _unchanged(w, [node.id])

    def _block(self, w: Writer, block: Sequence[ast.stmt]) -> None:
        for step in block:
            if any(step in loop.hoisted for loop in w.loops):
                continue
            w.step = step
            head = getattr(step, "test", None) or getattr(step, "iter", step)
            names = () if isinstance(step, ast.Try | ast.With) else sorted(w.live.read(head))
            for value in (w.variables[name] for name in names):
                if value.may_be_unbound:
                    with w.block(f"if rarely(not {value.tag})"):
                        w.write(f"unbound({w.steps.keys.get(value.name, '')!a})")
            if w.may_leave and w.loops[-1].step in w.open:
                w.guard([f"not {test}" for test in self._relied_on(w, step)])
            if _may_ask_objects(w, step):
                w.runs_python()
            self._step(w, step)
            if isinstance(step, ast.Assign | ast.AugAssign):
                _release(w, {*names, *assigned(step)} - w.live.after[step])
            elif isinstance(step, ast.For):  # That closes a generator which the loop broke off.
                _release(w, {*names} - w.live.after[step])

    def _step(self, w: Writer, step: ast.stmt) -> None:
        match step:
            case ast.Assign([ast.Name(name)], value) if name in w.variables:
                call = callee_of(value, self._functions) if w.may_leave else None
                if call and not hasattr(value, "meaning"):
                    self._method(w, w.variables[name], value, *call)
                elif call:
                    self._call(w, w.variables[name], self._writers[call[0]], call[1])
                elif isinstance(value, ast.Attribute):
                    self._attribute(w, step, w.variables[name], value)
                else:
                    operations.assign(w, w.variables[name], value)
            case ast.Assign([place], value):
                operations.store(w, place, value)
            case ast.AugAssign():
                operations.update(w, step)
            case ast.If(test, [ast.Assign([best], other)]) if _is_choice(w, step, best, other):
                w.pick(w.value(best), operations.truth(w.value(test)), w.value(other))
            case ast.If(test, body, orelse):
                with w.block(f"if {operations.truth(w.value(test))}"):
                    self._block(w, body)
                with w.block("else" * bool(orelse)):
                    self._block(w, orelse)
            case ast.For() | ast.While():
                loops.write_loop(w, step, lambda block: self._block(w, block))
            case ast.Return(value):
                source = w.value(value)
                w.result.object = source.object  # It is the C function's own result.
                w.copy(w.result, source, [], w.leave)
                if w.result.has_object:
                    w.write(f"hand(result, {source.object if source.has_object else None})")
                w.write("return 0")
            case ast.Try() | ast.With():
                may_leave, w.may_leave = w.may_leave, False
                self._protected(w, step)
                w.may_leave = may_leave
            case ast.Delete([ast.Attribute(owner, name)]):
                w.write(f"delattr({operations.on_objects(w, owner)}, {name!a})")
            case ast.Raise() | ast.Delete():
                w.write(operations.on_objects(w, step))
            case _:
                w.write(ast.unparse(step))

    def _method(self, w: Writer, target: Value, call: Any, callee: Steps, atoms: Any) -> None:
        method = w.names.made(f"support['meaning'](namespace, {f'.{callee.function.name}'!a})")
        owner = w.value(call.func.value)
        if owner.kinds == {OBJECT}:
            with w.block(f"if mx_is_method({owner.object}, {call.func.attr!a}, {method})"):
                self._call(w, target, self._writers[callee], atoms)
        with w.block("else" * (owner.kinds == {OBJECT})):
            operations.assign(w, target, call)

    def _attribute(self, w: Writer, step: ast.stmt, target: Value, node: ast.Attribute) -> None:
        """Read an attribute. That does not keep a loop from reading it once instead."""
        were_open = set(w.open)
        operations.assign(w, target, node)
        spared = (
            x.step for x in w.loops[1:] if w.may_leave and loops.hoistable(w, step, x.assigned)
        )
        w.open -= {*spared} - were_open

    def _protected(self, w: Writer, step: Any) -> None:
        def clause(header: str, block: list[ast.stmt], name: str | None = None) -> None:
            caught = w.new("object", "caught") if name else ""
            with w.block(header + f" as {caught}" * bool(name)):
                if name:
                    w.set_object(w.variables[name], caught)
                self._block(w, block)

        w.runs_python()
        if isinstance(step, ast.With):
            (item,) = step.items
            manager = operations.on_objects(w, item.context_expr)
            clause(f"with {manager}", step.body, item.optional_vars.id)  # type: ignore[union-attr]
            return
        clause("try", step.body)
        for each in step.handlers:
            kind = operations.on_objects(w, each.type) if each.type else "BaseException"
            clause(f"except {kind}", each.body, each.name)
        for header, block in (("else", step.orelse), ("finally", step.finalbody)):
            if block:
                clause(header, block)

    def _arguments(self, w: Writer, callee: Writer) -> list[Value]:
        """Return variables of the caller's, with the kinds of a function's parameters."""
        arguments = []
        for parameter in callee.arguments:
            argument = Value(w.names, w.new("", "a"), parameter.name)
            argument.kinds, argument.may_be_boxed = parameter.kinds, parameter.may_be_boxed
            argument.keeps_objects = w.flows.is_used("object", (callee.steps, parameter.name))
            w.extra.append(argument)
            arguments.append(argument)
        return arguments

    def _invoke(self, w: Writer, callee: Writer, arguments: list[Value], is_nested: bool) -> Value:
        for parameter, argument in zip(callee.arguments, arguments, strict=True):
            parameter.may_be_boxed |= argument.may_be_boxed
        result = copy.copy(callee.result)
        result.prefix, result.object = f"{w.new('Result', 'out')}.r", w.new("object", "given")
        given = [f"&{result.prefix[:-2]}", *(name for x in arguments for _, name in _parts(x))]
        call = f"{self._symbols[callee.steps]}({', '.join(given)})"
        if is_nested:
            w.write("descend()", "try:", f"    {call}", "finally:", "    ascend()")
        else:
            w.write(call)
        with w.block("" if result.has_object else f"if rarely({result.tag} == LEFT)"):
            w.write(f"{result.object} = taken({given[0]})")
        return result

    def _call(self, w: Writer, target: Value, callee: Writer, atoms: Sequence[Any]) -> None:
        is_nested = w.steps in (callee.steps, *w.flows.reached(callee.steps))
        w.guard(["depth >= DEEPEST"] * is_nested)
        arguments = self._arguments(w, callee)
        for argument, atom in zip(arguments, atoms, strict=True):
            source = w.value(atom)
            if (source.has_object or source.may_be_boxed) and not callee.expected(
                argument.name, source
            ):
                argument.object = source.object  # The call only borrows it.
            operations.copy_to(w, argument, source, callee)
        if is_nested or None in callee.long or callee.steps.has_loop:
            w.long |= {loop.step for loop in w.loops}
            w.write("turns += 1024")
        if None in callee.open:
            w.runs_python()
        result = self._invoke(w, callee, arguments, is_nested)

        def leave() -> None:
            w.write(f"{target.object} = {result.object}")
            w.leave(target)

        with w.block(f"if rarely({result.tag} == LEFT)"):
            leave()
        w.copy(target, result, w.expected(target.name, result), leave)


def _own(w: Writer) -> set[str]:
    """Return the module's own constants and functions that a function counts on."""
    functions = {path for path, meaning in w.steps.assumed.items() if meaning.startswith(".")}
    return functions | w.constants.keys()


def _unchanged(w: Writer, paths: Iterable[str]) -> Iterator[str]:
    """Yield tests that some global names mean what a function takes them to."""
    for path in paths:
        root, *attributes = path.split(".")
        found = global_value(root)
        for attribute in attributes:
            found = f"getattr({found}, {attribute!a}, UNSEEN)"
        if path in w.constants:
            yield f"is_same({found}, {w.names.constant(w.constants[path])})"
        else:
            made = w.names.made(f"support['meaning'](namespace, {w.steps.assumed[path]!a})")
            yield f"({found} is {made})"


def _is_choice(w: Writer, step: ast.stmt, *atoms: Any) -> bool:
    """Say whether a branch is that of `min` or `max` among numbers. It is hard to predict."""
    kinds = (
        [kind for atom in atoms for kind in w.value(atom).kinds] if step in w.steps.choices else []
    )
    return bool(kinds) and all(kind.is_number and not kind.is_mutable for kind in kinds)


def _may_ask_objects(w: Writer, step: ast.stmt) -> bool:
    """Say whether a test of truth or a `len` may call a method."""
    match step:
        case ast.If(atom) | ast.Assign(_, ast.UnaryOp(ast.Not(), atom) | ast.Call(_, [atom])):
            return isinstance(atom, ast.Name) and OBJECT in w.value(atom).kinds
    return False


def _release(w: Writer, dead: set[str]) -> None:
    """Free intermediate results as soon as they have been used, as Python does."""
    for value in (w.variables[name] for name in sorted(dead) if is_temporary(name)):
        if OBJECT in value.kinds and value.object == f"{value.prefix}_object":
            w.write(f"{value.object} = None" if value.may_lack_object else f"del {value.object}")


def _parts(value: Value) -> list[tuple[str, str]]:
    return [*value.parts(), *[("object", value.object)] * (value.has_object or value.may_be_boxed)]


def _definition(w: Writer) -> bytes:
    """Return what `support.resumer` needs of a function."""
    steps: Steps = w.steps
    definition: Any = copy.copy(steps.function.definition)
    definition.decorator_list, definition.returns, definition.args = [], None, None
    definition.body = [ast.Global(sorted(steps.globals))] * bool(steps.globals)
    # It is never reached, but makes a variable local even if nothing that is left assigns to it.
    local = ast.Assign(
        [ast.Name(x, ast.Store()) for x in [*sorted(steps.locals), "0"]], ast.Constant(0)
    )
    definition.steps = [*steps.body, local]
    return pickle.dumps((definition, list(w.sites)))


def _finished(w: Writer, header: str, is_entry: bool = False) -> Lines:
    """Put a function's header and declarations before its lines."""
    values = [*w.extra, *(() if is_entry else (*w.variables.values(), *w.kept.values()))]
    types = {name: c_type for value in values for c_type, name in value.parts()}
    types |= {value.object: "object" for value in values} | w.scratch
    types |= {"site": "int", "picked": "bint", "turns": "uint64_t", "probe": "View"}
    # What is never read before it is written starts unset, which costs nothing.
    own = [value for value in values if value not in w.kept.values()]
    starts = {name: " = 0" for name in types if types[name] not in ("View", "object", "Result")}
    starts |= {name: " = mx_pair(0, 0)" for name in types if types[name] == "Complex"}
    starts |= {value.object: " = None" for value in own if value.may_lack_object}
    starts |= {x.slot("view"): " = mx_no_view()" for x in own if len(x.kinds) > 1}
    used = set(re.findall(r"\w+", " ".join(line for _, line in w.lines)))
    used -= set(re.findall(r"\w+", header))
    lines = [f"    cdef {types[x]} {x}{starts.get(x, '')}" for x in types if types[x] and x in used]
    line = w.steps.function.definition.lineno
    return [*((line, each) for each in (header, *lines)), *w.lines, (line, "")]
