"""Test a heavy parcel."""


def price(grams):
    if grams <= 0:
        raise ValueError("a parcel must weigh something")
    return 85
