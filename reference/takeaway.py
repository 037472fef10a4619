"""Takeaway: take 2, 3 or 5 stones in turn, and whoever cannot move loses."""

MOVES = (2, 3, 5)


def can_win(n: int) -> bool:
    """Whether the player to move wins with n stones."""
    wins: list[bool] = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - take] for take in MOVES if take <= stones))
    return wins[n]
