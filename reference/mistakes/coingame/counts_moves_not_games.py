"""You count the first moves. Each move leads to a smaller game with ways of its
own: add those up.
"""

MOVES = (1, 2, 4)


def coingame_dp(n: int) -> tuple[str, int]:
    wins = [False]
    ways = [1]
    for coins in range(1, n + 1):
        options = [coins - take for take in MOVES if take <= coins]
        winning = [left for left in options if not wins[left]]
        wins.append(bool(winning))
        ways.append(len(winning or options))
    return ("Alice" if wins[n] else "Bob", ways[n])
