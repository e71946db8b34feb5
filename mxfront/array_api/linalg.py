"""NumPy's `linalg`."""

import numpy as np

from mxfront.array_api._mirroring import mirror

# Stored pickles name these.
EighResult, QRResult, SlogdetResult, SVDResult = (
    type(decompose(np.eye(1)))
    for decompose in (np.linalg.eigh, np.linalg.qr, np.linalg.slogdet, np.linalg.svd)
)

mirror(np.linalg, globals())
