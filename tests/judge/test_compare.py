import math
from decimal import Decimal

import pytest

from grader.common.errors import GraderError
from grader.fixtures import Answered
from grader.judging.channels import first_difference
from grader.judging.compare import CheckerFailed, Comparer
from grader.rubric.model import Compare
from grader.sandbox.case import Raised, Seen
from grader.sandbox.child.decoding import Opaque


def matches(expected, returned, folder=None, **how):
    case, comparer = Answered.of_call((1,), expected), Comparer(Compare(**how), folder)
    return not first_difference(case, [Seen(returned)], comparer)


@pytest.mark.parametrize(
    ("expected", "returned", "how", "right"),
    [
        (True, 1, {}, True),
        (False, None, {}, False),
        ((1, 2), [1, 2], {}, False),
        (2**70 + 1, float(2**70 + 1), {}, False),
        (1, Opaque("Anything"), {}, False),
        ([math.nan], [float("nan")], {}, True),
        (0.3, 0.1 + 0.2, {}, False),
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
    ids=range(23),
)
def test_comparison(expected, returned, how, right):
    assert matches(expected, returned, **how) is right


def test_an_expected_exception_may_be_a_subclass_but_not_a_value():
    comparer, case = Comparer(Compare(), None), Answered.of_call((), raises="ValueError")
    subclass, other = Raised(("Mine", "ValueError"), ""), Raised(("KeyError",), "")
    assert not first_difference(case, [Seen(raised=subclass)], comparer)
    assert first_difference(case, [Seen(raised=other)], comparer)
    assert first_difference(case, [Seen(None)], comparer)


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
        Comparer(Compare(checker="check.py:check"), tmp_path)
