"""Your answer is the one for n - 1 coins. Does the loop reach n itself?"""

MOVES = (1, 2, 4)


def coingame_dp(n: int) -> tuple[str, int]:
    wins = [False]
    ways = [1]
    for coins in range(1, n):
        options = [coins - take for take in MOVES if take <= coins]
        winning = [left for left in options if not wins[left]]
        wins.append(bool(winning))
        ways.append(sum(ways[left] for left in winning or options))
    return ("Alice" if wins[-1] else "Bob", ways[-1])
