"""The contenders' variants, and the processes that run them."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from benchmarks.contenders import (
    CYTHON,
    EAGER,
    FLOAT32,
    MXNET,
    NUMPY,
    OFFLOADED,
    ONNX_RUNTIME,
    OPENVINO,
    PYTORCH,
    ROOT,
    TORCH_COMPILE,
    Contender,
)

CACHE = (ROOT / "build" / "models").resolve()
# Some machines set these for the sake of old builds of OpenBLAS; they slow a current one.
# The last is one that importing mxfront sets, and a peer must not inherit.
_UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_THREAD_TIMEOUT")
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Variant(NamedTuple):
    """One way to run a contender: a name that its jobs know, and environment variables."""

    contender: Contender
    name: str = ""
    settings: Mapping[str, str] = {}
    jobs: tuple[str, ...] = ("infer", "train", "chain", "vary")

    @property
    def details(self) -> list[str]:
        """What tells it from its contender's other variants."""
        return [each for each in (self.name, self.settings.get("MXNET_ENGINE_TYPE")) if each]

    def __str__(self) -> str:
        return self.contender.name + (f" ({', '.join(self.details)})" if self.details else "")


_ENGINES = ({}, {"MXNET_ENGINE_TYPE": "NaiveEngine"})
_SILENT = {"ORT_DISABLE_TELEMETRY": "1"}
_INT8 = ("int8",)

# The first of a case's variants gives the outputs that the others must match.
VARIANTS = (
    Variant(FLOAT32, "float32", CYTHON.settings[0], _INT8),
    *(Variant(MXNET, "smart", engine, _INT8) for engine in _ENGINES),
    Variant(MXNET, "full", jobs=_INT8),
    *(Variant(ONNX_RUNTIME, way, _SILENT, _INT8) for way in ("static", "dynamic", "QDQ")),
    Variant(CYTHON, "", CYTHON.settings[0], _INT8),
    *(Variant(MXNET, "static", engine) for engine in _ENGINES),
    *(Variant(MXNET, "reshaping", engine, jobs=("train",)) for engine in _ENGINES),
    # The operators that this backend fuses have no gradient.
    *(Variant(MXNET, "MKLDNN", engine, jobs=("infer",)) for engine in _ENGINES),
    Variant(ONNX_RUNTIME, settings=_SILENT),
    Variant(OFFLOADED, "onnxruntime", CYTHON.settings[0]),
    Variant(OPENVINO),
    Variant(PYTORCH),
    Variant(PYTORCH, "channels last"),
    Variant(TORCH_COMPILE, "compiled", {"TORCHINDUCTOR_CACHE_DIR": str(CACHE / "inductor")}),
    Variant(NUMPY),
    Variant(NUMPY, "in place"),
    Variant(EAGER, "eager", CYTHON.settings[0]),
    Variant(CYTHON, settings=CYTHON.settings[0]),
)


class ProcessError(Exception):
    """A contender's process ended before it answered."""


class Process:
    """A running `benchmarks.models.worker`.

    Between requests it is stopped, so that its spinning threads take nothing from the others.
    """

    worker = "benchmarks.models.worker"

    def __init__(self, variant: Variant, job: str, arguments: object, threads: int) -> None:
        self.variant, self.threads = variant, threads
        contender = variant.contender
        order = json.dumps([contender.api, contender.package, job, variant.name, arguments])
        inherited = {key: value for key, value in os.environ.items() if key not in _UNSET}
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self._child = subprocess.Popen(
                [contender.python, "-m", self.worker, order],
                cwd=ROOT,
                env={**inherited, **dict.fromkeys(_THREADS, str(threads)), **variant.settings},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._folder, self._child:
            self._child.kill()

    def answer(self) -> Any:
        """Wait for the next answer. The first says that the library has been imported."""
        if not (line := self._child.stdout.readline()):
            raise ProcessError(self._log.read_text()[-2000:] or f"status {self._child.wait()}")
        self._child.send_signal(signal.SIGSTOP)
        return json.loads(line)

    def ask(self, request: str, *values: object) -> Any:
        """Call a method of the worker."""
        self._child.send_signal(signal.SIGCONT)
        with suppress(BrokenPipeError):  # `answer` gives the reason.
            os.write(self._child.stdin.fileno(), f"{json.dumps([request, *values])}\n".encode())
        return self.answer()

    def outputs(self) -> list[Any]:
        """The results of the job's first calls."""
        file = Path(self._folder.name, "outputs.npz")
        self.ask("save", str(file))
        with np.load(file) as saved:
            return list(saved.values())
