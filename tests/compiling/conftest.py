"""Running the commands and plain Python in a folder of the user's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import mxfront


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, "utf-8")

    def python(self, *arguments, status=0, **variables):
        root = str(Path(mxfront.__file__).parents[1])
        environment = os.environ | {"PYTHONPATH": root, "PYTHONDONTWRITEBYTECODE": "1"} | variables
        run = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert run.returncode == status, run.stderr
        return run

    def mxfront(self, *arguments, **options):
        return self.python("-m", "mxfront", *arguments, **options)

    def value(self, module, expression, **variables):
        code = f"import {module} as m; print({expression})"
        return self.python("-c", code, **variables).stdout.strip()

    def files(self):
        return {file: file.read_bytes() for file in self.path.rglob("*") if file.is_file()}


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "a folder")
