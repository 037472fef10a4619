import random


def roll(dice):
    """Throw this many six-sided dice, and return their total."""


def deal(cards, size):
    """Return a list of `size` of the cards, picked at random. No card can be picked twice."""
