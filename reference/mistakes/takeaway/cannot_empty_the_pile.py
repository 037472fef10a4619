"""A player may take all the stones that are left: check the comparison that allows a move."""

MOVES = (2, 3, 5)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - take] for take in MOVES if take < stones))
    return wins[n]
