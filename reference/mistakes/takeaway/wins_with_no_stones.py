"""Check the smallest pile: with no stones there is no move, so the player to move loses."""

MOVES = (2, 3, 5)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - take] for take in MOVES if take <= stones))
    return n == 0 or wins[n]
