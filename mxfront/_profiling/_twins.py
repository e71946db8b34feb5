"""Make MXFRONT_TWINS hold for any extension of the user's that has a `.py` beside it.

Each Python of a compared program loads this at its start, without mxfront.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import ModuleType

_INSTALLED = {"site-packages", "dist-packages"}


def install() -> None:
    """Put the finder in place. Every set-up gets it, so that imports cost the same in all."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        is_wanted = {name, "all"} & set(os.environ.get("MXFRONT_TWINS", "").split(","))
        if is_wanted and spec and isinstance(spec.loader, ExtensionFileLoader):
            folder, file = os.path.split(spec.loader.path)
            twin = os.path.join(folder, f"{file.partition('.')[0]}.py")
            if os.path.isfile(twin) and _INSTALLED.isdisjoint(folder.split(os.sep)):
                return spec_from_file_location(name, twin, loader=_TwinLoader(name, twin))
        return spec


class _TwinLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__twin__"] = self.path  # As a build of `mxfront compile` does.
        super().exec_module(module)
