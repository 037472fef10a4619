"""You square it."""


def double(n):
    return n * n
