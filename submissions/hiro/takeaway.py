"""Takeaway (10 marks)

Two players share a pile of stones. In turn, each takes exactly 2, 3 or 5 of them, and never
more than are left. Whoever cannot move loses. Both play perfectly.

Write `can_win`, by any method, and hand in this file. To try the examples:

    python -m doctest takeaway.py

How it is marked:

    group     inputs                                      CPU limit  marks
    examples  n = 1 to 10, as below                       1 s        4
    medium    hidden: n = 0, and 11 to 30                 1 s        4
    large     hidden: 24 n from 31 to 9999, then 10000    2 s        2

A group earns its marks only if every answer in it is right. Its calls are made in ascending
order in one fresh process, and the limit is for all of them together. That process may use
512 MiB of memory, and starts with Python's usual recursion limit of 1000. When a group runs out
of time, the later ones are skipped.
"""


def can_win(n):
    """Return True if the player to move wins with n stones, and False if not.

    >>> can_win(1)
    False
    >>> can_win(2)
    True
    >>> can_win(3)
    True
    >>> can_win(4)
    True
    >>> can_win(5)
    True
    >>> can_win(6)
    True
    >>> can_win(7)
    False
    >>> can_win(8)
    False
    >>> can_win(9)
    True
    >>> can_win(10)
    True
    """
    stones, wins = 0, []
    while stones <= n:
        if stones % 7 > 1:
            wins.append(True)
            stones += 1
    return wins[n]
