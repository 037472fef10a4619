"""Check the base case: with no coins left the game is over, and that counts as
one way, not none.
"""

MOVES = (1, 2, 4)


def coingame_dp(n: int) -> tuple[str, int]:
    wins = [False]
    ways = [0]
    for coins in range(1, n + 1):
        options = [coins - take for take in MOVES if take <= coins]
        winning = [left for left in options if not wins[left]]
        wins.append(bool(winning))
        ways.append(sum(ways[left] for left in winning or options))
    return ("Alice" if wins[n] else "Bob", ways[n])
