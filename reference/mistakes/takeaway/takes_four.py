"""Check the moves: they are 2, 3 and 5, not every number from 2 to 5."""

MOVES = range(2, 6)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - take] for take in MOVES if take <= stones))
    return wins[n]
