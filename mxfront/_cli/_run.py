"""Run a program that was written for MXNet, with `import mxnet` giving mxfront."""

import argparse
import os
import sys
from typing import NoReturn

from mxfront import _alias
from mxfront._profiling import _target

add_arguments = _target.add_arguments


def run(options: argparse.Namespace) -> NoReturn:
    """Become a new Python that runs the program, so that nothing of ours stands around it."""
    target = _target.from_options(options)
    before = ["-m"] if target.is_module else ["--"] if target.name.startswith("-") else []
    command = [sys.executable, *before, target.name, *target.arguments]
    os.execve(sys.executable, command, os.environ | _alias.environment(target.flags))
