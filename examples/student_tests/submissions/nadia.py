import unittest

from postage import price


class TestPrice(unittest.TestCase):
    def test_light(self):
        self.assertEqual(price(1), 85)
        self.assertEqual(price(100), 85)

    def test_heavy(self):
        self.assertEqual(price(101), 240)
        self.assertEqual(price(900), 240)

    def test_impossible(self):
        self.assertRaises(ValueError, price, 0)
        self.assertRaises(ValueError, price, -5)


if __name__ == "__main__":
    unittest.main()
