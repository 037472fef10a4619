"""Digits (10 marks)

Write `digit_sum`, and hand in this file. A group earns its marks if every answer in it is right.

    group     inputs                           CPU limit  marks
    examples  the four below                   1 s        4
    unseen    hidden: n from 8 to 1,000,000    1 s        6
"""


def digit_sum(n: int) -> int:
    """Return the sum of the decimal digits of n, which is 0 or more.

    >>> digit_sum(0)
    0
    >>> digit_sum(7)
    7
    >>> digit_sum(42)
    6
    >>> digit_sum(909)
    18
    """
    raise NotImplementedError
