import shutil
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from mxfront._cli import main

DIGITS = Path(__file__).resolve().parents[2] / "examples" / "digits"


class Command:
    """Runs `mxfront` in this process, and checks the form of its answer."""

    def __init__(self, capfd):
        self._capfd = capfd

    def _run(self, arguments):
        try:
            status = main([str(each) for each in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *self._capfd.readouterr()

    def __call__(self, *arguments):
        """The printed lines, with single spaces between columns."""
        status, out, err = self._run(arguments)
        assert (status, err) == (0, "")
        return [" ".join(line.split()) for line in out.splitlines()]

    def fails(self, *arguments):
        """The one line of an error."""
        status, out, err = self._run(arguments)
        assert status in (1, 2)
        assert out == ""
        (line,) = err.splitlines()
        return line

    def outputs(self, *arguments):
        """The arrays that `predict` saves."""
        self("predict", *arguments, "--output", "outputs.npz")
        with np.load("outputs.npz") as file:
            return dict(file)

    def output(self, *arguments):
        (array,) = self.outputs(*arguments).values()
        return array


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """The command, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(mx.__file__).parents[1]))  # For subprocesses.
    return Command(capfd)


@pytest.fixture
def digits(cli):
    """Put the checkpoint `digits` and three images, x.npy, there; return MXNet's output."""
    for file in DIGITS.glob("digits-*"):
        shutil.copy(file, ".")
    with np.load(DIGITS / "held_out.npz") as file:
        np.save("x.npy", file["data"][:3])
        return file["mxnet_output"][:3]


@pytest.fixture
def save_model(cli):
    """Save a symbol and its weights as the checkpoint `net`."""

    def save(symbol, **weights):
        symbol.save("net-symbol.json")
        if weights:
            arrays = {f"arg:{k}": mx.nd.array(v, dtype=v.dtype) for k, v in weights.items()}
            mx.nd.save("net-0000.params", arrays)

    return save
