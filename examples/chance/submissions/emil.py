import random


def roll(dice):
    total = 0
    for _ in range(dice):
        total += random.randrange(1, 6)
    return total


def deal(cards, size):
    return [random.choice(cards) for _ in range(size)]
