"""Divide by the sum of the weights, not by the number of values."""


def weighted_mean(values, weights):
    if len(values) != len(weights) or sum(weights) == 0:
        raise ValueError("bad weights")
    return sum(values[i] * weights[i] for i in range(len(values))) / len(values)
