"""Check the moves: they are 1, 2 and 4, not every number from 1 to 4."""

MOVES = range(1, 5)


def coingame_dp(n: int) -> tuple[str, int]:
    wins = [False]
    ways = [1]
    for coins in range(1, n + 1):
        options = [coins - take for take in MOVES if take <= coins]
        winning = [left for left in options if not wins[left]]
        wins.append(bool(winning))
        ways.append(sum(ways[left] for left in winning or options))
    return ("Alice" if wins[n] else "Bob", ways[n])
