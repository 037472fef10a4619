# Q3.2: one pass with two variables, a third as many steps as coins, so O(n).


def coingame(n):
    before, now = 0, 1
    for _ in range(n // 3):
        before, now = now, 2 * (before + now)
    return ("Alice" if n % 3 else "Bob", now + before if n % 3 == 1 else now)


def canwin(n):
    return n % 7 > 1
