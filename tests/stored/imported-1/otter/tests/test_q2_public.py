import hw


def test_1():
    def test_area(area):
        assert area(2) == 4
    test_area(hw.area)
