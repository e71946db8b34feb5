"""The file beside a module that lists its hot functions, and the types that each of them sees."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

from mxfront._compiling import kinds
from mxfront._compiling.errors import BuildError
from mxfront._compiling.kinds import Kind

Types = dict[str, dict[str, frozenset[Kind]]]  # By function, and by variable or expression.

_HEADING = """\
# The functions of {source} to compile, and the types of their variables and expressions.
# Other types still work, as Python. After an edit, run: mxfront compile {source}
"""


def path_of(source: Path) -> Path:
    """Return where the file of a module's types is."""
    return source.with_suffix(".types.toml")


def read(path: Path) -> Types:
    """Return what a file of types says."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
        return {function: _entries(function, table) for function, table in tables.items()}
    except (ValueError, RecursionError) as error:
        raise BuildError(f"{path}: {error}") from None


def _entries(function: str, table: object) -> dict[str, frozenset[Kind]]:
    if not (isinstance(table, dict) and all(isinstance(each, str) for each in table.values())):
        raise ValueError(
            f'expected lines such as x = "int" under [{function}]; put a name with a dot in quotes'
        )
    return {
        key: frozenset(kinds.named(name.strip()) for name in text.split("|"))
        for key, text in table.items()
    }


def text(source: Path, types: Mapping[str, Mapping[str, frozenset[Kind]]]) -> str:
    """Return the content of a module's file of types."""
    lines = [_HEADING.format(source=_quoted(source.name)[1:-1])]
    for function, table in types.items():
        lines.append(f"[{_key(function)}]")
        lines += (f'{_key(x)} = "{" | ".join(sorted(map(str, table[x])))}"' for x in table)
        lines.append("")
    return "\n".join(lines)


def _key(name: str) -> str:
    return name if name.isidentifier() and name.isascii() else _quoted(name)


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)  # JSON's strings are TOML's too.


def merged(first: Types, second: Types) -> Types:
    """Return all the functions, keys and kinds of two sets of types."""
    result = {function: dict(table) for function, table in first.items()}
    for function, table in second.items():
        known = result.setdefault(function, {})
        known |= {key: some | known.get(key, frozenset()) for key, some in table.items()}
    return result
