"""Check the base case: a player who cannot move loses."""

MOVES = (2, 3, 5)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        replies = [wins[stones - take] for take in MOVES if take <= stones]
        wins.append(not replies or not all(replies))
    return wins[n]
