import random


def roll(dice):
    return sum(random.choices([1, 2, 3, 4, 5, 6], k=dice))


def deal(cards, size):
    pack = list(cards)
    random.shuffle(pack)
    return pack[:size]
