"""Write a release's fixture, by running under that release.

The fixture holds each example's pickle with what the release itself got from using it, and the
private paths of the release's public names. In the repository's root:

    git worktree add ../release COMMIT
    PYTHONPATH=../release:tests/core MXFRONT_PYTHON=all python -P -m stored.recording \\
        tests/core/stored/released/COMMIT.pickle.xz
"""

import lzma
import os
import pickle
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from types import FunctionType

import mxfront as mx

from .examples import EXAMPLES, plain, seeded, write_files


def is_private(module):
    root, *parts = module.split(".")
    engine = {"ops", "ir", "vm", "formats", "cli", "profiling"}
    return root == "mxfront" and any(part.startswith("_") or part in engine for part in parts)


def privately_named():
    """Return the public classes and functions that pickle by a private path, with both paths."""
    found, root = {}, Path(mx.__file__).parents[1]
    for file in sorted(root.glob("mxfront/**/*.py")):
        path = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        members = {} if is_private(path) else vars(import_module(path))
        exported = members.get("__all__", members if file.stem == "__init__" else ())
        for name in exported:
            thing = members.get(name)
            if name[0] == "_" or not isinstance(thing, type | FunctionType):
                continue
            home = sys.modules.get(thing.__module__)
            if is_private(thing.__module__) and getattr(home, thing.__qualname__, None) is thing:
                found[thing.__module__, thing.__qualname__] = path, name
    return found


def record():
    """Return each example that can be pickled, and what its use then gives."""
    write_files()
    found = {}
    for name, (make, use) in EXAMPLES.items():
        try:
            content = pickle.dumps(seeded(make))
            found[name] = content, plain(seeded(use, pickle.loads(content)))
        except (pickle.PicklingError, TypeError) as error:
            print(f"left out {name}: {error!r:.150}")
    return found


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        target.write_bytes(lzma.compress(pickle.dumps((record(), privately_named()))))
