"""Test the weight at which the price changes."""


def price(grams):
    if grams <= 0:
        raise ValueError("a parcel must weigh something")
    return 85 if grams < 100 else 240
