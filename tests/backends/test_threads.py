"""How many threads the kernels take, and that any number of them gives the same answers."""

import ctypes
import math
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import mxfront as mx
from mxfront import array_api as xp
from tests.backends.support import COMPILED, kernels

pytestmark = pytest.mark.skipif(not COMPILED, reason="the kernels are not compiled")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it sets the process's affinity")


def printed(program, **settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "OPENBLAS_"))}
    command = [sys.executable, "-c", program]
    done = subprocess.run(
        command, env=inherited | settings, capture_output=True, text=True, check=False
    )
    return done.stdout.split() or done.stderr.splitlines()[-1]


SETTINGS = """
import os, sys
from mxfront._core import cgroups

def count(cores=None, **settings):
    if not os.fork():  # A child decides anew.
        os.environ.update(settings)
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
        print(sys.modules["mxfront._cy.kernels"].configure()[1], flush=True)
        os._exit(0)
    os.wait()

print(*sys.modules["mxfront._cy.kernels"].configure())
print(min(len(os.sched_getaffinity(0)), cgroups.cpu_quota() or 256), flush=True)
count(1)
count(1, OMP_NUM_THREADS="7,2")
count(1, OMP_NUM_THREADS="many", MXNET_OMP_MAX_THREADS="5")
count(OMP_NUM_THREADS="7", MXNET_OMP_MAX_THREADS="5")
count(MXNET_OMP_MAX_THREADS="1")
count(OMP_NUM_THREADS="9" * 30)
"""


@on_linux
def test_the_settings():
    isa, default, usable, *counts = printed(SETTINGS, MXFRONT_ISA="baseline")
    assert (isa, default, counts) == ("baseline", usable, ["1", "7", "1", "5", "1", "256"])


def test_an_unknown_instruction_set_is_refused():
    assert "MXFRONT_ISA: expected one of" in printed("import mxfront", MXFRONT_ISA="avx")


BEFORE_MXFRONT = """
import threadpoolctl, numpy as np
square = np.ones((150, 150))
square @ square
import mxfront

libraries = threadpoolctl.ThreadpoolController()
print(len(libraries.select(user_api="mxfront")), (square @ square == 150).all())
print(*(each.dynlib.openblas_thread_timeout() for each in libraries.lib_controllers
        if hasattr(each.dynlib, "openblas_thread_timeout")))
"""


def test_libraries_that_were_imported_first_are_reached():
    listed, is_right, *timeouts = printed(BEFORE_MXFRONT)
    assert (listed, is_right) == ("1", "True")
    assert set(timeouts) <= {"22"}


def test_threadpoolctl_lists_and_limits_the_pool():
    before = kernels.configure()
    with threadpoolctl.threadpool_limits(5, "mxfront"):
        (ours,) = (x for x in threadpoolctl.threadpool_info() if x["user_api"] == "mxfront")
        assert (ours["num_threads"], kernels.configure()[1]) == (5, 5)
        assert ours["version"] == mx.__version__
    assert kernels.configure() == before


def test_several_callers_share_far_more_threads_than_cores():
    def is_right(seed):
        a, b = np.random.default_rng(seed).integers(-3, 4, (2, 150, 150))
        product = mx.nd.dot(mx.nd.array(a), mx.nd.array(b))
        return (mx.nd.relu(product).asnumpy() == np.maximum(a @ b, 0)).all()

    with threadpoolctl.threadpool_limits(24, "mxfront"), ThreadPoolExecutor(4) as callers:
        assert all(callers.map(is_right, range(12)))


_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)
_Parallel = ctypes.CFUNCTYPE(None, _Task, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)


class _Services(ctypes.Structure):
    _fields_ = (("workers_for", ctypes.c_void_p), ("parallel", ctypes.c_void_p))


@pytest.mark.skipif(mx.accelerators()["numeric"] != "cython", reason="the twin has no threads")
def test_an_old_overflow_is_not_blamed_on_a_sum_whose_parts_all_went_to_helpers():
    @_Parallel
    def by_a_helper(task, job, count, _):
        helper = threading.Thread(target=lambda: [task(job, i, 1) for i in range(count)])
        helper.start()
        helper.join()
        overflows.append(sys.float_info.max * count)

    signature = ctypes.PYFUNCTYPE(ctypes.POINTER(_Services), ctypes.py_object, ctypes.c_char_p)
    pointer_of = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    services, overflows = pointer_of(kernels.SERVICES, b"mx_services").contents, []
    ones, real = xp.ones(1 << 20), services.parallel
    services.parallel = ctypes.cast(by_a_helper, ctypes.c_void_p)
    try:
        with threadpoolctl.threadpool_limits(2, "mxfront"), np.errstate(all="raise"):
            assert ones.sum() == 1 << 20
    finally:
        services.parallel = real
    assert overflows == [math.inf]
