"""This module describes what the reference did, in the form in which the fixtures keep it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.sandbox.case import Arguments, Case
from grader.sandbox.child.decoding import decode
from grader.sandbox.child.encoding import encode


@dataclass(frozen=True)
class Answer:
    """An `Answer` is what the reference did at one step. `stored` has each channel's JSON data.

    It may also have what the reference did when it was run again: `reordered` answers are as right
    as this one, and `doubtful` ones may be.
    """

    stored: Mapping[str, Any]

    @cached_property
    def value(self) -> Any:
        return decode(self.stored.get("value"))

    @property
    def raises(self) -> str | None:
        """Return the name of the exception that the step must raise, if it must raise one."""
        name: str | None = self.stored.get("exception")
        return name

    @cached_property
    def reordered(self) -> list["Answer"]:
        return list(map(Answer, self.stored.get("reordered", ())))

    @cached_property
    def doubtful(self) -> list["Answer"]:
        return list(map(Answer, self.stored.get("doubtful", ())))

    def with_another(self, key: str, other: "Answer") -> "Answer":
        """Return this answer with `other` added to its `reordered` or `doubtful` ones."""
        return Answer({**self.stored, key: [*self.stored.get(key, ()), other.stored]})


@dataclass(frozen=True)
class Answered:
    """`Answered` is a case, with the reference's answer at each step.

    `arguments`, `expected` and `raises` are meant for a case that is a single call.
    """

    case: Case
    answers: tuple[Answer, ...]

    @classmethod
    def of_call(cls, arguments: Arguments, value: Any = None, raises: str = "") -> "Answered":
        stored = {"exception": raises} if raises else {"value": encode(value)}
        return cls(Case.of_call(arguments), (Answer(stored),))

    @property
    def arguments(self) -> Arguments:
        return self.case.arguments or ()

    @property
    def expected(self) -> Any:
        return self.answers[-1].value

    @property
    def raises(self) -> str | None:
        return self.answers[-1].raises

    @property
    def odds(self) -> dict[int, dict[str, Any]]:
        """Return what the fixtures say of each step that depends on chance, by its number."""
        steps = enumerate(answer.stored.get("chance") for answer in self.answers)
        return {step: odds for step, odds in steps if odds}

    def entry(self) -> dict[str, Any]:
        """Return this as a file of fixtures holds it."""
        return {"case": self.case.packed(), "answers": [answer.stored for answer in self.answers]}

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> "Answered":
        return cls(Case.unpacked(entry["case"]), tuple(map(Answer, entry["answers"])))
