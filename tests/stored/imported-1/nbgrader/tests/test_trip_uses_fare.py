import taxi


def test_uses_fare():
    def near(a, b):
        assert abs(a - b) < 0.01
    real = taxi.fare
    taxi.fare = lambda km: 50
    try:
        assert taxi.trip(1) == 100
    finally:
        taxi.fare = real
    near(taxi.total, 6)
