"""This module carries the conversation between the tests' process and the student's.

They take turns. Whoever waits for an answer serves the other's questions meanwhile, so calls
and callbacks nest as they would in one process.
"""

from __future__ import annotations

import builtins
import copy
import json
from _thread import RLock
from abc import ABC, abstractmethod
from collections.abc import Callable
from sys import getrecursionlimit, setrecursionlimit
from time import thread_time
from typing import Any, NoReturn

from ..decoding import Malformed
from ..encoding import TooLarge, to_json
from .ledger import Ledger
from .library import is_class, is_library, name_of, settle
from .mirrors import links

Keywords = tuple[tuple[str, Any], ...]

# The encoder counts an item as about one byte, and its JSON takes several.
_BYTES_FOR_ONE = 8
_NO_BOUND = 2**40
_HIGHEST_LIMIT = 2**31 - 1
_GROUP: Any = getattr(builtins, "BaseExceptionGroup", ())
# Tests may patch the modules that these come from.
_from_json = json.JSONDecoder().decode


def member(owner: type | None, name: str, target: Any) -> Any:
    """Return an attribute of `target` that is looked up on a class only, as operators do.

    For `super()` in a class method, `target` is itself a class that derives from `owner`.
    """
    is_a_subclass = is_class(target) and any(base is owner for base in target.__mro__)
    bound_to = (None, target) if is_a_subclass else (target, type(target))
    for kind in (owner or type(target)).__mro__:
        if name in vars(kind):
            found = vars(kind)[name]
            bind = getattr(type(found), "__get__", None)
            return bind(found, *bound_to) if bind else found
    raise TypeError(f"{type(target).__name__!r} object does not support {name}")


OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "dir": dir,
    "call": lambda target, arguments, keywords: target(*arguments, **dict(keywords)),
    "special": lambda owner, name, target, arguments, keywords: member(owner, name, target)(
        *arguments, **dict(keywords)
    ),
    "member": member,
    "subscript": lambda target, key: target[key],
    "copy": lambda target, deep: copy.deepcopy(target) if deep else copy.copy(target),
}


