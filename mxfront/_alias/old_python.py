"""What Python's standard library has removed or begun to refuse since 3.7, MXNet's Python."""

import base64
import collections.abc
import configparser
import html
import inspect
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from mxfront._alias.restoring import Repair, put_back


class ArgSpec(NamedTuple):
    """What `inspect.getargspec` returns."""

    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def _open(open_: Callable[..., Any], file: Any, mode: str, *args: Any, **kwargs: Any) -> Any:
    return open_(file, mode.replace("U", "" if "r" in mode else "r"), *args, **kwargs)


def _sample(sample: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    def listed(value: Any) -> Any:
        return tuple(value) if isinstance(value, collections.abc.Set) else value

    return sample(*map(listed, args), **{name: listed(value) for name, value in kwargs.items()})


def _shuffle(_: object, x: Any, random: Callable[[], float]) -> None:
    for last in range(len(x) - 1, 0, -1):
        other = int(random() * (last + 1))
        x[last], x[other] = x[other], x[last]


def _with_whole_numbers(function: Callable[..., Any], *args: Any) -> Any:
    return function(*(int(x) if isinstance(x, float) and x.is_integer() else x for x in args))


def _loads(loads: Callable[..., Any], *args: Any, encoding: object, **kwargs: Any) -> Any:
    return loads(*args, **kwargs)


_ELEMENTS = "xml.etree.ElementTree"

NAMES: dict[str, Any] = {
    **{f"collections.{name}": getattr(collections.abc, name) for name in collections.abc.__all__},
    "array.array.fromstring": lambda self, data: self.frombytes(data),
    "array.array.tostring": lambda self: self.tobytes(),
    "base64.decodestring": base64.decodebytes,
    "base64.encodestring": base64.encodebytes,
    "configparser.SafeConfigParser": configparser.ConfigParser,
    "fractions.gcd": lambda a, b: math.gcd(a, b) * (-1 if (b or a) < 0 else 1),
    "html.parser.HTMLParser.unescape": lambda self, text: html.unescape(text),
    "inspect.ArgSpec": ArgSpec,
    "inspect.getargspec": lambda func: ArgSpec(*inspect.getfullargspec(func)[:4]),
    "threading.Thread.isAlive": lambda self: self.is_alive(),
    "time.clock": time.process_time,
    f"{_ELEMENTS}.Element.getchildren": lambda self: self[:],
    f"{_ELEMENTS}.Element.getiterator": lambda self, tag=None: list(self.iter(tag)),
    f"{_ELEMENTS}.ElementTree.getiterator": lambda self, tag=None: list(self.iter(tag)),
}

_SEEDS = "The only supported seed types"

REPAIRS = (
    Repair("builtins.open io.open", r"invalid mode: '[rbt]*U[rbt]*'", _open),
    Repair("json.loads", r"__init__\(\) got an unexpected keyword argument 'encoding'", _loads),
    Repair("random.sample random.Random.sample", "Population must be a sequence", _sample),
    Repair("random.seed", _SEEDS, lambda seed, a: seed(hash(a))),
    Repair("random.Random.seed", _SEEDS, lambda seed, self, a: seed(self, hash(a))),
    Repair("random.shuffle", r"shuffle\(\) (takes 2 positional|got .* 'random')", _shuffle),
    Repair(
        "math.factorial random.randint random.randrange",
        "object cannot be interpreted as an integer",
        _with_whole_numbers,
        is_telling=False,
    ),
)


def restore() -> None:
    """Change the standard library of this process."""
    put_back(NAMES, REPAIRS)
