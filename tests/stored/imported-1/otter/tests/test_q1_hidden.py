import hw
from gradescope_utils.autograder_utils.decorators import weight
from ok_format import check


@weight(0.5)
def test_2():
    check(
        hw,
        r"""
        >>> math.sqrt(side)
        2.0
        """,
        answers='side',
        imports='import math',
    )


@weight(2)
def test_3():
    check(
        hw,
        r"""
        >>> side % 2
        0
        """,
        answers='side',
    )
