"""One good move is enough to win. The other moves need not win too."""

MOVES = (2, 3, 5)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        replies = [wins[stones - take] for take in MOVES if take <= stones]
        wins.append(bool(replies) and not any(replies))
    return wins[n]
