"""This module is the tests' end of the link, which decides what the student's process may see."""

from __future__ import annotations

import inspect
import json
import logging
import operator
import sys
import types
import unittest
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn
from unittest.mock import NonCallableMock

from . import library
from .ledger import plain_base
from .link import OPERATIONS, Keywords, Link
from .mirrors import ARITHMETIC, DESCRIPTOR, SPECIAL, is_mirrored
from .surroundings import Surroundings
from .twins import CONTAINERS

_COMPARISONS = {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")}
# With these, a test can measure how far a result is from the answer.
_MEASURES = {
    f"__{side}{name}__": (getattr(operator, f"__{name}__"), side == "r")
    for name in ("sub", "truediv", "xor", "and", "or")
    for side in ("", "r", "i")
}
_SIZES = {"__abs__", "__bool__", "__len__", "__iter__", "__getitem__", "__array__", "__neg__"}
_SIZES |= {"__int__", "__float__", "__complex__", "__index__", "__round__"}
_READABLE = SPECIAL | {
    f"__{name}__"
    for name in ("name", "qualname", "doc", "module", "annotations", "members", "match_args")
}
_READABLE |= {"__dataclass_fields__", "__dataclass_params__"}
# What a class decorator needs. It may not decide how the class's objects compare.
_OF_A_GIVEN_CLASS = (SPECIAL - _COMPARISONS) | {"__init__", "__doc__"}
_ALWAYS_FORWARDED = {"__repr__", "__str__", "__format__"}
# Methods with which tests compare a plain value or a table with the answer.
_MATCHERS = {"equals", "startswith", "endswith", "issubset", "issuperset", "isdisjoint"}
_MATCHERS |= {"difference", "symmetric_difference", "intersection"}
_CHECKERS = ("unittest", "_pytest", "numpy", "pandas")
# What these classes define steers the verdict, or looks up names for its caller.
_NOT_FOR_STUDENTS = (NonCallableMock, unittest.TestCase, str, types.ModuleType)
_LONGEST_DESCRIPTION = 10_000
_VERY_MANY_ITEMS = 50_000
_MOST_CALLS_LISTED, _LONGEST_LISTED = 1_000, 200


class Examiner(Link):
    """An `Examiner` passes on the tests' uses of the student's objects, but never an answer.

    `note` tells the grading process something, and `stop` ends the run. `raised` has the student's
    exceptions, each with its description. `withheld` has the class of each object that was kept
    from a comparison, since the other operand may be the answer.
    """

    def __init__(
        self,
        request: dict[str, Any],
        note: Callable[..., None],
        stop: Callable[[str, str], NoReturn],
    ) -> None:
        super().__init__(request["pipes"], request["room"], of_tests=True)
        self.words = frozenset(request["suite"]["words"])
        self._shared_modules = request["suite"]["shared_modules"]
        self.surroundings = Surroundings(self._shared_modules)
        self.raised: list[tuple[BaseException, Any]] = []
        self.withheld: list[str] = []
        self.claimed_overhead = 0.0
        # How many answers have come that a test could act on. Finding a function is not one.
        self.consulted = 0
        self._warnings: list[tuple[Any, ...]] = []
        # The ids of the modules that the tests imported, and of the classes that they used.
        self._used: set[int] = set()
        # The tests' own classes that they passed to a function, as to a decorator, by id.
        self._given_classes: dict[int, type] = {}
        # The student's objects that may be how far a result is from the answer, by id.
        self._distances: dict[int, Any] = {}
        self._equal_to_anything: dict[type, bool] = {}
        self._note, self._stop = note, stop
        self._items_taken = 0
        # `grader release` asks what the tests call the reference with.
        self._calls_to_list = _MOST_CALLS_LISTED if "lists_calls" in request["suite"] else 0

    def end(self, cause: str, detail: str = "") -> NoReturn:
        self._stop("stopped", cause)

    @property
    def met_an_error(self) -> bool:
        """Return whether the code raised anything but `AttributeError`, which pytest provokes."""
        return any(not isinstance(error, AttributeError) for error, _ in self.raised)

    def begin_test(self) -> None:
        self.raised.clear()
        self.withheld.clear()
        self._distances.clear()
        self._items_taken = 0
        self.ledger.tidy()

    # What the tests do with a student's object.

    def construct(self, kind: type, arguments: tuple[Any, ...], keywords: Keywords) -> Any:
        self.withheld.clear()
        instance = super().construct(kind, arguments, keywords)
        self.ledger.mark_as_made(instance)
        return instance

    def special(
        self, owner: type, name: str, target: Any, arguments: tuple[Any, ...], keywords: Keywords
    ) -> Any:
        def forward(*given: Any) -> Any:
            return Link.special(self, owner, name, target, given, keywords)

        if name in ("__exit__", "__aexit__") and arguments and self._is_verdict(arguments[1]):
            left = forward(AssertionError, AssertionError(), None)
            return False if name == "__exit__" else self._awaited(left, is_heeded=False)
        if name in DESCRIPTOR and any(map(_holds_tests, arguments)):
            # Keeping an object in a class of tests does not hand that class over to it.
            return target
        if name == "__await__":
            return self._awaited(target).__await__()
        if arguments and self._is_answer(name, target, arguments[0]):
            return self._compare_here(name, target, arguments[0])
        if id(target) in self._distances and name in _SIZES:
            self.withheld.append(type(target).__name__)
            raise TypeError(f"{name} is not asked of such an object")
        if name == "__call__":
            # The test went on, so nothing that was withheld has made it fail.
            self.withheld.clear()
            classes = filter(library.is_class, arguments)
            self._given_classes.update(
                {id(kind): kind for kind in classes if _is_plain_class(kind)}
            )
        elif name in ("__next__", "__anext__"):
            self._items_taken += 1
            if self._items_taken == _VERY_MANY_ITEMS:
                self._note("iterating")
        if name == "__call__" and self._calls_to_list:
            return self._listed(forward, arguments, keywords)
        result = forward(*arguments)
        if name in ARITHMETIC and self._may_measure(name, target, arguments):
            if not is_mirrored(result) or plain_base(type(result)):
                is_measure = name in _MEASURES
                return (
                    self._compare_here(name, target, *arguments) if is_measure else NotImplemented
                )
            self._distances[id(result)] = result
        if name == "__eq__" and result is True and owner not in self._equal_to_anything:
            self._equal_to_anything[owner] = False
            with suppress(Exception):
                self._equal_to_anything[owner] = forward(object()) is True
        if name == "__eq__" and self._equal_to_anything.get(owner):
            return target is arguments[0]
        if name == "__call__" and result.__class__ is types.CoroutineType:
            return self._awaited(result)
        return result

    def _listed(self, call: Any, arguments: tuple[Any, ...], keywords: Keywords) -> Any:
        """Make a call, and tell the grading process its arguments and its answer."""
        self._calls_to_list -= 1
        given = _spelt([*arguments, *(value for _, value in keywords)])
        result = call(*arguments)
        self._note("called", [given, _spelt(result)])
        return self._awaited(result) if result.__class__ is types.CoroutineType else result

    async def _awaited(self, awaitable: Any, is_heeded: bool = True) -> Any:
        """Let the student's event loop and the tests' take turns, so that tasks overlap."""
        import asyncio

        task = self.ask("start_task", awaitable)
        try:
            await asyncio.sleep(0)
            while self.ask("advance_task", task) is not True:
                await asyncio.sleep(0)
        except asyncio.CancelledError:
            self.ask("cancel_task", task)
            raise
        result = self.ask("task_result", task)
        return result if is_heeded else None

    def pickled(self, target: Any) -> Any:
        return self.ask("pickle", target)

    def unpickled(self, data: bytes) -> Any:
        """Have the student's process unpickle an object, since unpickling runs code."""
        return self.ask("unpickle", data)

    def may_derive_from(self, real: type) -> bool:
        """Return whether a mirror may derive from this class, as it may from a given exception.

        Another class's methods would run in the tests' process, on the student's data.
        """
        return issubclass(real, BaseException) and real.__module__ in self._shared_modules

    def members_to_forward(self, name: str, bases: list[type], members: list[str]) -> list[str]:
        """Return the members of a student's class that its mirror asks the student's process for.

        A subclass of a number, text or tuple is just that, unless the suite names the class.
        """
        base = next(filter(None, map(plain_base, bases)), None)
        if base is None or base in CONTAINERS or name.rpartition(".")[2] in self.words:
            return members
        kept = _ALWAYS_FORWARDED | _COMPARISONS
        return [member for member in members if member in kept or not hasattr(base, member)]

    def _is_verdict(self, error: Any) -> bool:
        failed = isinstance(error, AssertionError) or not isinstance(error, (Exception, type(None)))
        return failed and self.ledger.is_ours(error)

    def _is_answer(self, name: str, target: Any, operand: Any) -> bool:
        """Return whether `operand` may be what the test expects, rather than an input."""
        if name in _COMPARISONS:
            return not is_mirrored(operand)
        named = id(type(target)) in self._used
        if name == "__contains__":
            return not named
        if name not in _MEASURES or is_mirrored(operand):
            return False
        return _is_in_a_checker() or not named

    def _may_measure(self, name: str, target: Any, arguments: tuple[Any, ...]) -> bool:
        """Return whether this arithmetic may be the distance between a result and the answer.

        An object that a test has just made is an input. Any other may be a result, so arithmetic
        on it must give another object, whose size is then never asked for.
        """
        has_plain_operand = name in _MEASURES and not all(map(is_mirrored, arguments))
        is_a_result = not self.ledger.was_made(target)
        return (has_plain_operand and is_a_result) or id(target) in self._distances

    def _compare_here(self, name: str, target: Any, operand: Any) -> Any:
        base = plain_base(type(target))
        if name == "__contains__" and hasattr(type(target), "__iter__"):
            return any(item == operand for item in target)
        is_opaque = base or id(target) in self._distances
        plain = NotImplemented if is_opaque else self.ask("plain", target)
        if plain is not NotImplemented and not is_mirrored(plain):
            method, is_reflected = _MEASURES.get(name) or (getattr(operator, name), False)
            return method(operand, plain) if is_reflected else method(plain, operand)
        self.withheld.append(type(target).__name__)
        if name == "__contains__":
            raise TypeError(f"argument of type {type(target).__name__!r} is not iterable")
        own = getattr(base, name, None) if base else None
        return own(target, operand) if own else NotImplemented

    def _matcher(self, target: Any, name: str, method: Any) -> Any:
        """Wrap a method such as `equals`, so that it is never shown a plain value."""

        def match(*arguments: Any, **keywords: Any) -> Any:
            is_named = id(type(target)) in self._used and not _is_in_a_checker()
            if is_named or all(map(is_mirrored, (*arguments, *keywords.values()))):
                return method(*arguments, **keywords)
            self.withheld.append(type(target).__name__)
            base = plain_base(type(target))
            if not hasattr(base, name):
                raise TypeError(f"`{name}` is not asked of such an object")
            return getattr(base, name)(target, *arguments, **keywords)

        return match

    # What the student's process asks.

    def operation(self, name: str, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        if name == "stdin" and arguments[0] in ("read", "readline"):
            return _read
        if name not in OPERATIONS and name != "signature":
            raise TypeError("the tests' objects cannot be used in that way")
        owner, attribute = None, None
        if name in ("special", "member"):
            owner, attribute, target = arguments[:3]
        elif name.endswith("attr"):
            target, attribute = arguments[:2]
        else:
            target = arguments[0]
        if id(target) not in self.ledger.lent or not (
            owner is None or owner in type(target).__mro__
        ):
            raise TypeError("the tests did not hand this object over")
        if name in ("call", "special") and any("." in key for key, _ in arguments[-1]):
            raise TypeError("keywords must be names")
        if id(target) in self._given_classes and _may_decorate(name, attribute):
            return OPERATIONS[name]
        if name.endswith("attr") or name in ("special", "member"):
            _check_attribute(target, attribute, name)
        return OPERATIONS.get(name, _parameters)

    def exception_parts(self, error: BaseException) -> tuple[Any, ...]:
        """Take an exception apart, but send nothing of a failed assertion: it holds the answer."""
        return ((), (), None) if self._is_verdict(error) else super().exception_parts(error)

    def noted(self, error: BaseException, description: Any) -> BaseException:
        if not self._is_verdict(error):
            try:
                self.raised.append((error, json.loads(description[:_LONGEST_DESCRIPTION])))
            except (ValueError, TypeError, RecursionError):
                self.end("malformed")
        return error

    def effects(self) -> tuple[Any, ...]:
        return tuple(self.surroundings.changes())

    def apply(self, kind: str, *parts: Any) -> None:
        shape = (kind, *map(type, parts))
        if shape == ("overhead", int):
            self.claimed_overhead = min(max(parts[0], 0), 10**12) / 1e6
        elif shape in (("stdout", str), ("stderr", str)):
            getattr(sys, kind).write(parts[0])
        elif shape == ("log", str, int, str):
            logging.getLogger(parts[0]).log(parts[1], parts[2])
        elif kind == "warning" and issubclass(parts[0], Warning) and type(parts[1]) is str:
            self._warnings.append(parts)
        else:
            raise ValueError("unknown effect")

    def ask(self, operation: str, *arguments: Any) -> Any:
        is_lookup = operation == "getattr" and arguments[1][:1] != "_"
        if (is_lookup or operation == "call") and library.is_class(arguments[0]):
            self._used.add(id(arguments[0]))
        counts = is_lookup or operation not in ("getattr", "import", "library", "listen")
        self.consulted += counts
        try:
            result = super().ask(operation, *arguments)
            if operation == "import":
                self._used.add(id(result))
            if is_lookup and is_mirrored(result):
                self.consulted -= 1
                if arguments[1] in _MATCHERS and id(arguments[0]) not in self._used:
                    return self._matcher(arguments[0], arguments[1], result)
            return result
        finally:
            # A filter may make one an error, and a student's own class asks to be constructed.
            while self._warnings:
                kind, text = self._warnings.pop(0)
                warnings.warn(text, kind, stacklevel=1)


def _spelt(value: Any) -> str:
    """Return a value's `repr`, or nothing if it has none or is too long to be a row of a table."""
    with suppress(Exception):
        return text if len(text := repr(value)) <= _LONGEST_LISTED else ""
    return ""


def _is_in_a_checker() -> bool:
    """Return whether the caller is a library that checks results, such as unittest."""
    frame: Any = sys._getframe()
    while frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame.f_globals.get("__name__", "").partition(".")[0] in _CHECKERS


def _is_plain_class(kind: type) -> bool:
    """Return whether this is a class that the tests define, and that holds no test."""
    return not (is_mirrored(kind) or library.is_library(kind.__module__) or _holds_tests(kind))


def _may_decorate(operation: str, name: Any) -> bool:
    """Return whether a decorator may do this to the class that it was given."""
    if type(name) is not str or operation not in ("getattr", "setattr"):
        return False
    is_reading_all = (operation, name) == ("getattr", "__dict__")
    return is_reading_all or name in _OF_A_GIVEN_CLASS or not name.startswith("__")


def _parameters(function: Any) -> tuple[Any, ...]:
    """Return a function's parameters, without their default values.

    A default value may be the answer, so the student's process learns only that there is one.
    """
    return tuple(
        (parameter.name, int(parameter.kind), parameter.default is not parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
    )


def _holds_tests(value: Any) -> bool:
    """Return whether this is a class of tests, or an object of such a class."""
    kind = value if library.is_class(value) else type(value)
    if is_mirrored(kind):
        return False
    members = (pair for base in kind.__mro__ for pair in vars(base).items())
    return issubclass(kind, unittest.TestCase) or any(
        name.startswith("test") and not is_mirrored(member) for name, member in members
    )


def _check_attribute(target: Any, name: Any, operation: str) -> None:
    """Raise unless the student's process may use this attribute of an object it was given."""
    kind = target if library.is_class(target) else type(target)
    theirs = library.is_library(kind.__module__)
    if (operation, name) == ("setattr", "__signature__") and isinstance(target, NonCallableMock):
        # pyplot does this to `show`, which tests often replace.
        allowed = True
    elif type(name) is not str or (
        operation in ("setattr", "delattr") and (kind is target or name.startswith("__"))
    ):
        allowed = False
    elif name.startswith("__"):
        allowed = name in _READABLE or (name == "__dict__" and not theirs and kind is not target)
    elif name.startswith("_") and theirs and not issubclass(kind, tuple):
        allowed = (kind.__module__, name, operation) == ("dataclasses", "_field_type", "getattr")
    else:
        allowed = not any(
            issubclass(kind, closed) and (hasattr(closed, name) or closed is types.ModuleType)
            for closed in _NOT_FOR_STUDENTS
        )
    if not allowed or (
        issubclass(kind, unittest.TestCase) and name not in SPECIAL and name[0] == "_"
    ):
        raise AttributeError(f"{kind.__name__!r} object has no attribute {name!r}")


def _read(method: str, size: Any) -> Any:
    """Read the tests' standard input. pytest's own refuses that, and is taken for empty."""
    try:
        return getattr(sys.stdin, method)(*[size][: size not in (-1, None)])
    except OSError:
        return ""
