def weighted_mean(values, weights):
    if len(values) != len(weights):
        raise ValueError("lengths differ")
    total = 0
    for i in range(len(values)):
        total += values[i] * weights[i]
    return total / sum(weights)


def common_subsequence(first, second):
    shared = ""
    for letter in first:
        if letter in second:
            shared += letter
    return shared
