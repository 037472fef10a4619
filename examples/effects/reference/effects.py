def staircase(height):
    for row in range(1, height + 1):
        print(" " * (height - row) + "#" * row)


def drop_repeats(items):
    seen = []
    for item in items:
        if item not in seen:
            seen.append(item)
    items[:] = seen
