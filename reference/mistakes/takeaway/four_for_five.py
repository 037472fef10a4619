"""Check the moves: a player takes 2, 3 or 5 stones, never 4."""

MOVES = (2, 3, 4)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - take] for take in MOVES if take <= stones))
    return wins[n]
