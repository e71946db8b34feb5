"""Decides, as a compiled module is imported, whether it may run or its Python twin must."""

import hashlib
import os
import sys
import warnings
from importlib.machinery import SourceFileLoader
from types import ModuleType


def digest(path: str) -> str:
    """Return what stands for a file's content. A file that is not there has ""."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def admit(
    module: ModuleType, built_as: str, digests: dict[str, str], twin: str, has_asserts: bool
) -> bool:
    """Say whether a build may run. If it may not, run the twin in its place.

    `built_as` is its name without any namespace packages.
    `digests` are those of its sources, the main one first. Paths start at the build's folder.
    """
    name, folder = module.__name__, os.path.dirname(module.__file__ or "")
    found = {file: digest(os.path.join(folder, file)) for file in digests}
    source, twin = os.path.join(folder, next(iter(digests))), os.path.join(folder, twin)
    has_twin = os.path.isfile(twin)
    # Where the build was shipped without its source, there is nothing for it to be older than.
    changed = [file for file in digests if found[file] != digests[file] and os.path.isfile(source)]
    wanted = {each.strip() for each in os.environ.get("MXFRONT_TWINS", "").split(",")}
    is_unwanted = bool(wanted & {name, built_as, "all"}) or (
        has_asserts and bool(sys.flags.optimize)
    )
    vars(module)["__twin__"] = twin if has_twin else None
    if not (changed or (is_unwanted and has_twin)):
        return True
    if changed:
        problem = f"{changed[0]} has changed since {name} was compiled"
        if not has_twin:
            raise ImportError(f"{problem}: run `mxfront compile {source}`", name=name)
        if not is_unwanted:
            advice = f"so it runs as Python: run `mxfront compile {source}`"
            warnings.warn_explicit(f"{problem}, {advice}", RuntimeWarning, twin, 1)
    module.__file__, module.__loader__ = twin, (loader := SourceFileLoader(name, twin))
    # Not from the cached bytecode, which misses an edit in the same second.
    exec(loader.source_to_code(loader.get_data(twin), twin), vars(module))
    return False
