"""Arrays, tables and the standard library's types cross as they are, or are refused by name."""

import copy
import enum
import json
import pickle
import random
import subprocess
import sys
import warnings
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from grader.sandbox.child.decoding import Malformed, decode, packages_needed, rebuild
from grader.sandbox.child.encoding import MAX_CELLS, Encoder, NotCarried, TooLarge, encode
from grader.sandbox.child.standins import plain

Point = namedtuple("Point", "x y")
DAYS = pd.date_range("2024-03-30", periods=3, name="day")
MIXED = pd.DataFrame(
    {
        "float": [1.5, None, 3],
        "text": ["a", None, "c"],
        "nullable": pd.array([1, None, 3], dtype="Int64"),
        "string": pd.array(["a", None, "c"], dtype="string"),
        "grade": pd.Categorical(["b", None, "a"], categories=["b", "a", "z"], ordered=True),
        "bin": pd.cut([1, 5, 9], [0, 4, 8]),
        "when": pd.to_datetime(["2024-01-01", None, "2024-06-01"]),
        "zoned": DAYS.tz_localize("Europe/London"),
        "month": pd.PeriodIndex(["2024-01", None, "2024-03"], freq="M"),
        "took": pd.to_timedelta([1, None, 3], unit="s"),
        "any": pd.Series([[1], pd.NA, (2, 3)], dtype=object),
        "words": pd.Series(["a", "b", "c"], dtype=object),
    }
)
STANDARD = [
    Point(1, [2]),
    Counter("aab"),
    OrderedDict(b=1, a=2),
    defaultdict(list, a=[1]),
    defaultdict(None),
    bytearray(b"ab"),
    date(2024, 2, 29),
    time(1, 2, 3),
    datetime(2024, 1, 1, 9, tzinfo=timezone(timedelta(hours=2))),
    timedelta(-1, 5, 7),
    {1: 2}.keys(),
    {1: [2]}.values(),
    {1: 2}.items(),
    Path("a/b.txt"),
]
NUMPY = [
    *(
        np.arange(n).astype(kind)
        for kind in ["?", "i1", "u2", "i8", "f2", "f4", "f8", "c8", "U3", "S2"]
        for n in (3, 40)
    ),
    *(np.array([0] * 20 + [edge]) for edge in (127, 128, -128, -129, 2**63 - 1, -(2**63), 2**63)),
    np.arange(24.0).reshape(2, 3, 4).T,
    np.zeros((3, 0)),
    np.zeros(0, complex),
    np.array(5),
    np.array([{1}, [1, 2], None], dtype=object),
    np.array(["2024-01-01", "NaT"], dtype="M8[D]"),
    np.array(["2024-03"], dtype="M8[M]"),
    np.array([1, 2], dtype="m8[h]"),
    np.float32(0.1),
    np.True_,
    np.str_("a"),
    np.datetime64("2024-01-01T10:00"),
    {np.int64(1): np.float64(2)},
]
PANDAS = [
    MIXED,
    MIXED.set_index(["grade", "when"]),
    MIXED.iloc[:0],
    MIXED[[]],
    pd.DataFrame([[1, 2]], columns=["a", "a"]),
    pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])),
    pd.Series([1, 2, 3], index=DAYS, name=("a", 1)),
    MIXED["bin"].value_counts(),
    MIXED["text"].astype("string").unique(),
    pd.Index([(1, 2), (3, 4)], tupleize_cols=False),
    pd.RangeIndex(2, 9, 3),
    pd.Timestamp("2024-01-01 10:00:00.000000001"),
    pd.Timestamp("2024-06-01", tz="Asia/Tokyo"),
    pd.Timedelta(days=1),
    pd.Period("2024Q1"),
    pd.Interval(0, 1),
    pd.NA,
    pd.NaT,
]


def sent(value):
    return json.loads(json.dumps(Encoder(strict=True).encode(value)))


@pytest.mark.parametrize("value", STANDARD + NUMPY + PANDAS, ids=lambda one: type(one).__name__)
def test_an_argument_arrives_as_it_was_by_way_of_the_grading_process(value):
    data = sent(value)
    held = pickle.loads(pickle.dumps(copy.deepcopy(decode(data))))
    assert encode(held) == sent(held) == data
    arrived = rebuild(data)
    assert type(arrived).__name__ == type(value).__name__
    assert repr(arrived) == repr(value)
    if isinstance(value, pd.DataFrame):
        pd.testing.assert_frame_equal(arrived, value)
    elif isinstance(value, np.ndarray):
        np.testing.assert_array_equal(arrived, value, strict=True)
        assert arrived.flags.writeable


