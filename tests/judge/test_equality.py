"""Values as they reach the judge: encoded as answers are, then decoded."""

import json
import math
import random
from collections import Counter, OrderedDict, namedtuple
from dataclasses import make_dataclass
from datetime import date

import numpy as np
import pandas as pd
import pytest

from grader.channels.checker import Checker
from grader.fixtures.signatures import answer_digest
from grader.sandbox.child.decoding import decode
from grader.sandbox.child.encoding import Encoder, encode
from grader.values.equality import Equality
from grader.values.show import show
from grader.values.slips import WrongValue, slip_hint
from tests.judge.steps import difference_in

Point = namedtuple("Point", "x y")
Spot = make_dataclass("Point", ["x", "y"])
GRID = np.arange(1600.0).reshape(40, 40)
SALES = pd.DataFrame({"shop": ["north", "south", None], "price": [1.5, None, 4]})
TOTALS = pd.Series([27.0, 67.5], index=["north", "south"], name="revenue")
NEAR, ANY_ORDER, TYPES = {"tolerance": 1e-9}, {"ignore_order": True}, {"types": True}


def crossed(value):
    return decode(json.loads(json.dumps(Encoder().encode(value))))


def equal(expected, returned, **how):
    return difference_in(expected, returned, **how) is None


def difference(expected, returned, **how):
    """What feedback says of where two values part, after it has shown the returned one."""
    found = difference_in(expected, returned, **how)
    told = next(found.channel.describe(found)) if found else ""
    return told.partition(f"{show(crossed(returned))}: ")[2].rstrip(".")


def saying(text):
    return type("Thing", (), {"__repr__": lambda _: text, "__eq__": lambda *_: True})()


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


SAME = [
    (GRID, GRID.tolist(), {}),
    (GRID, GRID.astype(int), {}),
    (GRID.tolist(), GRID + 1e-12, NEAR),
    ([[0, 1], [2, 3]], [np.array([0, 1]), np.array([2, 3])], {}),
    (np.array([math.nan] * 20), np.full(20, -math.nan, "f4"), {}),
    (np.array(3), 3, {}),
    (3, np.int64(3), TYPES),
    ((1, 0.3), Point(1, 0.1 + 0.2), NEAR),
    ({"a": 0.3}, Counter(a=0.1 + 0.2), NEAR),
    (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1), {}),
    (b"a", bytearray(b"a"), {}),
    ({1: 2, 3: 4}.keys(), {3: 0, 1: 0}.keys(), {}),
    (date(2024, 1, 1), date(2024, 1, 1), TYPES),
    (SALES, SALES.convert_dtypes(), {}),
    (SALES, SALES.astype({"shop": "category"}).set_axis([0, 1, 2]), {}),
    (SALES, SALES.assign(shop=pd.Series(["north", "south", None], dtype=object)), {}),
    (TOTALS, (TOTALS + 1e-12).rename("other"), NEAR),
    (TOTALS, TOTALS[::-1], ANY_ORDER),
    (SALES, SALES.iloc[::-1, ::-1].reset_index(drop=True), ANY_ORDER),
    (GRID, GRID[::-1].tolist(), ANY_ORDER),
    (Spot(1, 2), Spot(1, 2), TYPES),
    ({"Thing": [Spot(1, 2)]}, {"Thing": [Spot(1, 2)]}, {}),
]
UNLIKE = [
    (GRID, GRID.T, NEAR),
    (GRID, GRID.ravel(), {}),
    (GRID, GRID + 1e-6, {}),
    (GRID, changed(GRID, (0, 0), math.nan), NEAR),
    (np.ones(3), 1.0, {}),
    (np.ones(3), np.ones((3, 1)), {}),
    ((1, 2), np.array([1, 2]), {}),
    (GRID, GRID.tolist(), TYPES),
    (GRID, GRID.astype(int), TYPES),
    ([1], [True], TYPES),
    ({1: 0}, {1.0: 0}, TYPES),
    ({1}, {True}, TYPES),
    ([1, 2], [2.0, 1], TYPES | ANY_ORDER),
    ((1, 2), Point(1, 2), TYPES),
    (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1), TYPES),
    ([1], {1: 2}.keys(), {}),
    (TOTALS, TOTALS[::-1], {}),
    (TOTALS, TOTALS.set_axis(["south", "north"]), ANY_ORDER),
    (TOTALS, TOTALS.to_frame(), ANY_ORDER),
    (TOTALS, TOTALS.to_numpy(), {}),
    (SALES, SALES.fillna({"price": 0}), {}),
    (SALES, SALES.assign(price=SALES.price[::-1].to_numpy()), ANY_ORDER),
    (Spot(1, 2), Spot(1, 3), {}),
    (2, saying("2"), {}),
    ("2", saying("2"), {}),
]


@pytest.mark.parametrize(("one", "other", "how"), SAME, ids=range(len(SAME)))
def test_equal_either_way_round(one, other, how):
    assert equal(one, other, **how)
    assert equal(other, one, **how)


