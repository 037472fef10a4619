import numpy as np


def standardise(table):
    centred = table - np.mean(table, 0)
    return centred / np.sqrt((centred**2).mean(0))
