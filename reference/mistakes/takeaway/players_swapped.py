"""Every answer is the wrong way round. Say whether the player who is about to move wins."""

MOVES = (2, 3, 5)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - take] for take in MOVES if take <= stones))
    return not wins[n]
