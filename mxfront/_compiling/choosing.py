"""From a profile to the functions that are worth compiling, and why the others are not."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from mxfront._compiling import build, types_file
from mxfront._compiling.errors import BuildError
from mxfront._compiling.translation.module import simplified
from mxfront._compiling.translation.outline import Outline
from mxfront._profiling._findings import WORTHWHILE, Findings, Function
from mxfront._profiling._rounds import Gain
from mxfront._profiling._target import Target

_LEAST_SHARE = 0.005  # Of the run, in the interpreter.
_ELSEWHERE = {
    "kernel": "is bound by kernels, which are compiled already",
    "waiting": "mostly waits",
    "library": "spends its time in libraries, which compiling it would not change",
    "compiled": "is compiled already",
}


@dataclass
class Module:
    """One of the user's files that took time, and what has become of it."""

    source: Path
    profiled: list[Function]
    wanted: list[str] = field(default_factory=list)  # The functions to compile.
    refused: dict[str, str] = field(default_factory=dict)  # Others, with reasons that follow "it".
    share: float = 0.0  # What compiling the wanted functions could remove of the run.
    reason: str | None = None  # Why it is not compiled.
    gain: Gain | None = None

    @property
    def name(self) -> str:
        """The name under which it is imported."""
        return build.module_name(self.source)


def chosen(target: Target, findings: Findings) -> list[Module]:
    """Return the user's files, the hottest first. Those with no `reason` are to be compiled."""
    modules: dict[Path, Module] = {}
    for function in findings.functions:
        source = Path(os.path.realpath(function.file))
        modules.setdefault(source, Module(source, [])).profiled.append(function)
    for module in modules.values():
        _choose(module, _is_script(module, target), findings)
    return list(modules.values())


def _is_script(module: Module, target: Target) -> bool:
    if target.is_module:
        return module.name == target.name or module.source.stem == "__main__"
    return module.source.stem == "__main__" or module.source == Path(target.name).resolve()


def _choose(module: Module, is_script: bool, findings: Findings) -> None:
    hot = []
    for function in module.profiled:
        split = function.split
        part = max(_ELSEWHERE, key=lambda each: getattr(split, each))
        if split.interpreter >= max(_LEAST_SHARE, function.share * (1 - 1 / WORTHWHILE)):
            hot.append(function)
        elif getattr(split, part) > split.interpreter:
            module.refused[function.name] = _ELSEWHERE[part]
        else:
            module.refused[function.name] = "takes too little time"

    module.share = sum(each.split.interpreter for each in hot)
    if findings.bound(module.share) >= WORTHWHILE:
        if is_script:
            names = ", ".join(_called(each.name) for each in hot)
            module.reason = f"it is the script: move {names} to a module, and import that"
            return
        try:
            _plan(module, hot)
        except BuildError as error:
            module.reason = str(error)
            return
        module.share = sum(x.split.interpreter for x in hot if x.name not in module.refused)
    if (most := findings.bound(module.share)) < WORTHWHILE:
        module.reason = f"compiling it could gain {most:.2f}x at most"


def _called(name: str) -> str:
    return "its top-level loops, as a function," if name == "<module>" else name


def _plan(module: Module, hot: list[Function]) -> None:
    """Find which hot functions can be compiled, and add those of the module that they call."""
    source = module.source
    is_by_hand = build.build_of(source).exists() and not types_file.path_of(source).exists()
    if is_by_hand or source.suffix != ".py" or source.with_suffix(".pxd").exists():
        raise BuildError("it is written for Cython already, or compiled as it is")
    outline = Outline(source)
    todo = [each.name for each in hot]
    for name in todo:
        functions, refused = simplified(outline, [name])
        if name not in outline.functions:
            refused[name] = "runs on import: put its loops in a function"
        module.refused |= refused
        for steps in functions.values():
            module.wanted.append(name)
            module.refused.pop(name, None)
            called = (x[1:] for x in steps.assumed.values() if x.startswith("."))
            todo += (each for each in called if each not in todo)
