"""Read a codebase without running it, and list what mxfront lacks and what needs --old-numpy."""

import argparse
import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import mxfront
from mxfront import _alias
from mxfront._cli import _outdated, _sources
from mxfront._cli._terminal import CommandError, say
from mxfront._cli._uses import EITHER, Use, uses_in
from mxfront._ops.unsupported import is_refusing

_MISSING, _REFUSED = "Missing", "Present, but not supported"
_Lack = tuple[str, str]  # One of those, and a name as far as the first part that is lacking.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a folder, a script or a notebook"
    )
    parser.add_argument(
        f"--{_alias.OLD_NUMPY}", action="store_true", help="leave out what that flag restores"
    )


def run(options: argparse.Namespace) -> int:
    """Carry out the command. Its status is 1 if it lists anything."""
    unread: list[str] = []
    files: dict[Path, None] = {}
    for path in options.paths:
        path.stat()
        found = _sources.files_under(path, lambda e: unread.append(f"{e.filename}: {e.strerror}"))
        files.update(dict.fromkeys(found))
    if not files and not unread:
        raise CommandError("found no .py or .ipynb file")

    names: set[str] = set()
    lacks: dict[_Lack, list[Use]] = defaultdict(list)
    outdated: dict[str, list[Use]] = defaultdict(list)
    for file in files:
        trees = _read(file, unread.append)
        for use in uses_in(trees, _outdated.PACKAGES, _star):
            if use.is_mxnets:
                names.add(use.name)
                if lack := _lack(use.name):
                    lacks[lack].append(use)
            elif what := _outdated.outdated(use):
                outdated[what].append(use)
        for place, tree in trees.items():
            for what, line in _outdated.outdated_methods(tree):
                outdated[what].append(Use(what, place, line))
    if options.old_numpy:
        outdated.clear()

    for kind in (_MISSING, _REFUSED):
        _section(kind, _lines({name: at for (why, name), at in lacks.items() if why == kind}))
    _section(f"Needs --{_alias.OLD_NUMPY}", _lines(outdated))
    _section("Could not be read", unread)
    say(f"Files: {len(files)}. MXNet names used: {len(names)}. Lacking: {len(lacks) or 'none'}.")
    return int(bool(lacks or outdated or unread))


def _read(file: Path, complain: Callable[[str], object]) -> dict[str, ast.Module]:
    try:
        pieces = _sources.pieces(file)
    except (OSError, _sources.Unreadable) as error:
        complain(f"{file}: {error.strerror if isinstance(error, OSError) else error}")
        return {}
    trees = {}
    for place, text in pieces.items():
        try:
            trees[place] = _sources.parse(text, file)
        except _sources.Unreadable as error:
            complain(f"{place}: {error}")
    return trees


def _lines(uses_by_name: dict[str, list[Use]]) -> list[str]:
    return [
        f"{place}:{line}: {name}"
        for name, uses in sorted(uses_by_name.items())
        for place, line in sorted({(use.place, use.line) for use in uses})
    ]


def _section(title: str, lines: list[str]) -> None:
    if lines:
        say(f"{title}:")
        for line in lines:
            say(f"  {line}")
        say()


@cache
def _lack(name: str) -> _Lack | None:
    """Follow a dotted name through our modules and classes. Other values are not looked into."""
    parts = name.split(".")
    if parts[0] != EITHER:
        return _follow(mxfront, parts)
    return _follow(mxfront.symbol, parts) and _follow(mxfront.ndarray, parts)


def _follow(value: object, parts: list[str]) -> _Lack | None:
    for count, part in enumerate(parts[1:], 2):
        if not isinstance(value, ModuleType | type):
            break
        try:
            value = _member(value, part)
        except (AttributeError, ModuleNotFoundError):
            return _MISSING, ".".join(parts[:count])
        if is_refusing(value):
            return _REFUSED, ".".join(parts[:count])
    return None


def _member(owner: ModuleType | type, name: str) -> object:
    is_our_package = owner.__name__.startswith("mxfront") and hasattr(owner, "__path__")
    if is_our_package and not hasattr(owner, name):
        return import_module(f"{owner.__name__}.{name}")
    return getattr(owner, name)


def _star(name: str) -> Iterable[str]:
    if name == "mxnet":
        return _alias.star_names()
    if name.partition(".")[0] != "mxnet":
        return _outdated.star_names(name)
    try:
        module = import_module(_alias.our_name(name))
    except ModuleNotFoundError:
        return ()
    return getattr(module, "__all__", [each for each in dir(module) if not each.startswith("_")])
