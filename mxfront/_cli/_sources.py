"""Finding a codebase's files, and parsing them: Python 3, Python 2 and notebooks."""

import ast
import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

LARGEST_FILE = 128 << 20
_SUFFIXES = (".py", ".pyw", ".ipynb")

# These turn IPython and Python 2 into something that parses, with the same names on the same
# lines. What it would compute does not matter, nor what they do within strings and comments.
_IPYTHON = {
    r"\A%%(?:bash|sh|html|HTML|javascript|latex|markdown|writefile)\b[\s\S]*": "",
    r"^( *)%%?(?:time|timeit|prun) +(?=\w)": r"\1",
    r"^( *)(?:%%?[a-z]|!(?!=)|\?).*": r"\1pass",
    r"^( *\w+ *=) *[%!]\w.*": r"\1 0",
    r"^( *[\w.]+)\?+$": r"\1",
}
_PYTHON_2 = {
    r"\b(?:print|exec)(?= +[^\s=.,()>]|[\"'])": "0,",
    r"^( *except\b[^#\n]*), *(\w+ *:)": r"\1 as \2",
    r"\braise(?= +[\w.]+ *,)": "0,",
    r"\blambda *\([\w, ()]*\)": "lambda",
    r"\b(0[xX][\da-fA-F]+|\d+)[lL]\b": r"\1",
    r"(?<![\w.])0+(?=\d)": "",
    r"\b[uU](?=[rR][\"'])": "",
    r"\basync\b(?! +(?:def|for|with)\b)": "async_",
    r"`([^`\n]*)`": r"(\1)",
    r"<>": "!=",
}


class Unreadable(Exception):
    """A file, or a cell of one, that is not Python as far as we can tell."""


def files_under(path: Path, on_error: Callable[[OSError], object]) -> Iterator[Path]:
    """Yield `path` itself, or the source files in it but for hidden folders and environments."""
    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path, onerror=on_error):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not os.path.exists(Path(folder, name, "pyvenv.cfg"))
        )
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(_SUFFIXES))


def pieces(file: Path) -> dict[str, str]:
    """Return the text of a file, or of each code cell of a notebook, by the name of its place."""
    if file.stat().st_size > LARGEST_FILE or not file.is_file():
        raise Unreadable(f"not a plain file of at most {LARGEST_FILE >> 20} MiB")
    # MXNet's names are ASCII, so they survive any encoding that Python accepts.
    text = file.read_text("utf-8-sig", errors="replace")
    if file.suffix != ".ipynb":
        return {str(file): text}
    try:
        return {
            f"{file}:cell {number}": "".join(cell["source"])
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "code"
        }
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Unreadable("not a notebook of format 4") from None


def parse(text: str, file: Path) -> ast.Module:
    """Return the tree of one of the pieces of `file`."""
    rewrites = _IPYTHON | _PYTHON_2 if file.suffix == ".ipynb" else _PYTHON_2
    if "\0" in text:
        raise Unreadable("it holds null bytes; if it is UTF-16, save it as UTF-8")
    with warnings.catch_warnings(action="ignore"):
        try:
            try:
                return ast.parse(text)
            except SyntaxError:
                return ast.parse(_rewritten(text, rewrites))
        except SyntaxError as error:
            raise Unreadable(f"line {error.lineno}: {error.msg}") from None
        except (RecursionError, MemoryError):
            raise Unreadable("it is nested too deeply") from None


def _rewritten(text: str, rewrites: dict[str, str]) -> str:
    text = text.expandtabs()
    for pattern, replacement in rewrites.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text
