"""One move is missing: a player may also take 5 stones."""

MOVES = (2, 3)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - take] for take in MOVES if take <= stones))
    return wins[n]
