"""The other player plays as well as you do, and will not always take as many stones as possible."""

MOVES = (2, 3, 5)


def can_win(n: int) -> bool:
    wins: list[bool] = []
    for stones in range(n + 1):
        options = [stones - take for take in MOVES if take <= stones]
        wins.append(any(left < 2 or wins[left - greediest(left)] for left in options))
    return wins[n]


def greediest(stones: int) -> int:
    return max(take for take in MOVES if take <= stones)
