"""Running mxfront in a new interpreter, where the backend can be chosen and a crash is survived."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = ("array", "indexing", "dispatch", "attributes", "traversal", "vm", "kernels", "numeric")


def python(*arguments, **environment):
    """Run Python with these arguments and further environment variables."""
    return subprocess.run(
        [sys.executable, "-X", "faulthandler", *arguments],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )


def output(*arguments, **environment):
    """Return what a run of `python` prints, and require that it succeeds."""
    result = python(*arguments, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout
