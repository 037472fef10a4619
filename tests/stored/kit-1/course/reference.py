def add(items):
    total = 0
    for item in items:
        total += item
    return total


def numbers(n):
    return (list(range(n)),)


mean = 41.625
