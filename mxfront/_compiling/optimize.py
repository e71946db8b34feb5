"""The whole loop on a user's program: profile, watch, compile, compare, and keep what pays."""

import shutil
import subprocess
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, mkdtemp
from typing import NamedTuple

from mxfront._compiling import build, types_file, watch
from mxfront._compiling.choosing import Module, chosen
from mxfront._compiling.translation.module import translated
from mxfront._compiling.types_file import Types
from mxfront._formats.files import replacing
from mxfront._profiling._findings import Findings
from mxfront._profiling._profiler import profile
from mxfront._profiling._rounds import Comparison, Contrast, Gain, OnProgress, Setup, alternate
from mxfront._profiling._runs import RunFailed, observe, time_target
from mxfront._profiling._target import Target

Stage = Callable[[str], AbstractContextManager[OnProgress]]
"""Shows that a stage, with some title, is going on."""

_PYTHON = Setup("plain Python", {"MXFRONT_TWINS": "all"})
_COMPILED = Setup("the compiled modules", {"MXFRONT_TWINS": ""})
_TOGETHER = ""
_BUDGET_SECONDS = 25
_WIDEST_INTERVAL = 2  # Its high end over its low end, for comparing to stop early.
_WIDEST_LINE = 80


class Ledger(NamedTuple):
    """What `optimize` found and did."""

    findings: Findings
    modules: list[Module]
    gain: Gain | None  # That of all the modules which were kept.
    same_output: bool


def optimize(target: Target, stdin: bytes, stage: Stage) -> Ledger:
    """Compile those of a program's modules that then print the same, and sooner.

    The files of the others are left as they were, as are all after an error.
    """
    build.check_tools()
    with stage(f"Profiling {target}"), TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        findings = profile(
            target, environment=_PYTHON.environment, stdin=given, stdout=subprocess.DEVNULL
        )
    modules = chosen(target, findings)
    tried = [module for module in modules if module.reason is None]
    if not tried:
        return Ledger(findings, modules, None, True)
    for module in tried:
        build.check_source(module.source)

    with TemporaryDirectory() as folder, ExitStack() as on_error:
        with stage("Watching the types of the hot functions"):
            seen = _watched(target, stdin, tried, Path(folder, "seen"))
        undo = {}
        for module in tried:
            undo[module.source] = on_error.enter_context(_restoring(module.source, folder))
            with stage(f"Compiling {module.name}"):
                _compile(module, seen.get(str(module.source), {}))
        gain, same_output = None, True
        while tried:
            with stage(
                f"Comparing {', '.join(x.name for x in tried)} with plain Python"
            ) as advance:
                gain, is_same = _judge(target, stdin, tried, advance)
            same_output &= is_same
            if not (rejected := [module for module in tried if module.reason]):
                break
            for module in rejected:
                undo[module.source].close()
                tried.remove(module)
        on_error.pop_all()
    return Ledger(findings, modules, gain if tried else None, same_output)


def _watched(target: Target, stdin: bytes, modules: list[Module], report: Path) -> dict[str, Types]:
    report.touch()
    wanted = {str(module.source): module.wanted for module in modules}
    setup = Setup("its types being watched", _PYTHON.environment)
    observe(target, stdin, setup, watch.watching, wanted=wanted, report=str(report))
    return watch.seen(report)


def _restoring(source: Path, folder: str) -> ExitStack:
    """Return what puts a module's build and types back as they are now, once it is closed."""
    stack = ExitStack()
    for file in (build.build_of(source), types_file.path_of(source)):
        if file.exists():
            copy = Path(shutil.copy2(file, mkdtemp(dir=folder)))
            stack.callback(build.install, copy, file)
        else:
            stack.callback(file.unlink, missing_ok=True)
    return stack


def _compile(module: Module, seen: Types) -> None:
    """Add the types that were seen to a module's file, and build it."""
    path = types_file.path_of(module.source)
    listed = types_file.read(path) if path.exists() else {}
    hot = {function.name for function in module.profiled}
    watched = {name: seen.get(name, {}) for name in module.wanted if name in seen or name in hot}
    useful = translated(module.source, types_file.merged(listed, watched)).types
    if (types := types_file.merged(listed, useful)) != listed:  # Else it keeps its comments.
        with replacing(path) as stream:
            stream.write(types_file.text(module.source, types).encode())
    module.refused |= build.build(module.source)
    module.wanted = [name for name in types if name not in module.refused]


def _without(modules: Iterable[Module]) -> Setup:
    names = [module.name for module in modules]
    return Setup(f"{', '.join(names)} in Python", {"MXFRONT_TWINS": ",".join(names)})


def _judge(
    target: Target, stdin: bytes, modules: list[Module], advance: OnProgress
) -> tuple[Gain | None, bool]:
    """Give each module its gain, or a reason to drop it. Also say whether the output stayed."""
    plain = _without(modules)
    contrasts = {str(each.source): Contrast(_without([each]), _COMPILED) for each in modules}
    try:
        comparison = alternate(
            partial(time_target, target, stdin),
            contrasts | {_TOGETHER: Contrast(plain, _COMPILED)},
            first=plain,
            exact=True,
            budget=_BUDGET_SECONDS,
            decides=lambda ratio: ratio.decides and ratio.high < _WIDEST_INTERVAL * ratio.low,
            on_progress=advance,
        )
    except RunFailed as failure:
        if failure.setup == plain:
            raise
        last = failure.details.strip().rpartition("\n")[2] or str(failure)
        for module in modules:
            module.reason = f"the program failed with it compiled: {last:.200}"
        return None, False
    cleared = [each for each in modules if _without([each]) in comparison.mismatches]
    for module in modules:
        module.gain = comparison.gains[str(module.source)]
        if comparison.mismatches:
            # If the output differs without a module too, it may still do so because of that one.
            is_suspect = comparison.varies or module not in cleared or cleared == modules
            module.reason = _difference(comparison) if is_suspect else None
        elif module.gain.ratio.low <= 1:
            module.reason = "its gain is not measurable"
    return comparison.gains[_TOGETHER], not comparison.mismatches


def _difference(comparison: Comparison) -> str:
    line, expected, got = comparison.varies or next(iter(comparison.mismatches.values()))
    both = " and ".join(repr(text and text[:_WIDEST_LINE]) for text in (expected, got))
    if comparison.varies:
        return (
            f"the output cannot be checked, since line {line} varies even in Python ({both}): "
            "seed random numbers, and print times to the standard error"
        )
    return f"it changed line {line} of the output ({both})"
