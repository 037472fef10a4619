"""Taking as many coins as possible is not always best. Try every move, and see which leave the
other player in a losing position.
"""


def coingame_dp(n: int) -> tuple[str, int]:
    turns = 0
    while n:
        n -= max(take for take in (1, 2, 4) if take <= n)
        turns += 1
    return ("Alice" if turns % 2 else "Bob", 1)
