"""Model solutions, and the generators that the rubric names."""

import math
import random


def weighted_mean(values, weights):
    if len(values) != len(weights) or sum(weights) == 0:
        raise ValueError("there must be one weight for each value, and not all zero")
    return math.fsum(values[i] * weights[i] for i in range(len(values))) / sum(weights)


def common_subsequence(first, second):
    best = [""] * (len(second) + 1)
    for letter in first:
        above, best = best, [""]
        for j, other in enumerate(second):
            if letter == other:
                best.append(above[j] + letter)
            else:
                best.append(max(best[j], above[j + 1], key=len))
    return best[-1]


def random_marks(rng):
    for length in range(1, 21):
        values = [rng.randint(0, 100) for _ in range(length)]
        yield values, [rng.randint(1, 5) for _ in values]
    yield [70, 20], [1, 0]


def random_words(rng):
    for length in range(1, 41):
        yield word(rng, length), word(rng, rng.randint(1, 40))


def words_of_length(n):
    return word(random, n), word(random, n)


def word(rng, length):
    return "".join(rng.choice("acgt") for _ in range(length))
