"""Writing whole functions: their steps in order, their calls, and the way in from Python."""

import ast
import copy
import pickle
from collections.abc import Mapping, Sequence
from typing import Any

from mxfront._compiling.kinds import OBJECT
from mxfront._compiling.translation import loops, operations
from mxfront._compiling.translation.flows import callee_of
from mxfront._compiling.translation.liveness import assigned
from mxfront._compiling.translation.scope import is_temporary
from mxfront._compiling.translation.steps import Steps
from mxfront._compiling.translation.values import Value
from mxfront._compiling.translation.writer import Writer

Lines = list[tuple[int, str]]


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
            w.copy(w.variables[argument.name], argument, [], w.leave)
        with w.block("while True"):  # Leaving is a `break`.
            self._block(w, w.steps.body)
        w.step = w.steps.function.definition
        w.write("variables = {}" * bool(w.sites) or "pass")
        for name, rest in w.rests.items():
            with w.block(f"if {rest} is not None"):
                w.write(f"variables[{name!a}] = {rest}")
        for name, kept in w.kept.items():
            with w.block(f"if {kept.tag}"):
                w.write(f"variables[{name!a}] = {kept.boxed()}")
        if w.sites:
            resume = w.names.made(f"support['resumer'](namespace, {_definition(w)!r})")
            w.write("result.r_tag = LEFT", f"return {resume}(site - 1, variables)")
        parameters = [f"{c_type} {name}" for x in w.arguments for c_type, name in _parts(x)]
        header = f"cdef inline object {self._symbols[w.steps]}"
        return _finished(w, f"{header}({', '.join(['Result* result', *parameters])}):")

    def entry(self, w: Writer, name: str) -> Lines:
        """Return the function that Python calls. It gives UNSEEN if the twin must run."""
        w.start()
        reached = [self._writers[each] for each in (w.steps, *w.flows.reached(w.steps))]
        conditions = ["is_ready", "depth < DEEPEST", "is_lenient()"]
        for path, meaning in sorted({x for each in reached for x in each.steps.assumed.items()}):
            root, *attributes = path.split(".")
            found = f"find({root!a})"
            for attribute in attributes:
                found = f"getattr({found}, {attribute!a}, UNSEEN)"
            expected = w.names.made(f"support['meaning'](namespace, {meaning!a})")
            conditions.append(f"{found} is {expected}")
        for each in reached:
            for global_name, value in each.constants.items():
                conditions.append(f"is_same(find({global_name!a}), {w.names.constant(value)})")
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
            self._step(w, step)
            if isinstance(step, ast.Assign | ast.AugAssign):
                _release(w, {*names, *assigned(step)} - w.live.after[step])

    def _step(self, w: Writer, step: ast.stmt) -> None:
        match step:
            case ast.Assign([ast.Name(name)], value) if name in w.variables:
                call = callee_of(value, self._functions) if w.may_leave else None
                if call:
                    self._call(w, w.variables[name], self._writers[call[0]], call[1])
                elif isinstance(value, ast.Attribute):
                    self._attribute(w, step, w.variables[name], value)
                else:
                    operations.assign(w, w.variables[name], value)
            case ast.Assign([place], value):
                operations.store(w, place, value)
            case ast.AugAssign():
                operations.update(w, step)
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
                w.write(f"return {source.object if source.has_object else None}")
            case ast.Try() | ast.With():
                may_leave, w.may_leave = w.may_leave, False
                self._protected(w, step)
                w.may_leave = may_leave
            case ast.Raise() | ast.Delete():
                w.write(operations.on_objects(w, step))
            case _:
                w.write(ast.unparse(step))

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
            kind = w.value(each.type).boxed() if each.type else w.names.made("BaseException")
            clause(f"except {kind}", each.body, each.name)
        for header, block in (("else", step.orelse), ("finally", step.finalbody)):
            if block:
                clause(header, block)

    def _arguments(self, w: Writer, callee: Writer) -> list[Value]:
        """Return variables of the caller's, with the kinds of a function's parameters."""
        arguments = []
        for parameter in callee.arguments:
            argument = Value(w.names, w.new("", "a"), parameter.name)
            argument.kinds, argument.keeps_objects = parameter.kinds, False
            w.extra.append(argument)
            arguments.append(argument)
        return arguments

    def _invoke(self, w: Writer, callee: Writer, arguments: list[Value], is_nested: bool) -> Value:
        result = copy.copy(callee.result)
        result.prefix, result.object = f"{w.new('Result', 'out')}.r", w.new("object", "given")
        given = [f"&{result.prefix[:-2]}", *(name for x in arguments for _, name in _parts(x))]
        call = f"{result.object} = {self._symbols[callee.steps]}({', '.join(given)})"
        if is_nested:
            w.write("spend(16)", "descend(1)", "try:", f"    {call}", "finally:", "    descend(-1)")
        else:
            w.write(call)
        return result

    def _call(self, w: Writer, target: Value, callee: Writer, atoms: Sequence[Any]) -> None:
        is_nested = w.steps in (callee.steps, *w.flows.reached(callee.steps))
        w.guard(["depth >= DEEPEST"] * is_nested)
        arguments = self._arguments(w, callee)
        for argument, atom in zip(arguments, atoms, strict=True):
            operations.copy_to(w, argument, w.value(atom), callee)
        if None in callee.open:
            w.runs_python()
        result = self._invoke(w, callee, arguments, is_nested)

        def leave() -> None:
            w.write(f"{target.object} = {result.object}")
            w.leave(target)

        with w.block(f"if rarely({result.tag} == LEFT)"):
            leave()
        w.copy(target, result, w.expected(target.name, result), leave)


def _release(w: Writer, dead: set[str]) -> None:
    """Free intermediate results as soon as they have been used, as Python does."""
    for value in (w.variables[name] for name in sorted(dead) if is_temporary(name)):
        if OBJECT in value.kinds and value.object == f"{value.prefix}_object":
            w.write(f"{value.object} = None")


def _parts(value: Value) -> list[tuple[str, str]]:
    return [*value.parts(), *[("object", value.object)] * value.has_object]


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
    values = [*w.extra, *(() if is_entry else (*w.variables.values(), *w.kept.values()))]
    declared = {name: c_type for value in values for c_type, name in value.parts()}
    declared |= {name: c_type for name, c_type in w.scratch.items() if c_type}
    declared |= {"site": "int", "turns": "uint64_t", "probe": "View", "loan": "object"}
    text = "\n".join(line for _, line in w.lines)
    declared |= {
        x.object: "object" for x in values if x.object in text and not x.object.startswith("p_")
    }
    starts = {"View": " = NO_VIEW", "object": " = None", "Result": ""}
    lines = [
        header,
        *(f"    cdef {t} {name}{starts.get(t, ' = 0')}" for name, t in declared.items()),
    ]
    line = w.steps.function.definition.lineno
    return [*((line, each) for each in lines), *w.lines, (line, "")]
