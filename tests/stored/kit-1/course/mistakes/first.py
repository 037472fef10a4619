"""You stop after the first item."""


def add(items):
    return items[0]
