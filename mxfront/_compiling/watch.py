"""The hook that runs a program with its hot functions' steps, and notes the types that they see."""

import ast
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from mxfront._compiling import kinds
from mxfront._compiling.translation.module import simplified
from mxfront._compiling.translation.outline import Outline, in_scope
from mxfront._compiling.translation.steps import Steps
from mxfront._compiling.types_file import Types

# After so many values, a place reports only those of another class: unless the class leaves the
# kind open, as those of strings and arrays do.
_CLOSE_LOOKS = 1000


class _Watcher:
    """Loads some modules with a report after each step."""

    def __init__(self, wanted: Mapping[str, list[str]], report: int) -> None:
        self._wanted, self._report = wanted, report
        self._places: list[tuple[str, str, str, ast.Constant | None]] = []
        self._settled: list[type | None] = []
        self._looks: Counter[int] = Counter()
        self._known: set[tuple[int, kinds.Kind]] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin):
            return None
        folder, file = os.path.split(os.path.realpath(spec.origin))
        source = os.path.join(folder, f"{file.partition('.')[0]}.py")  # It may be compiled.
        if source not in self._wanted:
            return None
        watcher = self

        class Loader(SourceFileLoader):
            def get_code(self, _: str) -> CodeType:
                return watcher._code(source)

            def exec_module(self, module: Any) -> None:
                vars(module).update(__see__=watcher._see, __settled__=watcher._settled)
                vars(module).update(__type__=type)
                super().exec_module(module)

        spec.loader, spec.origin = Loader(name, source), source
        return spec

    def _code(self, source: str) -> CodeType:
        outline = Outline(Path(source))
        for steps in simplified(outline, self._wanted[source])[0].values():
            first = [self._look(source, steps, name) for name in steps.parameters]
            for node in list(in_scope([whole := ast.Module(steps.body, [])])):
                for block in (getattr(node, x, None) for x in ("body", "orelse", "finalbody")):
                    if isinstance(block, list):
                        block[:] = [x for step in block for x in self._watched(source, steps, step)]
            definition = steps.function.definition
            documented = definition.body[: ast.get_docstring(definition) is not None]
            declared = [ast.Global(sorted(steps.globals))] * bool(steps.globals)
            definition.body = [*documented, *declared, *steps.once_bound(first), *whole.body]
        return compile(ast.fix_missing_locations(outline.tree), source, "exec", dont_inherit=True)

    def _watched(self, source: str, steps: Steps, step: ast.stmt) -> Iterator[ast.stmt]:
        yield step
        match step:
            case ast.Assign([ast.Name(name)], value) | ast.AugAssign(ast.Name(name), value=value):
                is_load = isinstance(step, ast.Assign) and isinstance(value, ast.Name)
                is_global = is_load and ast.unparse(value) not in steps.locals
                constant = steps.outline.constants.get(ast.unparse(value)) if is_global else None
                if name in steps.keys:
                    yield self._look(source, steps, name, constant)

    def _look(self, source: str, steps: Steps, name: str, constant: Any = None) -> ast.stmt:
        place = len(self._places)
        self._places.append((source, steps.function.name, steps.keys[name], constant))
        self._settled.append(None)
        (look,) = ast.parse(f"if __type__(x) is not __settled__[{place}]: __see__({place}, x)").body
        for node in ast.walk(look):
            if isinstance(node, ast.Name) and node.id == "x":
                node.id = name
        return look

    def _see(self, place: int, value: Any) -> None:
        *where, constant = self._places[place]
        is_constant = constant and type(value) is type(constant.value) and value == constant.value
        kind = kinds.CONSTANT if is_constant else kinds.of(value)
        if (place, kind) not in self._known:
            self._known.add((place, kind))
            os.write(self._report, json.dumps([*where, str(kind)]).encode() + b"\n")
        self._looks[place] += 1
        is_open = kind == kinds.CHAR or (kind.rank > 0 and not kind.is_mutable)
        if self._looks[place] > _CLOSE_LOOKS * (100 if is_open else 1):
            self._settled[place] = type(value)


@contextmanager
def watching(wanted: Mapping[str, list[str]], report: str) -> Iterator[bool]:
    """Watch the named functions of some files. Forked processes add to the `report` too."""
    descriptor = os.open(report, os.O_WRONLY | os.O_APPEND)  # It stays open for later calls.
    sys.meta_path.insert(0, watcher := _Watcher(wanted, descriptor))
    yield True
    sys.meta_path.remove(watcher)


def seen(report: Path) -> dict[str, Types]:
    """Return the types that `watching` reported, by file."""
    found: dict[str, Types] = {}
    for file, function, key, name in map(json.loads, report.read_text().splitlines()):
        table = found.setdefault(file, {}).setdefault(function, {})
        table[key] = table.get(key, frozenset()) | {kinds.named(name)}
    return found
