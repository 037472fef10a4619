"""This module writes and reads the messages between the two processes.

An object that is not a value gets a number when it first crosses. A message is
`[introductions, fillings, dropped, content]`: the objects that are new, what each changed twin
now holds, the numbers that the sender has forgotten, and then what it has to say.
"""

from __future__ import annotations

import sys
import types
from abc import ABCMeta
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from ..decoding import Malformed, rebuild
from ..encoding import Encoder
from . import library, zones
from .mirrors import SPECIAL, Mirror, mirror_class
from .twins import CONTAINERS, Twin, is_array, is_table, twin_of

_IMMUTABLE = (int, float, complex, str, bytes, tuple, frozenset)
PLAIN = (*_IMMUTABLE, *CONTAINERS)
_ALWAYS_VALUES = frozenset({type(None), bool, range, *_IMMUTABLE})
_VALUE_PACKAGES = frozenset({"datetime", "decimal", "fractions", "pathlib", "numpy", "pandas"})
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
# These lead to the tests' source and variables, so the student's process gets None for them.
INSIDES = (types.FrameType, types.CodeType, types.TracebackType, types.CellType)
_CONTAINERS = {kind.__name__: kind for kind in CONTAINERS}
# Every twin is looked at in every message, so their number is kept down between calls.
_MOST_TWINS = 1000
_SLOW_TO_SEND_AGAIN = 256


def plain_base(kind: type) -> Any:
    return next((base for base in PLAIN if issubclass(kind, base)), None)


