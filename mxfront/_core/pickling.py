"""Keeps pickles apart from the layout of the private modules.

Today's pickles name public paths: see `publish`. Earlier ones also name private modules, and open
through the table `_MOVED`. Its old paths are history, so moving a file never changes them.

To rename an attribute that pickles hold, give its class a `__setstate__` that takes both names.
`tests/core/stored` fails until then.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any, Self

_ROOT = "mxfront"


def is_private(module: str) -> bool:
    """Say whether a module is one of mxfront's own that users do not import."""
    root, *parts = module.split(".")
    return root == _ROOT and any(part.startswith("_") for part in parts)


def publish(namespace: dict[str, Any], *helpers: Any) -> None:
    """Make a public module, given as its `globals()`, the home of what it takes from private ones.

    That is the classes and functions that it exports, and any `helpers` that their pickles hold.
    """
    exported = namespace.get("__all__") or [name for name in namespace if name[0] != "_"]
    namespace.update({each.__qualname__: each for each in helpers})
    for thing in (*map(namespace.get, exported), *helpers):
        if not isinstance(thing, type | FunctionType):
            continue
        if is_private(thing.__module__) and namespace.get(thing.__qualname__) is thing:
            thing.__module__ = namespace["__name__"]


class _Discarded:
    """Stands for a part of a compiled program. Its executor compiles another."""

    def __new__(cls, *arguments: object) -> Self:
        return super().__new__(cls)

    def __setstate__(self, state: object) -> None:
        pass

    def __getattr__(self, method: str) -> type:
        return _Discarded


class _Attributes:
    """Stands for an object that is now stored as a `SimpleNamespace`."""


class _Fields(tuple[object, ...]):
    """Stands for a named tuple that is now stored as a plain one."""

    def __new__(cls, *fields: object) -> Self:
        return super().__new__(cls, fields)


def by_last_field(make: Callable[[Any], Any]) -> type:
    """Stand for a named tuple that is now the object which `make` gives for its last field."""
    return type(make.__name__, (), {"__new__": lambda cls, *fields: make(fields[-1])})


def _error(*kinds: type[Exception] | str, text: str = "{}") -> Any:
    """Stand for a private class of errors, by its public bases. A string is a path."""

    def make(*arguments: object) -> Any:
        bases = tuple(_found(kind) if isinstance(kind, str) else kind for kind in kinds)
        return _found("base:_error_of")(bases, text.format(*arguments))

    return make


_OURS = "base:MXNetError"

