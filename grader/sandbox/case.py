"""This module describes what code is asked to do, and what it is seen to do at each step.

A case holds no answer, so it may enter a student's process.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from grader.sandbox.child.decoding import decode
from grader.sandbox.child.encoding import encode

_UNDEFINED = re.compile(r"name '(\w{1,80})' is not defined")

Arguments = tuple[Any, ...]
# A line of Python, or a call with its arguments as data. Calling a program runs it.
Step = str | Arguments
# Places in a program, each a piece's number and a line in that piece.
Frames = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Case:
    """A `Case` is a series of steps that share their variables, with the input and files they get.

    `writes` names the files that are read back after each step. With `ends_plainly`, asking for
    more input than `stdin` raises EOFError, as in plain Python; see `child/keyboard.py`.
    """

    steps: tuple[Step, ...]
    stdin: str = ""
    argv: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    writes: tuple[str, ...] = ()
    ends_plainly: bool = False
    # The heading under which the program, as it loaded, drew this case's figures.
    drawn: str = ""

    @classmethod
    def of_call(cls, arguments: Iterable[Any]) -> "Case":
        return cls((tuple(arguments),))

    @classmethod
    def of_heading(cls, heading: str) -> "Case":
        """Return a case that does nothing but collect what was drawn under a heading."""
        return cls(("None",), drawn=heading)

    @property
    def arguments(self) -> Arguments | None:
        """Return the arguments of a case that is one call and nothing more, or else None."""
        step = self.steps[0]
        around = self.stdin or self.argv or self.files or self.writes or self.ends_plainly
        return step if len(self.steps) == 1 and not around and isinstance(step, tuple) else None

    def packed(self) -> Any:
        """Return the case as JSON data: the arguments of a lone call, or else an object."""
        if self.arguments is not None:
            return encode(list(self.arguments))
        steps = [step if isinstance(step, str) else encode(list(step)) for step in self.steps]
        return {name: value for name, value in {**vars(self), "steps": steps}.items() if value}

    @classmethod
    def unpacked(cls, data: Any) -> "Case":
        if isinstance(data, list):
            return cls.of_call(decode(data))
        return cls(
            tuple(step if isinstance(step, str) else tuple(decode(step)) for step in data["steps"]),
            data.get("stdin", ""),
            tuple(data.get("argv", ())),
            data.get("files", {}),
            tuple(data.get("writes", ())),
            data.get("ends_plainly", False),
            data.get("drawn", ""),
        )


def as_arguments(value: Any) -> Arguments:
    """Treat a tuple as the arguments of a call, and anything else as its only argument."""
    return value if isinstance(value, tuple) else (value,)


def pack_cases(cases: Iterable[Case]) -> str:
    """Write cases as the text that a job carries."""
    return json.dumps([case.packed() for case in cases], separators=(",", ":"))


def pack_inputs(calls: Iterable[Iterable[Any]]) -> str:
    """Return the text that a job carries, for cases that are each one call."""
    return pack_cases(map(Case.of_call, calls))


@lru_cache(maxsize=64)
def split_cases(inputs: str) -> list[str]:
    """Return the text that a job would carry for each of the cases alone."""
    return [json.dumps([case], separators=(",", ":")) for case in json.loads(inputs)]


@lru_cache(maxsize=256)
def count_steps(inputs: str) -> int:
    return sum(1 if isinstance(case, list) else len(case["steps"]) for case in json.loads(inputs))


@dataclass(frozen=True)
class Raised:
    """A `Raised` describes an exception that the code raised.

    Each of its `frames` is a piece's number and a line in that piece, outermost first.

    `types` are its class and that class's bases, by name. `module` is set on an import error.
    """

    types: tuple[str, ...]
    message: str
    frames: Frames = ()
    module: str | None = None

    @property
    def undefined_name(self) -> str:
        """Return the name that a NameError is about."""
        found = _UNDEFINED.match(self.message) if "NameError" in self.types else None
        return found[1] if found else ""


@dataclass(frozen=True)
class Seen:
    """A `Seen` records what one step did: its value or its exception, and its effects.

    `encoded` is `value` as tagged data. `effects` has what each watched channel read, by the
    channel's name; a channel that had nothing to report is absent.
    """

    value: Any = None
    encoded: Any = None
    raised: Raised | None = None
    numpy_types: tuple[str, ...] = ()
    effects: Mapping[str, Any] = field(default_factory=dict)


# Cases, each with what a program did at its steps.
Tried = list[tuple[Case, tuple[Seen, ...]]]


def by_case(cases: Iterable[Case], seen: Iterable[Seen]) -> Tried:
    """Pair each case that a job got to the end of with its part of what was `seen`."""
    left = iter(seen)
    parts = ((case, tuple(islice(left, len(case.steps)))) for case in cases)
    return [(case, part) for case, part in parts if len(part) == len(case.steps)]
