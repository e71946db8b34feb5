"""Make `import mxnet` give mxfront, in this process and in the Pythons that it starts.

A child gets `startup/` on its PYTHONPATH, whose `sitecustomize` loads this file alone. So nothing
here imports mxfront or NumPy before the program does, which may first set their variables.
"""

import os
import sys
from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

MXNET_VERSION = "1.9.1"
OLD_NUMPY, GPU_AS_CPU = "old-numpy", "gpu-as-cpu"

_HERE = os.path.dirname(os.path.abspath(__file__))

# MXNet's import loaded these, so a program could use them after importing only their package.
_STANDARD_MODULES = (
    *("concurrent.futures", "email.parser", "html.entities", "http.cookiejar"),
    *("http.cookies", "importlib.abc", "importlib.metadata", "importlib.resources"),
    *("multiprocessing.pool", "multiprocessing.queues", "multiprocessing.resource_sharer"),
    *("multiprocessing.synchronize", "urllib.request", "xml.parsers.expat"),
)

flags: set[str] = set()
"""Those in force in this process."""


def install_as_mxnet(*, old_numpy: bool = False, gpu_as_cpu: bool = False) -> None:
    """Make `import mxnet` give mxfront from now on, here and in child processes.

    `old_numpy` restores what NumPy and Python have removed or now refuse, such as `np.int` and
    ragged lists. `gpu_as_cpu` lets arrays live on `mx.gpu(i)`, and computes them on the CPU.
    Calling again can only turn more on.
    """
    install({flag for flag, on in ((OLD_NUMPY, old_numpy), (GPU_AS_CPU, gpu_as_cpu)) if on})
    os.environ.update(environment())


def install(more_flags: Collection[str]) -> None:
    """Put the alias in place in this process alone."""
    if _FINDER not in sys.meta_path:
        if (other := sys.modules.get("mxnet")) is not None:
            raise ImportError(
                f"another mxnet is imported already ({other!r}): "
                "call mxfront.install_as_mxnet() before anything imports mxnet"
            )
        sys.meta_path.insert(0, _FINDER)
        sys.excepthook = _advising(sys.excepthook)
    restores = OLD_NUMPY in more_flags and OLD_NUMPY not in flags
    flags.update(more_flags)
    if restores:
        _part("old_python").restore()
        if "numpy" in sys.modules:
            _part("old_numpy").restore()


def environment(more_flags: Collection[str] = ()) -> dict[str, str]:
    """Return the variables under which a new process of this Python starts with the alias."""
    startup, inherited = os.path.join(_HERE, "startup"), os.environ.get("PYTHONPATH")
    others = [each for each in inherited.split(os.pathsep) if each != startup] if inherited else []
    return {
        "PYTHONPATH": os.pathsep.join([startup, *others]),
        "MXFRONT_ALIAS_PREFIX": os.path.realpath(sys.prefix),
        "MXFRONT_ALIAS_FLAGS": " ".join(sorted({*flags, *more_flags})),
    }


def our_name(name: str) -> str:
    """Turn `mxnet.a.b` into `mxfront.a.b`."""
    return "mxfront" + name.removeprefix("mxnet")


def star_names() -> list[str]:
    """Return what `from mxnet import *` binds, which includes the layers that load on first use."""
    ours = import_module("mxfront")
    return sorted({*ours.__all__, *ours._modules()} - {"accelerators", "graph", "install_as_mxnet"})


class _Finder:
    """Finds and loads `mxnet` and all below it, and notices NumPy's import."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "numpy" and OLD_NUMPY in flags:
            return self._find_numpy()
        if name.partition(".")[0] != "mxnet":
            return None
        if find_spec("mxfront") is None:  # The parent found it in its working folder, say.
            sys.path.append(os.path.dirname(os.path.dirname(_HERE)))
        if (ours := find_spec(our_name(name))) is None:
            return None
        spec = ModuleSpec(name, self, origin=ours.origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = ours.submodule_search_locations
        spec.has_location = ours.has_location
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """Return a stand-in, since Python would write `spec` into the module itself."""
        ours = import_module(our_name(spec.name))
        stand_in = ModuleType(spec.name, ours.__doc__)

        def fetch(name: str) -> Any:
            return vars(stand_in).setdefault(name, getattr(ours, name))

        vars(stand_in).update(__getattr__=fetch, __dir__=lambda: {*dir(ours), *vars(stand_in)})
        return stand_in

    def exec_module(self, stand_in: ModuleType) -> None:
        """Swap the stand-in for our module. Only the top one stays, for its own version."""
        name = stand_in.__name__
        if name == "mxnet":
            vars(stand_in).update(__version__=MXNET_VERSION, __all__=star_names())
            for standard in _STANDARD_MODULES:
                import_module(standard)
            return
        # Those below it come along. Importing one later would set it on its package again, over
        # any function of the same name, such as the model zoo's `alexnet`.
        inside = f"{our_name(name)}."
        for ours, module in sys.modules.copy().items():
            if f"{ours}.".startswith(inside):
                sys.modules["mxnet" + ours.removeprefix("mxfront")] = module

    def _find_numpy(self) -> ModuleSpec | None:
        specs = (each.find_spec("numpy", None) for each in sys.meta_path if each is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_restore(module: ModuleType) -> None:
                execute(module)
                _part("old_numpy").restore()

            vars(spec.loader)["exec_module"] = execute_and_restore
        return spec


def _part(name: str) -> Any:
    """Load a module of this package. `from mxfront._alias import x` would load mxfront too."""
    return import_module(f"{__name__}.{name}")


def _advising(hook: Callable[..., object]) -> Callable[..., None]:
    """Return an `excepthook` that also says when `--old-numpy` would have helped."""

    def report(kind: type[BaseException], error: BaseException, traceback: object) -> None:
        hook(kind, error, traceback)
        # Importing after a KeyboardInterrupt would make Python forget to exit by its signal.
        may_help = isinstance(error, Exception) and OLD_NUMPY not in flags
        if may_help and _part("advice").needs_old_numpy(error):
            print(_part("advice").ADVICE, file=sys.stderr)

    return report


_FINDER = _Finder()