class Link(ABC):
    """A `Link` asks the other process questions, and answers those that it asks.

    `room` bounds a message of the student's, and grows with what the tests have sent. `overhead` is
    the CPU time that this process has spent on the conversation itself.
    """

    def __init__(self, pipes: list[int], room: int, of_tests: bool) -> None:
        self._incoming = open(pipes[0], "rb")  # noqa: SIM115
        self._outgoing = open(pipes[1], "wb")  # noqa: SIM115
        settle()
        self.ledger = Ledger(self, of_tests)
        self._of_tests = of_tests
        links.append(self)
        self._room = room
        self.overhead = 0.0
        self._since = thread_time()
        self._turn = RLock()
        self._depth = 0
        self._frames_a_callback = 9 if of_tests else 6

    def ask(self, operation: str, *arguments: Any) -> Any:
        with self._turn:
            self._since = thread_time()
            self._depth += 1
            try:
                self.send("ask", operation, *arguments)
                while (message := self.receive())[0] == "ask":
                    self.send(*self.perform(*message[1:]))
            except BaseException:
                # Such as a signal's handler raises. The answer would come to the wrong question.
                self.end("interrupted")
            finally:
                self._depth -= 1
                self.overhead += thread_time() - self._since
        if message[0] == "raised":
            raise self.noted(*message[1:])
        return message[1]

    def perform(self, operation: str, *arguments: Any) -> tuple[Any, ...]:
        """Carry out one of the other side's questions, and return the answer to send."""
        try:
            function = self.operation(operation, arguments)
            self.overhead += thread_time() - self._since
            try:
                if self._depth:
                    return "value", self._call_back(function, arguments)
                return "value", function(*arguments)
            finally:
                self._since = thread_time()
        except BaseException as error:
            return "raised", error, self.describe(error)

    def _call_back(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """Call a function with room on the stack for the link's own frames.

        If those counted, a recursion that is memoised in the other process would soon run out.
        """
        before = getrecursionlimit()
        raised = min(before + self._frames_a_callback, _HIGHEST_LIMIT)
        setrecursionlimit(raised)
        try:
            return function(*arguments)
        finally:
            if getrecursionlimit() == raised:
                setrecursionlimit(before)

    def send(self, *content: Any) -> None:
        room = _NO_BOUND if self._of_tests else self._room
        between_calls = self._of_tests and self._depth == 1 and content[0] == "ask"
        try:
            message = self.ledger.write((self.effects(), *content), room, between_calls)
            line = to_json(message).encode()
            if len(line) >= _BYTES_FOR_ONE * room:
                raise TooLarge("is too large")
            self._outgoing.write(line + b"\n")
            self._outgoing.flush()
        except (TooLarge, RecursionError) as error:
            self.end("too_large", str(error))
        except OSError:
            self.end("closed")
        self._room += len(line) if self._of_tests else 0

    def receive(self) -> list[Any]:
        room = self._room if self._of_tests else _NO_BOUND
        line = self._incoming.readline(_BYTES_FOR_ONE * room)
        if not line:
            self.end("closed")
        self._room += 0 if self._of_tests else len(line)
        try:
            effects, *content = self.ledger.read(_from_json(line.decode()))
            kind = content[0]
            raised = kind == "raised" and len(content) == 3
            if not (
                (kind == "ask" and type(content[1]) is str)
                or (kind == "value" and len(content) == 2)
                or (raised and issubclass(type(content[1]), BaseException))
            ):
                raise Malformed("unknown message")
            for effect in effects:
                self.apply(*effect)
        except (Malformed, ValueError, TypeError, LookupError, RecursionError):
            self.end("malformed")
        return content

    def construct(self, kind: type, arguments: tuple[Any, ...], keywords: Keywords) -> Any:
        return self.ask("call", kind, arguments, keywords)

    def special(
        self, owner: type, name: str, target: Any, arguments: tuple[Any, ...], keywords: Keywords
    ) -> Any:
        return self.ask("special", owner, name, target, arguments, keywords)

    def exception_parts(self, error: BaseException) -> tuple[Any, ...]:
        if isinstance(error, _GROUP):
            # Its arguments hold a list, and a twin is still empty when an exception is made.
            parts = error.message, error.exceptions
            return parts, parts, error.__cause__
        made_from = error.__reduce__()[1] if name_of(type(error)) else ()
        return error.args, tuple(made_from), error.__cause__

    def class_attribute(self, mirror: type, real: type | None, name: str) -> Any:
        """Look a name up on the other side's class. `real` is this side's class of that name."""
        return self.ask("getattr", mirror, name)

    def signature_of(self, target: Any) -> Any:
        """Return what `inspect.signature` looks for first, or raise AttributeError."""
        raise AttributeError("__signature__")

    def pickled(self, target: Any) -> Any:
        """Return the bytes from which `unpickled` makes one of the other side's objects again."""
        raise TypeError(f"cannot pickle the tests' {type(target).__name__!r} object")

    def members_to_forward(self, name: str, bases: list[type], members: list[str]) -> list[str]:
        return members

    def may_derive_from(self, real: type) -> bool:
        """Return whether a mirror may derive from this process's class of the same name."""
        return not is_library(real.__module__)

    def describe(self, error: BaseException) -> str:
        """Return the description that goes with an exception, for `noted` at the other end."""
        return ""

    def noted(self, error: BaseException, description: Any) -> BaseException:
        return error

    @abstractmethod
    def unpickled(self, data: bytes) -> Any:
        """Make one of the student's objects again."""

    @abstractmethod
    def operation(self, name: str, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        """Return the function that carries out a question, or raise if it may not be asked."""

    @abstractmethod
    def effects(self) -> tuple[Any, ...]:
        """Return what has happened here since the last message, and must also happen there."""

    @abstractmethod
    def apply(self, kind: str, *parts: Any) -> None:
        """Make one of the other side's effects happen here."""

    @abstractmethod
    def end(self, cause: str, detail: str = "") -> NoReturn:
        """End the conversation, and this process with it."""
