"""What a program declares, and how it is loaded under another library."""

import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np

Array = np.ndarray
Generator = np.random.Generator
Style = Literal["elements", "slices", "arrays"]


class Program(NamedTuple):
    """A kernel and the maker of its arguments, with a size to time and a size to test."""

    kernel: Callable[..., Any]
    maker: Callable[[Generator, int], tuple[Any, ...]]
    style: Style
    size: int
    tiny: int

    @property
    def name(self) -> str:
        return self.kernel.__name__

    def inputs(self, size: int) -> tuple[Any, ...]:
        """New arguments, which are the same at every call."""
        return self.maker(self.maker.__globals__["np"].random.default_rng(0), size)

    def under(self, library: str) -> "Program":
        """The same program, from a source that imports `library` in NumPy's place."""
        module = load(self.kernel.__module__, library)
        return next(each for each in module.PROGRAMS if each.name == self.name)


@cache
def load(name: str, library: str) -> ModuleType:
    """A second copy of a module, with its import of NumPy changed and nothing else."""
    path = find_spec(name).origin
    before, after = Path(path).read_text().split("\nimport numpy as np\n")
    module = module_from_spec(spec_from_file_location(f"{name}[{library}]", path))
    sys.modules[module.__name__] = module
    exec(compile(f"{before}\nimport {library} as np\n{after}", path, "exec"), vars(module))
    return module


def converted(convert: Callable[[Array], Any], tree: Any) -> Any:
    """Nested lists, tuples and dicts, with `convert` applied to each NumPy array in them."""
    if isinstance(tree, dict):
        return {key: converted(convert, item) for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        return type(tree)(converted(convert, item) for item in tree)
    return convert(tree) if isinstance(tree, np.ndarray) else tree


def leaves(tree: Any) -> list[Array]:
    """The arrays and numbers in nested lists, tuples and dicts, as NumPy arrays."""
    if isinstance(tree, dict):
        tree = [tree[key] for key in sorted(tree)]
    if isinstance(tree, list | tuple):
        return [leaf for item in tree for leaf in leaves(item)]
    return [] if tree is None else [np.asarray(tree)]