@pytest.mark.parametrize(("one", "other", "how"), UNLIKE, ids=range(len(UNLIKE)))
def test_unequal_either_way_round_and_told_without_fault(one, other, how):
    for expected, returned in ((one, other), (other, one)):
        assert not equal(expected, returned, **how)
        assert len(difference(expected, returned, **how)) < 300
        assert not any(
            map(str.isdigit, slip_hint(WrongValue(crossed(expected), crossed(returned))))
        )


def test_an_object_with_no_repr_of_its_own_goes_by_its_class():
    bag, box = type("Bag", (), {}), type("Box", (), {})
    assert equal([1, {"a": bag()}], [1, {"a": bag()}])
    assert not any(equal(bag(), other) for other in (box(), None, "banana", 5))
    assert equal([bag(), 1], [1, bag()], **ANY_ORDER)
    assert equal({object(): 1, object(): 2}, {object(): 2, object(): 1})
    assert not equal([1, object()], [2, object()])
    assert not equal(Spot(1, 2), object())


def test_a_namedtuple_may_stand_for_a_dataclass():
    assert equal(Spot(1, 2), Point(1, 2))


@pytest.mark.parametrize(
    ("expected", "returned", "words"),
    [
        (GRID, GRID.ravel(), "it has shape (1600,), not (40, 40)"),
        (
            GRID,
            changed(GRID, (17, 23), 704.5),
            "at [17, 23] it has 704.5, not 703.0 (1.5 too high)",
        ),
        ({"m": [GRID]}, {"m": [GRID - 1]}, "at ['m'][0][0, 0] it has -1.0, not 0.0 (1 too low)"),
        (SALES, SALES[["shop"]], "it has 1 column, not 2; it lacks the column 'price'"),
        (SALES, SALES[["price", "shop"]], "it has its columns in another order"),
        (TOTALS, TOTALS.rename({"south": "s"}), "the row 'south'; it should not have the row 's'"),
        (SALES, SALES.fillna({"price": 0}), "at .loc[1, 'price'] it has 0.0, not nan"),
        (TOTALS, TOTALS / 2, "at .loc['north'] it has 13.5, not 27.0 (13.5 too low)"),
        (TOTALS, TOTALS.to_frame(), "a DataFrame"),
        (list(range(500)), list(range(499)), "it has length 499, not 500"),
    ],
    ids=range(10),
)
def test_the_first_difference_is_named(expected, returned, words):
    assert words in difference(expected, returned) + slip_hint(
        WrongValue(crossed(expected), crossed(returned))
    )


def test_small_values_are_left_to_speak_for_themselves():
    assert difference([1, 2], [1, 3]) == ""


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.eye(2, dtype=int), "array([[1, 0], [0, 1]])"),
        (GRID, "<array of shape (40, 40)>"),
        (TOTALS, "Series([27.0, 67.5], index=['north', 'south'])"),
        (SALES[["price"]], "DataFrame({'price': [1.5, nan, 4.0]}, index=[0, 1, 2])"),
        (Point(1, Counter("a")), "Point(x=1, y=Counter({'a': 1}))"),
        (saying("two\nlines"), "two\\nlines"),
    ],
    ids=range(6),
)
def test_how_values_are_shown(value, text):
    assert show(crossed(value)) == text


@pytest.mark.parametrize("tolerance", [None, 1e-6])
def test_any_order_takes_a_few_comparisons_for_each_item(monkeypatch, tolerance):
    chance = random.Random(0)
    noise = tolerance / 10 if tolerance else 0

    def records():
        rows = [
            {"at": [1 + noise * chance.random(), n % 45], "id": str(n // 45)} for n in range(2000)
        ]
        return chance.sample(rows, len(rows))

    compared = []
    real = Equality.difference
    monkeypatch.setattr(Equality, "difference", lambda *given: compared.append(1) or real(*given))
    assert equal(records(), records(), ignore_order=True, tolerance=tolerance)
    assert len(compared) < 10 * 2000


def test_a_checker_gets_plain_data(tmp_path):
    (tmp_path / "check.py").write_text("def check(*given):\n    return repr(given)\n")
    checker = Checker(tmp_path, "check.py:check")
    given = crossed([(np.array([1, 2]), Counter("a")), Point(1, 2), TOTALS[:1]])
    assert checker.objection(*given) == repr(
        (([1, 2], {"a": 1}), (1, 2), {"index": ["north"], "columns": ["revenue"], "data": [27.0]})
    )


@pytest.mark.parametrize(
    ("value", "twin"),
    [(np.eye(5), np.eye(5).tolist()), ([Point(np.int64(1), Counter("a"))], [(1, {"a": 1})])],
    ids=range(2),
)
def test_a_known_mistake_is_recognised_in_another_type(value, twin):
    assert answer_digest(Encoder().encode(value)) == answer_digest(encode(twin))
