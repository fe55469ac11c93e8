"""Vectors at unit size around their middle, where one penalty on a head's weights suits every encoder."""

import numpy as np

from clausewise.core.arrays import Floats


def middle_and_size(vectors: Floats) -> tuple[Floats, float]:
    """What centres the vectors, and what then brings them to a mean square length of 1."""
    return vectors.mean(0), max(float(np.sqrt(vectors.var(0).sum())), 1e-6)
