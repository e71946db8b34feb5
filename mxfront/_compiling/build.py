"""Building a user's module beside its source, and removing that build."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mxfront._compiling import types_file
from mxfront._compiling.errors import BuildError
from mxfront._compiling.translation.module import translated
from mxfront._formats.files import replacing

_MARK = b"MXFRONT_TWINS"  # Every build of ours holds `embedded/loader.py`, and so this word.


class Order(NamedTuple):
    """What `worker.py` is told."""

    source: str
    name: str
    types: str
    annotate: bool
    translation: str | None  # The file to compile in place of the source.
    lines: list[int]  # For each of its lines, the source's.


def module_name(source: Path) -> str:
    """Return the name under which a file is imported, with its packages."""
    source = source.absolute()
    parts = [] if source.stem == "__init__" else [source.stem]
    for folder in source.parents:
        if not (folder / "__init__.py").is_file():
            break
        parts.insert(0, folder.name)
    return ".".join(parts)


def build_of(source: Path) -> Path:
    """Return the file that this Python imports in place of a source, once that is compiled."""
    return source.with_suffix(EXTENSION_SUFFIXES[0])


def page_of(source: Path) -> Path:
    """Return where Cython's annotated page of a source goes."""
    return source.with_suffix(".cython.html")


def check_tools() -> None:
    """Raise unless Cython and a C compiler are there."""
    if not (find_spec("Cython") and find_spec("setuptools")):
        raise BuildError("compiling needs Cython: install mxfront with the extra `cython`")
    command = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "")
    if command and not shutil.which(command[0]):
        raise BuildError(f"there is no C compiler {command[0]}: install it, or name another in CC")


def check_source(source: Path) -> None:
    """Raise unless a file can be compiled where it is."""
    if source.suffix not in (".py", ".pyx"):
        raise BuildError(f"{source} is not a .py or .pyx file")
    if not source.is_file():
        raise BuildError(f"{source}: No such file")
    if source.stem == "__main__" or not all(map(str.isidentifier, module_name(source).split("."))):
        raise BuildError(f"{source} cannot be imported under its name, so rename it")
    try:
        with TemporaryDirectory(dir=source.parent):
            pass
    except OSError as error:
        raise BuildError(f"cannot write to {source.absolute().parent}: {error.strerror}") from None


def build(source: Path, annotate: bool = False) -> dict[str, str]:
    """Compile a module, for the types in its file of types if it has one.

    Nothing in the source's folder changes unless that succeeds. The result has the functions of
    that file which stay in Python, each with its reason.
    """
    source = Path(os.path.abspath(source))
    types, name = types_file.path_of(source), module_name(source)
    with TemporaryDirectory() as folder:
        work = Path(folder)
        order = Order(str(source), name, str(types), annotate, None, [])
        refused: dict[str, str] = {}
        if source.suffix == ".py" and types.exists():
            translation = translated(source, types_file.read(types))
            refused = translation.refused
            file = work / f"{source.stem}.pyx"
            file.write_text(translation.text, "utf-8")
            order = order._replace(translation=str(file), lines=translation.lines)
        run = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("worker.py")],
            input=json.dumps(order._asdict()),
            cwd=work,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        if run.returncode:
            tool = "Cython refuses" if "CompileError" in run.stdout else "the C compiler fails on"
            said = run.stdout.partition("Traceback (most recent call last)")[0] or run.stdout
            raise BuildError(f"{tool} {source.name}", said)
        (built,) = (file for file in (work / "built").rglob("*") if file.is_file())
        if annotate:
            with replacing(page_of(source)) as stream:
                stream.write((work / "page.html").read_bytes())
        install(built, build_of(source))
    return refused


def install(file: Path, place: Path) -> None:
    """Put a copy of a file in another's place at a stroke. Running programs keep the old one."""
    with TemporaryDirectory(dir=place.parent) as folder:
        os.replace(shutil.copy2(file, folder), place)


def is_ours(build: Path) -> bool:
    """Say whether a file is a build that `build` made."""
    return build.is_file() and _MARK in build.read_bytes()


def clean(source: Path) -> list[Path]:
    """Remove what `build` made of a source, under any Python, and return those files."""
    siblings = source.parent.iterdir()
    files = [
        x for x in siblings if x.name.startswith(f"{source.stem}.") and x.suffix in (".so", ".pyd")
    ]
    files = [*filter(is_ours, files), *filter(Path.is_file, [page_of(source)])]
    for file in files:
        file.unlink()
    return files
