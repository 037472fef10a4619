def price(grams):
    """Return the pence that it costs to post a parcel."""
    if grams <= 0:
        raise ValueError("a parcel must weigh something")
    if grams <= 100:
        return 85
    return 240
