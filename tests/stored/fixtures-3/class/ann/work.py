import random
import turtle


def shared(a, b):
    return [name for name in a if name in b]


def rotate(items):
    items.append(items.pop(0))


def coin():
    return "H" if random.random() < 0.5 else "T"


def line(length):
    turtle.forward(length)
