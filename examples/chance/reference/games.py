import random


def roll(dice):
    """Throw this many six-sided dice, and return their total."""
    return sum(random.randint(1, 6) for _ in range(dice))


def deal(cards, size):
    """Return a list of `size` of the cards, picked at random. No card can be picked twice."""
    return random.sample(cards, size)
