"""The script of docs/profiling.md: it narrows a picture by 24 columns."""

import numpy as np
from seams import cheapest_paths, energy, without_seam

picture = np.random.default_rng(0).random((240, 320))
for _ in range(24):
    picture = without_seam(picture, cheapest_paths(energy(picture)))
print(picture.shape, picture.sum())
