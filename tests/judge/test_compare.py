import math
from decimal import Decimal

import pytest

from grader.channels import Answered, first_difference
from grader.channels.checker import Checker, CheckerFailed
from grader.common.errors import GraderError
from grader.sandbox.case import Raised, Seen
from grader.sandbox.child.decoding import Opaque
from tests.judge.steps import difference_in, rules_for


def matches(expected, returned, folder=None, **how):
    return difference_in(expected, returned, folder, **how) is None


@pytest.mark.parametrize(
    ("expected", "returned", "how", "right"),
    [
        (True, 1, {}, True),
        (False, None, {}, False),
        ((1, 2), [1, 2], {}, False),
        (2**70 + 1, float(2**70 + 1), {}, False),
        (1, Opaque("Anything"), {}, False),
        ([math.nan], [float("nan")], {}, True),
        (0.3, 0.1 + 0.2, {}, True),
        (0.3, 0.1 + 0.2, {"tolerance": 0}, False),
        (0.3, 0.30000001, {}, False),
        (3, 3.0000000000000004, {}, False),
        (Decimal("0.3"), 0.1 + 0.2, {}, False),
        ({0.3: 1}, {0.1 + 0.2: 1}, {}, True),
        ({0.3: 1}, {0.301: 1}, {"tolerance": 0.01}, True),
        ({"a": (0.3,)}, {"a": (0.1 + 0.2,)}, {"tolerance": 1e-9}, True),
        (0, 1e-12, {"tolerance": 1e-9}, True),
        (1.0, 1.1, {"tolerance": 1e-9}, False),
        (1.0, math.nan, {"tolerance": 1e-9}, False),
        (1.0, math.inf, {"tolerance": 1e-9}, False),
        (1.0, 10**400, {"tolerance": 1e-9}, False),
        (10**12, 10**12 + 1, {"tolerance": 1e-9}, False),
        ([1, 2, 2], [2, 1, 2], {"ignore_order": True}, True),
        ([1, 2, 2], [1, 1, 2], {"ignore_order": True}, False),
        ([[1], "a"], ["a", [1]], {"ignore_order": True}, True),
        ([[1, 2]], [[2, 1]], {"ignore_order": True}, False),
        ([0.3, 1.0], [1.0, 0.1 + 0.2], {"ignore_order": True, "tolerance": 1e-9}, True),
        (Decimal("1e400"), Decimal("2e400"), {"tolerance": 1e-9}, False),
        (Decimal("1e400"), Decimal("1.0000000001e400"), {"tolerance": 1e-9}, True),
        (Decimal("1e400"), math.inf, {"tolerance": 1e-9}, False),
        (math.inf, Decimal("1e400"), {"tolerance": 1e-9}, False),
    ],
    ids=range(29),
)
def test_comparison(expected, returned, how, right):
    assert matches(expected, returned, **how) is right


def test_an_expected_exception_may_be_a_subclass_but_not_a_value():
    rules, case = rules_for([]), Answered.of_call((), raises="ValueError")
    subclass, other = Raised(("Mine", "ValueError"), ""), Raised(("KeyError",), "")
    assert not first_difference(case, [Seen(raised=subclass)], rules)
    assert first_difference(case, [Seen(raised=other)], rules)
    assert first_difference(case, [Seen(None)], rules)


def checker(tmp_path, body):
    (tmp_path / "check.py").write_text(f"def check(arguments, expected, returned):\n    {body}\n")
    return {"folder": tmp_path, "checker": "check.py:check"}


def test_a_checker_decides(tmp_path):
    how = checker(tmp_path, "return returned % 2 == expected % 2 or 'has the wrong parity'")
    assert matches(1, 3, **how)
    assert not matches(1, 4, **how)


def test_a_checker_that_trips_over_another_shape_means_a_wrong_answer(tmp_path):
    assert not matches([1], None, **checker(tmp_path, "return len(returned) == 1"))


@pytest.mark.parametrize("body", ["return 1 / 0", "pass", "return [True]"])
def test_a_broken_checker_is_not_a_wrong_answer(tmp_path, body):
    with pytest.raises(CheckerFailed):
        matches(1, 1, **checker(tmp_path, body))


def test_a_checker_that_cannot_load_is_refused_at_once(tmp_path):
    (tmp_path / "check.py").write_text("import no_such_package")
    with pytest.raises(GraderError, match=r"check\.py.*no_such_package"):
        Checker(tmp_path, "check.py:check")
