"""NumPy's `fft`, with the `dtype` that the array API standard gives to the frequencies."""

from typing import Any

import numpy as np

from mxfront.array_api._mirroring import mirror, mirrored
from mxfront.numpy._methods import named


def _frequencies(theirs: Any) -> Any:
    def frequencies(n: int, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> Any:
        return mirrored(theirs)(n, d, device=device).astype(dtype, copy=False)

    frequencies.__module__ = __name__
    return named(frequencies, theirs.__name__, f"Like `numpy.fft.{theirs.__name__}`.")


fftfreq, rfftfreq = map(_frequencies, (np.fft.fftfreq, np.fft.rfftfreq))

mirror(np.fft, globals())
