import taxi


def test_fares():
    from math import isclose
    assert isclose(taxi.fare(1), 3)
    assert taxi.fare(7041) == 21123
    def near(a, b):
        assert abs(a - b) < 0.01
