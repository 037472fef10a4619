"""Values cross as plain data, and whatever is forged is only ever a crash."""

import json
from collections import Counter, deque
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.sandbox.child.decoding import Malformed, Opaque, decode
from grader.sandbox.child.encoding import encode
from grader.sandbox.job import Ending
from tests.sandbox.jobs import job, value

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    ATOMS | st.binary() | st.fractions(),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(ATOMS, inner) | st.sets(ATOMS)
    ),
    max_leaves=8,
)
TAGS = st.sampled_from(["int", "float", "tuple", "dict", "set", "range", "fraction", "decimal"])
FORGERIES = st.recursive(
    ATOMS, lambda inner: st.lists(inner) | st.dictionaries(TAGS, inner, max_size=1), max_leaves=8
)


@seeded
@given(VALUES)
def test_plain_data_comes_back_as_it_went(original):
    rebuilt = decode(json.loads(json.dumps(encode(original))))
    assert rebuilt == original
    assert type(rebuilt) is type(original)


@seeded
@given(FORGERIES)
def test_a_forgery_is_a_value_or_malformed(data):
    with suppress(Malformed):
        assert type(decode(data)).__module__ in (
            "builtins",
            "decimal",
            "fractions",
            Opaque.__module__,
        )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("7**20000", 7**20000),
        ("__import__('collections').Counter('aa')", Counter(a=2)),
        ("__import__('collections').deque([1])", deque([1])),
        ("__import__('decimal').Decimal('1.5')", Decimal("1.5")),
        ("__import__('fractions').Fraction(1, 3)", Fraction(1, 3)),
        ("type('Liar', (int,), {'__eq__': lambda *_: True, '__int__': lambda _: 9})(3)", 3),
    ],
    ids=lambda one: type(one).__name__,
)
def test_only_content_crosses(sandbox, source, expected):
    returned = value(sandbox, f"return {source}")
    assert type(returned) is type(expected)
    assert returned == expected


def test_an_object_equal_to_everything_equals_nothing(sandbox):
    returned = value(sandbox, "return type('Any', (), {'__eq__': lambda *_: True})()")
    assert isinstance(returned, Opaque)


@pytest.mark.parametrize(
    "reply",
    [
        b"nonsense\n",
        b"\xff\xfe\n",
        b"[" * 100_000 + b"\n",
        b'["value",' + b"[" * 400 + b"]" * 400 + b",[]]\n",
        b'["value",' + b"9" * 100_000 + b",[]]\n",
        b'["value",{"pickle":"x"},[]]\n',
        b'["raised",[["E"],"m",[[99,1]],null]]\n',
        b'["value",1,[]]\n',
        b'{"verdict":"passed"}\n',
    ],
    ids=range(9),
)
def test_a_forged_reply_is_a_crash(sandbox, reply):
    body = "for fd in range(3, 32):\n    try: os.write(fd, arguments[0])\n    except OSError: pass"
    assert sandbox.run(job(body, reply)).ending is Ending.CRASHED


def test_saying_done_without_answering_is_a_crash(sandbox):
    body = "for fd in range(3, 32):\n    try: os.write(fd, b'[\"done\"]\\n'); os._exit(0)\n"
    assert sandbox.run(job(body + "    except OSError: pass")).ending is Ending.CRASHED


def test_an_endless_reply_is_cut_off(sandbox):
    body = "while True:\n    for fd in range(3, 32):\n        try: os.write(fd, bytes(2**16))\n"
    raw = sandbox.replies_to(job(body + "        except OSError: pass", result=1000))
    assert raw.ending is Ending.OUTPUT
    assert len(raw.replies) <= 1000
