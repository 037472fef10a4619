"""Whatever a student's process sends, the tests' process reads it as data or refuses it."""

import collections
import copy
import json
import random
import types
import unittest

import pytest

from grader.sandbox.child.decoding import Malformed
from grader.sandbox.child.suites import library
from grader.sandbox.child.suites.examiner import Examiner
from grader.sandbox.child.suites.ledger import Ledger
from grader.sandbox.child.suites.link import Link
from grader.sandbox.child.suites.mirrors import is_mirrored


class Silent:
    """An end whose other process answers no question."""

    exception_parts = Link.exception_parts
    members_to_forward = Link.members_to_forward
    may_derive_from = Examiner.may_derive_from
    _shared_modules = ()

    def ask(self, *_):
        raise TypeError

    special = ask


class Stack(list):
    def push(self): ...


class Short(ValueError): ...


def honest_message():
    point = collections.namedtuple("Point", "x y")(1, 2.5)
    content = ([{1: {2}}, Stack([point])], Short("a"), KeyError(1), int, json, len, slice(1))
    return json.loads(json.dumps(Ledger(Silent(), of_tests=False).write(content, 10**6, False)))


def read(message):
    library.settle()
    ledger = Ledger(Silent(), of_tests=True)
    return ledger, ledger.read(message)


def lists_in(data):
    if isinstance(data, list):
        yield data
    for part in data.values() if isinstance(data, dict) else data:
        if isinstance(part, list | dict):
            yield from lists_in(part)


def is_inert(value):
    if library.is_class(value) and issubclass(value, BaseException):
        return not issubclass(value, KeyboardInterrupt | unittest.SkipTest)
    safe = is_mirrored(value) or not callable(value) or library.is_harmless(value)
    return safe and not isinstance(value, types.FrameType | types.CodeType)


def test_seeded_mutations_give_inert_values_or_a_refusal():
    library.settle()
    original, rng = honest_message(), random.Random(13)
    assert read(copy.deepcopy(original))[1][0] == [{1: {2}}, [(1, 2.5)]]
    pool = [part for one in lists_in(original) for part in one]
    pool += [None, -1, 2, 10**30, 1.5, "", {}, [], "eval", "type", "KeyboardInterrupt", "os"]
    pool += ["unittest.case", "SkipTest", "subprocess", "Popen", "__class__", {"number": [0]}]
    refused = 0
    for _ in range(3000):
        message = copy.deepcopy(original)
        for _ in range(rng.randint(1, 3)):
            place = rng.choice(list(lists_in(message)))
            at = rng.randint(0, len(place))
            place[at : at + rng.randint(0, 1)] = copy.deepcopy(rng.sample(pool, rng.randint(0, 1)))
        try:
            ledger, content = read(message)
        except Malformed:
            refused += 1
        else:
            assert all(map(is_inert, [*content, *ledger._objects.values()])), message
            assert not ledger.lent
    assert 300 < refused < 2900


@pytest.mark.parametrize(
    "name",
    [
        ["builtins", "eval"],
        ["builtins", "open"],
        ["builtins", "KeyboardInterrupt"],
        ["unittest.case", "SkipTest"],
        ["subprocess", "Popen"],
        ["os", "environ"],
    ],
)
def test_nothing_that_acts_can_be_named(name):
    with pytest.raises(Malformed):
        read([[[1, "named", name]], [], [], [{"number": [1]}]])
