import random
import turtle


def shared(a, b):
    return list(set(a) | set(b))


def rotate(items):
    items.append(items.pop())


def coin():
    return random.choice("HHT")


def line(length):
    turtle.forward(2 * length)
