"""Makes OpenBLAS's idle threads sleep soon. It is imported for that effect, ahead of NumPy.

They would spin for a tenth of a second after each product, on the cores that the next kernel needs.
OpenBLAS can also run its jobs on another library's threads, but then gives the jobs of two callers
the same buffers, and its LU factorisation still uses its own threads.
"""

import os
import sys

from threadpoolctl import ThreadpoolController

_TIMEOUT = "OPENBLAS_THREAD_TIMEOUT"
# The logarithm of the cycles, for which OpenBLAS has 28. With less than this, its threads fall
# asleep within LAPACK's routines, which on a busy machine then take up to twice as long.
_SPIN = 22
# A library reads the setting as it loads, and applies it as its threads start. After these steps
# they start again on demand, as they do after a fork.
_RESTART = ("openblas_read_env", "blas_thread_shutdown_")


def _restart_loaded_libraries() -> None:
    for each in ThreadpoolController().select(internal_api="openblas").lib_controllers:
        if each.threading_layer == "pthreads" and all(hasattr(each.dynlib, f) for f in _RESTART):
            for function in _RESTART:
                getattr(each.dynlib, function)()


if _TIMEOUT not in os.environ:
    os.environ[_TIMEOUT] = str(_SPIN)
    if "numpy" in sys.modules and len(sys._current_frames()) == 1:  # No thread is in a product.
        _restart_loaded_libraries()
