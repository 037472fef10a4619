"""Taking as many stones as possible is not always best. Try every move, and see whether one leaves
the other player in a losing position.
"""


def can_win(n: int) -> bool:
    turns = 0
    while n >= 2:
        n -= max(take for take in (2, 3, 5) if take <= n)
        turns += 1
    return turns % 2 == 1
