import taxi


def test_fares_visible():
    from math import isclose
    assert isclose(taxi.fare(1), 3)
