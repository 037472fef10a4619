import numpy as np


def standardise(table):
    return (table - table.mean(axis=0)) / table.std(axis=0)


def tables(rng):
    for rows in (2, 5, 30):
        yield (np.array([[rng.randint(0, 999) / 8 for _ in range(3)] for _ in range(rows)]),)
