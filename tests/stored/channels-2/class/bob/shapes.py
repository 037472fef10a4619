from dataclasses import dataclass


@dataclass
class Point:
    x: int


def tidy(items):
    sorted(items)


def point(x):
    if x < 0:
        raise ValueError("no")
    return Point(x)
