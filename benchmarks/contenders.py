"""The libraries that are compared, and the processes in which each of them runs."""

import importlib
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

ROOT = Path(__file__).resolve().parent.parent

# A checkout on the path has no metadata, while MXNet and PyTorch take seconds to import.
_PRINT_VERSION = """
import importlib.metadata, sys
try:
    print(importlib.metadata.version(sys.argv[1]))
except ImportError:
    print(importlib.import_module(sys.argv[1]).__version__)
"""


@dataclass(frozen=True)
class Contender:
    """A library under one name in the report.

    It runs in the checkout's virtual environment `venv` if that exists, and otherwise in this
    interpreter. Each of `settings` is a set of environment variables to try; the passes take
    them in turn, so that every case keeps the time of the one that suits it best.
    """

    name: str
    package: str
    api: Literal["mxnet", "numpy", "onnx", "openvino", "torch"]
    settings: tuple[Mapping[str, str], ...] = ({},)
    venv: str | None = None
    asynchronous: bool = False

    @property
    def python(self) -> str:
        """The path of its interpreter."""
        if self.venv and (own := ROOT / self.venv / "bin" / "python").exists():
            return str(own)
        return sys.executable

    def environment(self, turn: int) -> dict[str, str]:
        """The environment of its process in pass number `turn`."""
        return {**os.environ, **self.settings[turn % len(self.settings)]}

    def version(self) -> str | None:
        """The version installed for its interpreter, or None if there is none."""
        command = [self.python, "-c", _PRINT_VERSION, self.package]
        probe = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        return probe.stdout.strip() or None

    # The rest is for use inside the contender's own process.

    @property
    def module(self) -> ModuleType:
        """The imported library."""
        return importlib.import_module(self.package)

    @property
    def wait(self) -> Callable[[], object]:
        """A function that returns once every result asked for so far has been computed."""
        return self.module.nd.waitall if self.asynchronous else lambda: None

    def array(self, values: Any) -> Any:
        """Copy a NumPy array into the library's own type, keeping its dtype."""
        if self.api == "mxnet":
            return self.module.nd.array(values, dtype=values.dtype)
        return self.module.tensor(values) if self.api == "torch" else values.copy()

    def to_numpy(self, value: Any) -> Any:
        """Turn the library's array into NumPy's, and leave any other value as it is."""
        convert = getattr(value, "asnumpy" if self.api == "mxnet" else "numpy", None)
        return convert() if convert else value


CYTHON = Contender(
    "Cython", "mxfront", "mxnet", ({"MXFRONT_PYTHON": "", "MXFRONT_REQUIRE_CYTHON": "1"},)
)
TWINS = Contender(
    "Twins", "mxfront", "mxnet", ({"MXFRONT_PYTHON": "all", "MXFRONT_REQUIRE_CYTHON": ""},)
)
NUMPY = Contender("NumPy", "numpy", "numpy")
MXNET = Contender(
    "MXNet",
    "mxnet",
    "mxnet",
    # The engine without threads is the quicker for small arrays, the default one for large.
    ({"MXNET_ENGINE_TYPE": "NaiveEngine", "OMP_NUM_THREADS": "1"}, {}),
    venv=".venv-mxnet",
    asynchronous=True,
)
PYTORCH = Contender("PyTorch", "torch", "torch")
# These run whole models only.
EAGER = Contender("Not hybridized", "mxfront", "mxnet")
FLOAT32 = Contender("Our float32", "mxfront", "mxnet")
OFFLOADED = Contender("Offloaded", "mxfront", "mxnet")
TORCH_COMPILE = Contender("torch.compile", "torch", "torch")
ONNX_RUNTIME = Contender("ONNX Runtime", "onnxruntime", "onnx")
OPENVINO = Contender("OpenVINO", "openvino", "openvino")

CONTENDERS = {each.name.lower(): each for each in (CYTHON, TWINS, NUMPY, MXNET, PYTORCH)}
