from functools import cache


def weighted_mean(values, weights):
    total = sum(weights)
    if not total:
        raise ValueError("no weight")
    return sum(value * (weight / total) for value, weight in zip(values, weights, strict=True))


def common_subsequence(first, second):
    @cache
    def best(i, j):
        if i == len(first) or j == len(second):
            return ""
        if first[i] == second[j]:
            return first[i] + best(i + 1, j + 1)
        return max(best(i, j + 1), best(i + 1, j), key=len)

    return best(0, 0)