class Ledger(Encoder):
    """A `Ledger` numbers the objects that cross a `link`: the tests' even, the student's odd."""

    def __init__(self, link: Any, of_tests: bool) -> None:
        super().__init__(other=self._refer)
        self._link = link
        self._of_tests = of_tests
        self._next = 0 if of_tests else 1
        self._objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._classes: dict[int, int] = {}
        self._twins: dict[int, Twin] = {}
        self._introductions: list[Any] = []
        self._unfilled: deque[int] = deque()
        self._dropped: list[int] = []
        self._dropped_by_them: list[int] = []
        self._reading = 0
        self._in_a_table = False
        # The ids of our own objects that the other process may ask about.
        self.lent: set[int] = set()
        self._made: set[int] = set()

    def write(self, content: tuple[Any, ...], room: int, between_calls: bool) -> list[Any]:
        self.room, fillings = room, []
        self._unfilled.extend(n for n, twin in self._twins.items() if twin.has_changed())
        if between_calls and len(self._twins) > _MOST_TWINS and not self._unfilled:
            self._drop([n for n, twin in self._twins.items() if type(twin.value) in CONTAINERS])
        encoded = self._items(content, 0)
        while self._unfilled:
            number = self._unfilled.popleft()
            held = self._twins[number].held
            fillings.append(
                [number, self._items(held, 0) if type(held) is list else self._table(held)]
            )
        if not self._reading:
            self._drop([number for number in self._twins if self._is_spare(number)])
        message = [self._introductions, fillings, self._dropped, encoded]
        self._introductions, self._dropped = [], []
        return message

    def read(self, message: Any) -> list[Any]:
        """Return a message's content, and take in its new objects and its changed containers.

        Hashing a mirrored key asks the other process, so this may be entered again.
        """
        self._reading += 1
        try:
            introductions, fillings, dropped, content = message
            self._dropped_by_them += dropped
            for number, kind, parts in introductions:
                if type(number) is not int or self._is_ours(number) or number in self._objects:
                    raise ValueError("a number that is taken")
                self._meet(number, kind, self._rebuild(parts))
            for number, items in fillings:
                self._twins[number].fill(self._rebuild(items))
                self._twins[number].fillings += 1
            rebuilt = list(self._rebuild(content))
            while self._reading == 1 and self._dropped_by_them:
                self._forget(self._dropped_by_them.pop())
            return rebuilt
        except (MemoryError, Malformed):
            raise
        except Exception as error:
            raise Malformed(type(error).__name__) from None
        finally:
            self._reading -= 1

    def tidy(self) -> None:
        """Let the other process free the objects that nothing here stands for any longer."""
        theirs = (number for number in self._objects if not self._is_ours(number))
        self._drop([n for n in theirs if n not in self._twins and self._holders(n) == 0])

    def is_ours(self, value: Any) -> bool:
        return self._is_ours(self._numbers.get(id(value), self._next))

    def mark_as_made(self, value: Any) -> None:
        """Note that this side has made one of the other's objects, by calling its class."""
        if id(value) in self._numbers:
            self._made.add(self._numbers[id(value)])

    def was_made(self, value: Any) -> bool:
        """Return whether this side made the object, and has not had it back as a result since."""
        return self._numbers.get(id(value)) in self._made

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _ALWAYS_VALUES:
            return super().encode(value, depth)
        if id(value) in self._numbers:
            return {"number": [self._numbers[id(value)]]}
        if kind is slice:
            return {"slice": self._items((value.start, value.stop, value.step), depth)}
        if kind in CONTAINERS:
            parts = kind.__name__, _setting_of(value)
            return self._introduce(value, "container", self._items(parts, depth))
        if zoned := zones.parts_of(value):
            return {"zoned_value": self._items(zoned, depth)}
        if is_table(value) and not self._in_a_table:
            return self._introduce(value, "table", [self._table(value)])
        packages = (str(base.__module__).partition(".")[0] for base in kind.__mro__[:-1])
        is_subclass = plain_base(kind) and not str(kind.__module__).startswith("numpy")
        if issubclass(kind, _VIEWS):
            return super().encode(value, depth)
        # The codec would make a list of a matrix, or of a masked array.
        is_subclass = is_subclass or (is_array(value) and not self._in_a_table)
        if is_subclass or issubclass(kind, BaseException) or _VALUE_PACKAGES.isdisjoint(packages):
            return self._refer(value)
        return self._table(value, depth)

    def _table(self, value: Any, depth: int = 0) -> Any:
        """Encode a value whole, so that the arrays inside a table do not become twins."""
        before, self._in_a_table = self._in_a_table, True
        try:
            return super().encode(value, depth)
        finally:
            self._in_a_table = before

    def _refer(self, value: Any) -> Any:
        if id(value) in self._numbers:
            return {"number": [self._numbers[id(value)]]}
        if self._of_tests and issubclass(type(value), INSIDES):
            return None
        if name := self._name(value):
            return self._introduce(value, "named", list(name))
        if library.is_class(value):
            return self._class(value)
        kind, base = type(value), plain_base(type(value))
        if issubclass(kind, BaseException):
            parts = self._items(self._link.exception_parts(value), 1)
        elif base in _IMMUTABLE:
            parts = self._items(
                base.__getnewargs__(value) if base is not frozenset else [base(value)], 1
            )
        else:
            parts = self._items([_setting_of(value)], 1) if base else []
        self.lent.add(id(value))
        return self._introduce(value, "object", [self._class(kind), *parts])

    def _name(self, value: Any) -> tuple[str, str] | None:
        return library.name_of(value) if self._of_tests or library.is_harmless(value) else None

    def _class(self, kind: type) -> Any:
        """Encode a class of ours, for the other process to derive its mirrors from."""
        if type(kind) is Mirror or kind is object or kind in PLAIN:
            return self._refer(kind)
        if issubclass(kind, BaseException) and self._name(kind):
            return self._refer(kind)
        if id(kind) not in self._classes:
            members = [name for name in vars(kind) if type(name) is str]
            unset = [name for name in members if name in SPECIAL and vars(kind)[name] is None]
            bases = [self._class(base) for base in kind.__bases__]
            parts = [str(kind.__module__), kind.__qualname__, bases, members, unset]
            self._classes[id(kind)] = self._introduce(kind, "class", parts)["number"][0]
            if library.is_library(kind.__module__):
                # As a value it may still go by name.
                del self._numbers[id(kind)]
            else:
                self.lent.add(id(kind))
        return {"number": [self._classes[id(kind)]]}

    def _introduce(self, value: Any, kind: str, parts: list[Any]) -> Any:
        number, self._next = self._next, self._next + 2
        self._introductions.append([number, kind, parts])
        self._keep(number, value)
        if number in self._twins and kind != "table":
            self._unfilled.append(number)
        return {"number": [number]}

    def _keep(self, number: int, value: Any) -> None:
        self._objects[number] = value
        self._numbers[id(value)] = number
        if issubclass(type(value), CONTAINERS) or is_table(value):
            self._twins[number] = twin_of(value)

    def _rebuild(self, data: Any) -> Any:
        tags = {"number": self._look_up, "slice": _slice, "zoned_value": zones.from_parts}
        return rebuild(data, tags)

    def _look_up(self, parts: list[Any]) -> Any:
        self._made.discard(parts[0])
        return self._objects[parts[0]]

    def _meet(self, number: int, kind: str, parts: list[Any]) -> None:
        counterpart: Any
        if kind == "container":
            counterpart = _with_setting(_CONTAINERS[parts[0]](), parts[1])
        elif kind == "table" and is_table(parts[0]):
            counterpart = parts[0]
        elif kind == "named":
            counterpart = self._named(*parts)
        elif kind == "class":
            counterpart = self._mirror(*parts)
        elif kind == "object":
            counterpart = self._instance(*parts)
        else:
            raise ValueError("unknown introduction")
        self._keep(number, counterpart)
        if kind == "class" and isinstance(counterpart._real_, ABCMeta):
            counterpart._real_.register(counterpart)

    def _named(self, module: str, name: str) -> Any:
        library.load(module)
        found = library.find(module, name)
        if not library.name_of(found) or (self._of_tests and not library.is_harmless(found)):
            raise ValueError("nothing of that name may cross")
        return found

    def _mirror(self, module: str, name: str, bases: Any, members: Any, unset: Any) -> type:
        if not all(type(text) is str for text in (module, name, *members)):
            raise TypeError("no names")
        for base in bases:
            if not (
                type(base) is Mirror or base in (object, *PLAIN) or issubclass(base, BaseException)
            ):
                raise TypeError("no such base")
        real: Any = None if library.is_runner(module) else library.find(module, name)
        members = self._link.members_to_forward(name, bases, members)
        if not library.is_class(real) or type(real) is Mirror:
            real = None
        elif self._link.may_derive_from(real) and library.is_safe_base(real):
            # `except` goes by the true bases alone.
            bases = [*(base for base in bases if type(base) is Mirror), real]
        elif issubclass(real, BaseException):
            real = None
        return mirror_class(self._link, module, name, tuple(bases), members, unset, real)

    def _instance(self, kind: Any, *parts: Any) -> Any:
        if issubclass(kind, BaseException):
            return _exception(kind, *parts)
        if type(kind) is not Mirror:
            return object()
        base: Any = plain_base(kind) or object
        if base in CONTAINERS:
            return _with_setting(base.__new__(kind), *parts)
        return base.__new__(kind, *parts)

    def _is_ours(self, number: int) -> bool:
        return number % 2 == self._next % 2

    def _holders(self, number: int) -> int:
        """Count the references to an object, besides this ledger's and this call's."""
        return sys.getrefcount(self._objects[number]) - 2 - (number in self._twins)

    def _is_spare(self, number: int) -> bool:
        """Return whether our copy of a container can be dropped.

        A large one from the other process is kept, since sending it again is slow, unless it keeps
        changing.
        """
        if self._holders(number) or id(self._objects[number]) in self.lent:
            return False
        twin = self._twins[number]
        size = len(twin.held) if type(twin.held) is list else twin.held.size
        return self._is_ours(number) or size < _SLOW_TO_SEND_AGAIN or twin.fillings > 1

    def _drop(self, numbers: list[int]) -> None:
        self._dropped += numbers
        for number in numbers:
            self._forget(number)

    def _forget(self, number: int) -> None:
        if not library.is_class(self._objects[number]):
            value = self._objects.pop(number)
            self._twins.pop(number, None)
            self._made.discard(number)
            self._numbers.pop(id(value), None)
            self.lent.discard(id(value))


def _slice(parts: list[Any]) -> slice:
    return slice(*parts)


def _setting_of(container: Any) -> Any:
    """Return what a container has besides items: its `maxlen` or its `default_factory`."""
    for base, name in ((deque, "maxlen"), (defaultdict, "default_factory")):
        if issubclass(type(container), base):
            return vars(base)[name].__get__(container)
    return None


def _with_setting(container: Any, setting: Any) -> Any:
    if issubclass(type(container), deque):
        deque.__init__(container, (), setting)
    elif issubclass(type(container), defaultdict):
        defaultdict.__init__(container, setting)
    return container


def _exception(kind: Any, arguments: tuple[Any, ...], made_from: Any, cause: Any) -> Any:
    """Make the other side's exception again here. A library's class is called with `made_from`."""
    error = None
    if type(kind) is not Mirror:
        with suppress(Exception):
            error = kind(*made_from)
    if error is None:
        base = next(
            base for base in kind.__mro__ if base.__module__ == "builtins" and type(base) is type
        )
        error = base.__new__(kind, *arguments)
    vars(BaseException)["args"].__set__(error, arguments)
    if cause is not None:
        error.__cause__ = cause
    return error
