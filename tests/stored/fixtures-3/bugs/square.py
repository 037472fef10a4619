"""Try a number other than 2."""


def double(n):
    return n * n
