"""Sequences (10 marks)

Complete this file, and hand it in. Each group has 2 s of CPU.

    weighted_mean       examples  the first three below, to within 1e-9               1.5
                        refusals  no values, unequal lengths, weights all zero        1
                        unseen    hidden: up to 20 values and whole weights, 0 to 5   2.5
    common_subsequence  examples  the three below                                     2
                        unseen    hidden: words of up to 40 letters                   2
                        growth    the examples pass, in O(n^2) steps for n letters    1

`refusals` gives a share for each right case. Every other group is all-or-nothing.
"""


def weighted_mean(values, weights):
    """Return the mean of the values, each counted as often as its weight says.

    Raise ValueError if the lists differ in length, or if the weights add up to zero.

    >>> weighted_mean([60, 80], [1, 1])
    70.0
    >>> weighted_mean([60, 80], [1, 3])
    75.0
    >>> weighted_mean([0.1, 0.2, 0.4], [1, 1, 1])
    0.23333333333333336
    >>> weighted_mean([], [])
    Traceback (most recent call last):
    ValueError: nothing to average
    """
    raise NotImplementedError


def common_subsequence(first, second):
    """Return a longest string whose letters occur, in order, in both words. Any such one will do.

    >>> common_subsequence("grade", "garden")  # or 'grde'
    'gade'
    >>> common_subsequence("abc", "xyz")
    ''
    >>> common_subsequence("", "abc")
    ''
    """
    raise NotImplementedError
