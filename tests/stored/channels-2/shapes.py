from dataclasses import dataclass


@dataclass
class Point:
    x: int


def tidy(items):
    items.sort()


def point(x):
    if x < 0:
        raise ValueError("negative")
    return Point(x)
