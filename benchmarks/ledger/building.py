"""What a module costs in lines and build time; and trial builds of Python files."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.contenders import ROOT
from benchmarks.ledger.entries import COMPILED

_NATIVE = COMPILED / "native"
_INCLUDE = re.compile(r'(?:include|extern from) "(.+?)"|from (?:mxfront\._cy)?\.(\w+) cimport')


class Cost(NamedTuple):
    """Lines that are not blank, and the seconds from source to shared library."""

    lines: int
    twin_lines: int
    build_seconds: float


def cost(module: str) -> Cost:
    """Count a module's lines, and build it alone in a copy of the tree."""
    with TemporaryDirectory() as folder:
        # With no other source of an extension there, setup.py builds just this one.
        others = shutil.ignore_patterns("*.pyx", "*.so")
        shutil.copytree(ROOT / "mxfront", Path(folder, "mxfront"), ignore=others)
        shutil.copy(COMPILED / f"{module}.pyx", Path(folder, "mxfront", "_cy"))
        Path(folder, "mxfront", "_profiling", "_sampler.c").write_text("")
        for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, folder)
        start = time.perf_counter()
        _python(folder, "setup.py", "build_ext")
        seconds = time.perf_counter() - start
    twin = ROOT / "mxfront" / "_py" / f"{module}.py"
    return Cost(sum(map(_lines, sources(module))), _lines(twin), seconds)


def compile_copy(file: str, folder: str) -> None:
    """Copy the built package into `folder`, and there compile one Python file as it stands."""
    shutil.copytree(ROOT / "mxfront", Path(folder, "mxfront"))
    _python(folder, "-m", "Cython.Build.Cythonize", "-3", "-i", "-Xannotation_typing=False", file)


def _python(folder: str, *arguments: str) -> None:
    environment = os.environ | {"MXFRONT_BUILD": "release", "MXFRONT_REQUIRE_CYTHON": "1"}
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)


def sources(module: str) -> set[Path]:
    """A module's own files and all that they include, but not another module's declarations."""
    found: set[Path] = set()
    waiting = [COMPILED / f"{module}.pyx", COMPILED / f"{module}.pxd"]
    while waiting:
        if (file := waiting.pop()).exists() and file not in found:
            found.add(file)
            for included, imported in _INCLUDE.findall(file.read_text()):
                if (_NATIVE / "include" / included).is_file():
                    found.update(_NATIVE.rglob("*.[ch]"))  # It is linked as a whole.
                elif not (COMPILED / f"{imported}.pyx").exists():
                    waiting.append(COMPILED / (included or f"{imported}.pxd"))
    return found


def _lines(file: Path) -> int:
    return sum(bool(line.strip()) for line in file.read_text().splitlines())
