"""The user's source files: their lines, and the function that holds a line."""

import re
import tokenize
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

MODULE = "<module>"
_MAX_BYTES = 1 << 24
# On a statement's tokens, joined by spaces. Cython puts types before a name, perhaps in brackets.
_CLASS = re.compile(r"(?:cdef (?:\w+ )*)?class (\w+)")
_FUNCTION = re.compile(r"(?:async )?def (\w+)|cp?def (?!extern )[^=]*?(\w+)(?<!inline) \(.* :$")
_NO_CODE = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)


class Scope(NamedTuple):
    """A function, by its qualified name and first line, as its code object has them."""

    name: str
    line: int


@cache
def lines_of(file: str) -> list[str]:
    """Return a source's lines, or none if it cannot be read."""
    with suppress(OSError, SyntaxError, ValueError):
        if Path(file).is_file() and Path(file).stat().st_size <= _MAX_BYTES:
            with tokenize.open(file) as stream:
                return stream.readlines()
    return []


def function_at(file: str, line: int) -> Scope:
    """Return the innermost function, of Python or of Cython, that holds a line."""
    return _functions(file).get(line, Scope(MODULE, 1))


@cache
def _functions(file: str) -> dict[int, Scope]:
    """The function of each line. Tokens serve for both languages, where `ast` would not."""
    functions = {}
    blocks = [(-1, "", Scope(MODULE, 1))]  # Indentation, the prefix of names, and the function.
    statement: list[tokenize.TokenInfo] = []
    decorated = 0
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(iter(lines_of(file)).__next__):
            if token.type not in (*_NO_CODE, tokenize.NEWLINE):
                statement.append(token)
            if token.type != tokenize.NEWLINE or not statement:
                continue
            (first, indentation), text = statement[0].start, " ".join(x.string for x in statement)
            while blocks[-1][0] >= indentation:
                blocks.pop()
            _, prefix, function = blocks[-1]
            first, statement = decorated or first, []
            decorated = first if text.startswith("@") else 0
            if found := _CLASS.match(text):
                blocks.append((indentation, f"{prefix}{found[1]}.", function))
            elif found := _FUNCTION.match(text):
                function = Scope(prefix + (found[1] or found[2]), first)
                blocks.append((indentation, f"{function.name}.<locals>.", function))
            functions.update(dict.fromkeys(range(first, token.end[0] + 1), function))
    return functions
