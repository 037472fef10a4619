"""Test a weight that no parcel can have."""


def price(grams):
    return 85 if grams <= 100 else 240