@pytest.mark.parametrize("value", [one for one in NUMPY[:-1] if one.dtype.kind != "M"], ids=repr)
def test_a_stand_in_has_the_cells_of_its_array(value):
    assert repr(plain(decode(sent(value)))) == repr(value.tolist())


def test_a_time_is_the_same_in_any_unit():
    cells = [plain(decode(sent(np.array(["2024-03"], f"M8[{unit}]")))) for unit in ("M", "D", "ns")]
    assert cells == [[datetime(2024, 3, 1)]] * 3


def test_decoding_loads_neither_package():
    code = (
        "import json, sys; from grader.sandbox.child.decoding import decode\n"
        "decode(json.load(sys.stdin)); sys.exit('numpy' in sys.modules or 'pandas' in sys.modules)"
    )
    text = json.dumps(sent(NUMPY + PANDAS))
    subprocess.run([sys.executable, "-c", code], input=text, text=True, check=True)


def test_the_packages_that_data_needs_are_known():
    assert packages_needed(sent([*STANDARD, '{"frame":'])) == []
    assert packages_needed(sent(NUMPY)) == packages_needed(json.dumps(sent(NUMPY))) == ["numpy"]
    assert all(packages_needed(sent([one])) == ["numpy", "pandas"] for one in PANDAS)


class Vector(NamedTuple):
    x: int

    def norm(self):
        return abs(self.x)


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (abs, "builtin_function"),
        (type("Stack", (list,), {})(), "Stack"),
        (type("Day", (date,), {})(2024, 1, 1), "Day"),
        (enum.IntEnum("Suit", "CLUBS").CLUBS, "Suit"),
        (defaultdict(lambda: 1), "factory"),
        (deque([1], maxlen=3), "maxlen"),
        (Vector(1), "methods"),
        (np.ma.array([1]), "MaskedArray"),
        (np.zeros(1, "i4,f4"), "ndarray"),
        (pd.Series([1], dtype="Sparse[int]"), "Sparse"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_what_would_change_on_the_way_is_refused_as_an_argument_but_not_as_an_answer(value, named):
    with pytest.raises(NotCarried, match=named):
        sent([value])
    decode(json.loads(json.dumps(Encoder().encode(value))))


def test_an_answer_is_no_larger_for_being_numpy_s():
    numbers = np.arange(1000) % 10
    size = len(json.dumps(numbers.tolist(), separators=(",", ":")))
    assert Encoder().encode(list(numbers)) == numbers.tolist()
    assert len(json.dumps(Encoder().encode(numbers))) < size


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_past_the_limit_on_cells_the_limit_is_named(wrap):
    with pytest.raises(TooLarge, match="5,000,000 cells"):
        encode(wrap(np.zeros((MAX_CELLS // 2 + 1, 2), bool)))


def test_other_objects_can_be_handles():
    held = []
    encoder = Encoder(other=lambda value: held.append(value) or {"handle": [len(held) - 1]})
    data = encoder.encode([abs, np.int8(1), defaultdict(lambda: 7)])
    function, number, table = rebuild(data, {"handle": lambda parts: held[parts[0]]})
    assert (function, type(number), table["new"]) == (abs, np.int8, 7)
    with pytest.raises(Malformed):
        rebuild(data)


def with_repr(function):
    return type("Thing", (), {"__repr__": function})()


def test_an_object_keeps_only_a_repr_that_lasts():
    @dataclass
    class Box:
        content: object

    def text(value):
        return decode(encode(value)).text

    assert text(Box(1)).endswith("Box(content=1)")
    for value in (object(), Box(object()), lambda: 1, with_repr(lambda _: 1 / 0), with_repr(repr)):
        assert text(value) is None
    one, other = (text(with_repr(lambda _, end=end: "x" * 10**6 + end)) for end in "ab")
    assert one != other
    assert len(one) <= 10_000


def places(data):
    """Every (container, key) in JSON data."""
    if isinstance(data, list | dict):
        for key in range(len(data)) if isinstance(data, list) else data:
            yield data, key
            yield from places(data[key])


def test_damaged_data_is_a_usable_value_or_malformed():
    chance = random.Random(0)
    samples = [json.dumps([sent(one)]) for one in STANDARD + NUMPY + PANDAS]
    parts = [json.dumps(box[key]) for one in samples for box, key in places(json.loads(one))]
    parts += map(json.dumps, [-1, 10**30, "V8", "os.system", "dateutil//etc/passwd", [10**6] * 9])
    refused = 0
    for _ in range(3000):
        data = json.loads(chance.choice(samples))
        box, key = chance.choice(list(places(data)))
        box[key] = json.loads(chance.choice(parts))
        with suppress(Malformed), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            rebuild(data)
        try:
            value = decode(data)
        except Malformed:
            refused += 1
        else:
            plain(value)
    assert 1000 < refused < 2900
