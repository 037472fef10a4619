import taxi


def test_uses_fare_visible():
    real = taxi.fare
    taxi.fare = lambda km: 50
    try:
        assert taxi.trip(1) == 100
    finally:
        taxi.fare = real
