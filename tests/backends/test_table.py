"""The kernel table, and a device that is added as one folder."""

import subprocess
import sys

import numpy as np

import mxfront as mx
from mxfront._core.accel import dispatch
from mxfront._ops import kernels
from mxfront._ops.operation import Operation
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import find

BACKEND = """
import numpy as np
from mxfront._ops.kernels import kernel
from mxfront._ops.registry import find

calls = []

def count():
    return 2

@kernel(find("sin"), device="gpu", dtypes=[np.float32])
def _(plan):
    return lambda data: calls.append(data.shape) or np.sin(data)
"""

PROGRAM = """
import sys
import numpy as np
import mxfront as mx
from mxfront import _backends as backends

backends.__path__.append(sys.argv[1])
assert mx.context.num_gpus() == 2
sine = mx.nd.CachedOp(mx.sym.sin(mx.sym.var("x")))
for context in (mx.cpu(), mx.gpu(1), mx.cpu()):
    for dtype in ("float32", "float64"):
        x = mx.nd.ones(3, context, dtype)
        for y in (mx.nd.sin(x), sine(x), mx.nd.cos(x - np.pi / 2)):
            assert y.context == context and np.allclose(y.asnumpy(), np.sin(1))
assert backends.load("gpu").calls == [(3,), (3,)]
"""


def test_a_folder_adds_a_device_whose_rows_serve_it_alone(tmp_path):
    (tmp_path / "gpu").mkdir()
    (tmp_path / "gpu" / "__init__.py").write_text(BACKEND)
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path], check=True)


class Sparse(StandIn):
    stype = "csr"


def test_a_row_for_a_storage_has_plans_of_its_own(monkeypatch):
    row = kernels.Row(find("elemwise_mul"), "cpu", "csr", np.float32)
    monkeypatch.setitem(kernels.KERNELS, row, lambda plan: lambda lhs, rhs: lhs + 6)
    operation, x = Operation(row.op, {}), mx.nd.ones(1)
    others = [x, Sparse((1,), np.float32), StandIn((1,), np.float32), x]
    assert [dispatch.invoke(operation, [x, each])[0].item() for each in others] == [1, 7, 0, 1]