# Where things are now, and where pickles up to commit 8a6470e have them. A path is a module below
# mxfront, which stands for all its names, or `module:name`.
_MOVED: dict[Any, str] = {
    "": "_accel _alias",
    "array_api": """array_api._creation array_api._dtypes array_api._elementwise
        array_api._manipulation array_api._searching array_api._statistics""",
    "array_api.linalg": "array_api._products",
    "array_api:__array_namespace_info__": "array_api._info:__array_namespace_info__",
    "array_api:asarray": "array_api._array:own",
    "gluon": """gluon._block gluon._hybrid gluon._parameter gluon._parameter_dict
        gluon._symbol_block""",
    "gluon.contrib.estimator": """gluon.contrib.estimator._events
        gluon.contrib.estimator._monitoring""",
    "gluon.contrib.rnn.conv_rnn_cell": "gluon.rnn._convolutions",
    "gluon.data.dataloader": "gluon.data._batches",
    "gluon.data.vision": "gluon.data.vision._standard",
    "gluon.nn.basic_layers": """gluon.nn._containers gluon.nn._dense gluon.nn._normalization
        gluon.nn._simple""",
    "gluon.nn.conv_layers": "gluon.nn._convolution gluon.nn._pooling gluon.nn._simple",
    "gluon.rnn": "gluon.rnn._base gluon.rnn._cells gluon.rnn._containers gluon.rnn._modifiers",
    "gluon.utils": "formats.downloads gluon._download gluon._hooks",
    "graph": """graph._builtin_passes graph._compiled graph._function graph._keys graph._nans
        graph._passes graph._recording graph._rewriting graph._view""",
    "image.detection": "image._box_augmenters image._box_iterator",
    "image.image": "image._augmenters image._geometry image._iterator",
    "io": "io._arrays io._boxes io._csv io._epochs io._mnist io._protocol io._records io._wrappers",
    "metric": "metric._base metric._means metric._pooled",
    "metric:np": "metric._base:from_numpy",
    "model": "module._feed_forward",
    "ndarray.contrib": "ndarray._control ndarray._functions ndarray._updates",
    "ndarray.ndarray": "ndarray._creation ndarray._dlpack ndarray._functions",
    "ndarray.utils": "ndarray._pictures",
    "numpy": """numpy._binary numpy._creation numpy._einsum numpy._elementwise numpy._indexing
        numpy._inspecting numpy._joining numpy._products numpy._rearranging numpy._reductions
        numpy._series numpy._shaping numpy._statistics""",
    "numpy.linalg": "numpy._decompositions numpy._norms",
    "numpy.random": "numpy._distributions",
    "numpy_extension": "numpy_extension._functions",
    "operator": "operator._custom operator._table",
    "optimizer": "optimizer._updater",
    "profiler": "profiler._control profiler._markers",
    "rnn.rnn_cell": """rnn._base rnn._cells rnn._containers rnn._convolutional rnn._fused
        rnn._modifiers""",
    "symbol.contrib": "symbol._control",
    "symbol.symbol": "symbol._functions",
    "test_utils": """test_utils._arrays test_utils._comparing test_utils._data test_utils._numpy
        test_utils._optimizers test_utils._sampling test_utils._surroundings test_utils._symbols""",
    "util": "_numpy_mode",
    _Attributes: "gluon._compiled:OpHook",
    _Discarded: """_opcodes:Opcode _py.array:Face _py.array:Node _py.vm:Segment
        ir.functions:Function ir.graph:Graph ir.graph:Numbering ops.operation:Operation
        ops.registry:find vm.compiler:Code vm.compiler:Instruction vm.compiler:_refuse
        vm.program:Program""",
    _Fields: "gluon._parameter:_Pending",
    _error(AssertionError, ValueError): "gluon._weights:MismatchError",
    _error(KeyError, _OURS, text="expected another dtype, got {}"): "_dtypes:UnsupportedDType",
    _error(_OURS, IndexError): "numpy._moving:OutOfRange",
    _error(_OURS, OSError): "formats.downloads:DownloadError formats.downloads:_RefusalError",
    _error(_OURS, "numpy.linalg:LinAlgError"): "numpy._matrices:MatrixError",
    _error(_OURS, ValueError, IndexError): "numpy._moving:_AxisError ops.plan:OutOfRangeError",
    _error(_OURS, ValueError, TypeError): "ops.plan:_BoolError",
    _error(_OURS, RecursionError): "vm.program:RunawayRecursion",
    _error(RuntimeError): "gluon._download:_RefusalError gluon._download:_TransferError",
    _error(_OURS, ValueError): """io._lists:ListError ndarray._array:_ShapeError
        numpy._function:ShapeError ops.plan:KernelError""",
}

_PLACES = [(old, new) for new, olds in _MOVED.items() for old in olds.split()]
_OLD_MODULES = {f"{_ROOT}.{old.partition(':')[0]}" for old, _ in _PLACES}
_OLD_PACKAGES = {f"{_ROOT}.{name}" for name in ("ops", "ir", "vm", "formats", "cli", "profiling")}


def _split(path: str) -> tuple[str, str]:
    module, _, name = path.partition(":")
    return f"{_ROOT}.{module}".rstrip("."), name


def _found(path: str) -> Any:
    module, name = _split(path)
    return getattr(import_module(module), name, None)


def _candidates(module: str, name: str) -> Iterator[Any]:
    """Yield the paths at which something may be now, or what stands for it."""
    module = module.removeprefix(f"{_ROOT}.")
    yield from (new for old, new in _PLACES if old == f"{module}:{name}")
    if not name.startswith("__"):
        yield from (f"{new}:{name}" for old, new in _PLACES if old == module)


def path_now(module: str, name: str) -> tuple[str, str]:
    """Return the module and name that a pickle of today would have. This imports nothing."""
    for place in _candidates(module, name) if module in _OLD_MODULES else ():
        home, key = _split(place) if isinstance(place, str) else ("", "")
        thing = getattr(sys.modules.get(home), "__dict__", {}).get(key)
        if isinstance(thing, type | FunctionType):
            return thing.__module__, thing.__qualname__
    return module, name


def _moved(module: str, name: str) -> Any:
    for place in _candidates(module, name):
        if (thing := _found(place) if isinstance(place, str) else place) is not None:
            return thing
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Finder:
    """Gives the table's old modules the names that they have lost, even if no file is left."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _OLD_MODULES and name not in _OLD_PACKAGES:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (each.find_spec(name, path) for each in later)), None)
        if spec is None:
            return ModuleSpec(name, self, is_package=name in _OLD_PACKAGES)  # type: ignore[arg-type]
        if name in _OLD_MODULES and isinstance(spec.loader, SourceFileLoader):
            vars(spec.loader)["create_module"] = self.create_module
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = partial(_moved, spec.name)
        return module

    def exec_module(self, module: ModuleType) -> None:
        pass


sys.meta_path.insert(0, _Finder())
