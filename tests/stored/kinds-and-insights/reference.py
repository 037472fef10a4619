import numpy as np


def double(n):
    return 2 * n


def arrays(rng):
    yield np.arange(20.0)
