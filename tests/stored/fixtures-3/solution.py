import random
import turtle


def shared(a, b):
    return list(set(a) & set(b))


def rotate(items):
    items.append(items.pop(0))


def coin():
    return random.choice("HT")


def line(length):
    turtle.forward(length)
