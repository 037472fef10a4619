import unittest

from account import Account


class Edges(unittest.TestCase):
    def test_all_of_it(self):
        self.assertEqual(Account(250).withdraw(250), 0)

    def test_a_refusal_changes_nothing(self):
        account = Account()
        self.assertRaises(ValueError, account.withdraw, 1)
        self.assertEqual(account.balance, 0)
