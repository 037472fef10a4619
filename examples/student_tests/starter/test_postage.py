"""Write tests of `price(grams)`, which gives the pence that it costs to post a parcel.

A parcel of up to 100 grams costs 85, and a heavier one 240. Weights are whole numbers, and one of
0 or less raises ValueError.
"""

from postage import price


def test_a_letter():
    assert price(20) == 85
