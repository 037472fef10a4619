import pytest
from postage import price


@pytest.mark.parametrize("grams, pence", [(1, 85), (100, 85), (101, 240), (5000, 240)])
def test_prices(grams, pence):
    assert price(grams) == pence


@pytest.mark.parametrize("grams", [0, -1])
def test_impossible_weights(grams):
    with pytest.raises(ValueError):
        price(grams)
