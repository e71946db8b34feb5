"""What a program declares, how it is loaded under another library, and how it is checked."""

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

# The error allowed, as a share of an array's greatest magnitude. Integers must be equal.
TOLERANCES = {"float64": 1e-9, "complex128": 1e-9, "float32": 1e-4}


class Program(NamedTuple):
    """A kernel and the maker of its arguments, with a size to time and a size to test."""

    kernel: Callable[..., Any]
    maker: Callable[[Generator, int], tuple[Any, ...]]
    style: Literal["elements", "slices", "arrays"]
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


def check(found: list[Array], expected: list[Array], *, dtypes: bool = True) -> None:
    """Raise AssertionError unless the arrays have the shapes, values and `dtypes` expected."""
    assert len(found) == len(expected), f"{len(found)} arrays in place of {len(expected)}"
    for place, (ours, right) in enumerate(zip(found, expected, strict=True)):
        assert ours.shape == right.shape, f"array {place} has shape {ours.shape}, not {right.shape}"
        assert ours.dtype == right.dtype or not dtypes, f"array {place} is {ours.dtype}"
        if not np.array_equal(ours, right):
            error = np.abs(ours - right).max() / np.abs(right).max()
            allowed = TOLERANCES.get(right.dtype.name, 0)
            assert allowed > 0, f"array {place} differs"
            assert error <= allowed, f"array {place} is off by {error:.1e} of its greatest value"
