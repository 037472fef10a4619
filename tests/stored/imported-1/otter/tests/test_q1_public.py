import hw
from ok_format import check


def test_1():
    check(
        hw,
        r"""
        >>> side > 0
        True
        """,
        answers='side',
    )
