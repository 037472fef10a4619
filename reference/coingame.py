"""The coin game: take 1, 2 or 4 coins in turn, and whoever takes the last coin wins."""

MOVES = (1, 2, 4)


def coingame_dp(n: int) -> tuple[str, int]:
    """Who wins with n coins when Alice starts, and in how many ways.

    The winner only makes winning moves. The loser may make any move.
    """
    wins = [False]
    ways = [1]
    for coins in range(1, n + 1):
        options = [coins - take for take in MOVES if take <= coins]
        winning = [left for left in options if not wins[left]]
        wins.append(bool(winning))
        ways.append(sum(ways[left] for left in winning or options))
    return ("Alice" if wins[n] else "Bob", ways[n])
