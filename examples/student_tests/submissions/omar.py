from postage import price


def test_a_letter():
    assert price(20) == 85


def test_a_book():
    assert price(400) == 240


def test_the_boundary():
    assert price(100) == 240
