"""The hook that samples a program and its child processes, within its own process."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mxfront._alias import environment
from mxfront._core.accel import accelerators
from mxfront._profiling import _tree
from mxfront._profiling._sampling import Sampling


@contextmanager
def recording(within: str | None = None) -> Iterator[dict[str, Any]]:
    """Yield what `_tree.read` gives, with what is needed to interpret it.

    The trees are kept in a new folder `within` another, which can be removed if the program dies.
    """
    folder = tempfile.mkdtemp(dir=within)
    os.environ["MXFRONT_PROFILE_FOLDER"] = folder
    os.environ["PYTHONPATH"] = environment()["PYTHONPATH"]  # Its `sitecustomize` samples children.
    sampling = Sampling(folder, is_main=True)
    result: dict[str, Any] = {"accelerators": accelerators(), "sampler": sampling.sampler}
    start = time.perf_counter()
    yield result
    result["seconds"] = time.perf_counter() - start
    sampling.stop()
    files = list(map(str, Path(folder).glob("*.tree")))
    result.update(_tree.read(files), processes=len(files))
    shutil.rmtree(folder, ignore_errors=True)
