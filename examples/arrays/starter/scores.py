import numpy as np


def standardise(table):
    """A new array whose columns have mean 0 and standard deviation 1. Use no loop."""
