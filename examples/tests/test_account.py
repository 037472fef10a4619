import pytest
from account import Account, Overdrawn


def test_a_withdrawal_gives_what_is_left():
    assert Account(10).withdraw(3) == 7


def test_too_much_is_refused():
    with pytest.raises(Overdrawn):
        Account(10).withdraw(11)
