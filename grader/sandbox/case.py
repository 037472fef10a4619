"""What code is asked to do, and what it is seen to do at each step.

A case holds no answer, so it may enter a student's process.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from grader.sandbox.child.decoding import decode
from grader.sandbox.child.encoding import encode

Arguments = tuple[Any, ...]
# A line of Python, or a call with its arguments as data. Calling a program runs it.
Step = str | Arguments


@dataclass(frozen=True)
class Case:
    """Steps that share their variables, with what they find around them.

    `writes` names the files that are read back after each step.
    """

    steps: tuple[Step, ...]
    stdin: str = ""
    argv: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    writes: tuple[str, ...] = ()

    @classmethod
    def of_call(cls, arguments: Iterable[Any]) -> "Case":
        return cls((tuple(arguments),))

    @property
    def arguments(self) -> Arguments | None:
        """Those of a case that is one call and nothing more."""
        step = self.steps[0]
        alone = len(self.steps) == 1 and not (self.stdin or self.argv or self.files or self.writes)
        return step if alone and isinstance(step, tuple) else None

    def packed(self) -> Any:
        """As JSON data: the arguments of a lone call, or else an object."""
        if self.arguments is not None:
            return encode(list(self.arguments))
        steps = [step if isinstance(step, str) else encode(list(step)) for step in self.steps]
        return {name: value for name, value in {**vars(self), "steps": steps}.items() if value}

    @classmethod
    def unpacked(cls, data: Any) -> "Case":
        if isinstance(data, list):
            return cls.of_call(decode(data))
        return cls(
            tuple(one if isinstance(one, str) else tuple(decode(one)) for one in data["steps"]),
            data.get("stdin", ""),
            tuple(data.get("argv", ())),
            data.get("files", {}),
            tuple(data.get("writes", ())),
        )


def pack_cases(cases: Iterable[Case]) -> str:
    """The text that a job carries."""
    return json.dumps([case.packed() for case in cases], separators=(",", ":"))


@lru_cache(maxsize=64)
def count_steps(inputs: str) -> int:
    return sum(1 if isinstance(one, list) else len(one["steps"]) for one in json.loads(inputs))


@dataclass(frozen=True)
class Raised:
    """An exception. `frames` are (piece number, line in it), outermost first.

    `types` are its class and that class's bases, by name. `module` is set on an import error.
    """

    types: tuple[str, ...]
    message: str
    frames: tuple[tuple[int, int], ...] = ()
    module: str | None = None


@dataclass(frozen=True)
class Seen:
    """What one step did. `encoded` is `value` as tagged data; a script's is its exit status.

    What was not watched is None. `arguments` are a call's as it left them, `files` has None for
    one that was not written, and `errors` is the end of what a script wrote to stderr.
    """

    value: Any = None
    encoded: Any = None
    raised: Raised | None = None
    numpy_types: tuple[str, ...] = ()
    printed: str | None = None
    arguments: list[Any] | None = None
    files: Mapping[str, str | None] | None = None
    errors: str = ""


# Cases, each with what a program did at its steps.
Tried = list[tuple[Case, tuple[Seen, ...]]]


def by_case(cases: Iterable[Case], seen: Iterable[Seen]) -> Tried:
    """The cases that a job got to the end of, each with its part of what was `seen`."""
    left = iter(seen)
    parts = ((case, tuple(islice(left, len(case.steps)))) for case in cases)
    return [(case, part) for case, part in parts if len(part) == len(case.steps)]
