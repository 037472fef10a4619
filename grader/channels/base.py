"""This module says what every channel does, and compares a case through all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from grader.channels.answer import Answer, Answered
from grader.channels.rules import Rules
from grader.common.feedback import Hold
from grader.sandbox.case import Case, Raised, Seen, Step, Tried
from grader.sandbox.job import Observation
from grader.values.equality import FIVE_DIGITS, Equality
from grader.values.order import is_reordering
from grader.values.residue import Residue

ORDER_OF_A_SET = Hold(
    "the order of a set",
    "The model solution takes its order from a set, so this may be right too. The marks wait for "
    "a person.",
)
ROUNDING = Hold(
    "tiny numbers",
    "Both numbers are so small that they may differ only by rounding. The marks wait for a person.",
)
_SINGLE_PRECISION = ("float32", "complex64", "float16")


@dataclass(frozen=True)
class ReferenceStep:
    """A `ReferenceStep` is what the reference was seen to do at step `number` of a case."""

    case: Case
    number: int
    seen: Seen

    @property
    def is_last(self) -> bool:
        return self.number == len(self.case.steps) - 1

    @property
    def gives_nothing(self) -> bool:
        return self.seen.value is None and not self.seen.raised


@dataclass(frozen=True)
class Study:
    """A `Study` is all that the reference did with one group. Channels take their answers from it.

    `raises` are the exceptions that the rubric accepts as answers, and `source` is the reference's.
    `habits` say which of its functions return nothing, and which yield.
    """

    tried: Tried
    rules: Rules
    raises: Sequence[str]
    source: str
    habits: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def steps(self) -> list[ReferenceStep]:
        return [
            ReferenceStep(case, number, seen)
            for case, all_seen in self.tried
            for number, seen in enumerate(all_seen)
        ]

    def answered(self) -> list[Answered]:
        """Return each case with what every channel keeps of it."""
        columns = [channel.store(self) for channel in self.rules.channels]
        answers = (
            Answer({key: content for part in parts for key, content in part.items()})
            for parts in zip(*columns, strict=True)
        )
        return [Answered(case, tuple(next(answers) for _ in case.steps)) for case, _ in self.tried]


class Channel(ABC):
    """A `Channel` is one way in which a step can be right or wrong.

    `name` is its key in replies and fixtures, and the name of its recorder's module. `noun` names
    it in a sentence. `in_secret` is all that is said of a difference in a hidden case.
    """

    name: str
    noun: str
    in_secret: str
    # A step's value or exception is always reported. An effect is recorded only when watched.
    is_effect = True
    # Whether the numbers inside its strings are compared as numbers.
    is_text = False

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        """Keep a channel the same object in a process that it is sent to."""
        return self.name.upper()

    def read(self, report: Any) -> Any:
        """Check what the recorder sent, which may be forged. Raise Malformed if it is not sound."""
        raise NotImplementedError

    def objection(self, step: ReferenceStep, study: Study) -> str:
        """Say why what the reference did cannot serve as an answer, if it cannot."""
        return ""

    @abstractmethod
    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        """Yield, for each of the reference's steps, the JSON data to keep as its answer."""

    def is_watched(self, rules: Rules) -> bool:
        """Return whether any of the group's answers asks something of this channel."""
        return any(self.name in answer.stored for answer in rules.answers)

    def summary(self, rules: Rules) -> str:
        """Say what is compared, for `grader fixtures` to print, or nothing if nothing is."""
        return f"the {self.noun}" if self.is_watched(rules) else ""

    @abstractmethod
    def compare(self, comparison: "Comparison") -> "Difference | None":
        """Return how a student's step differs from its answer in this channel, if it does."""

    @abstractmethod
    def describe(self, difference: "Difference") -> Iterator[str]:
        """Word a difference. The first line goes on from the step, as in "f(1) returned 2"."""

    def describe_in_secret(self, difference: "Difference") -> str:
        """Word a difference in a hidden case, with no answer and no text of the student's."""
        return self.in_secret

    def hint(self, difference: "Difference", observation: Observation) -> str:
        """Suggest the likely cause, in words that are safe for a hidden case too."""
        return ""

    def signature(self, seen: Seen) -> Any:
        """Return JSON data that is equal for students who did the same in this channel."""
        return seen.effects.get(self.name)


@dataclass(frozen=True)
class Comparison:
    """A `Comparison` sets one step of a student's against the reference's answer."""

    case: Case
    step: int
    answer: Answer
    seen: Seen
    rules: Rules

    @property
    def taken(self) -> Step:
        """Return the step itself: its line of Python, or its call's arguments."""
        return self.case.steps[self.step]

    def match(
        self, channel: Channel, part: Callable[[Answer], Any], observed: Any
    ) -> "Difference | None":
        """Compare what was `observed` with a `part` of the answer, and return any difference.

        The difference is held if it may be only one of rounding, or of the order of a set.
        """
        answer, expected = self.answer, part(self.answer)
        if not self.rules.compare.types and expected == observed:
            return None
        residue = Residue(self.rules.magnitudes(channel, part), answer.stored.get("noise"))
        equality = replace(self.equality, in_text=channel.is_text, is_rounding=residue.is_certain)
        reordered, doubtful = (
            list(map(part, some)) for some in (answer.reordered, answer.doubtful)
        )
        if is_reordering(equality, expected, reordered, observed) or (
            self.rules.compare.ignore_order and equality.same_items(expected, observed)
        ):
            return None
        if doubtful and (
            is_reordering(equality, expected, reordered + doubtful, observed)
            or any(equality.difference(other, observed) is None for other in doubtful)
        ):
            return Difference(channel, self, hold=ORDER_OF_A_SET)
        lenient = replace(equality, is_rounding=residue.is_possible)
        is_near = lenient.difference(expected, observed) is None
        return Difference(channel, self, hold=ROUNDING if is_near else None)

    @property
    def equality(self) -> Equality:
        """Return the rules' equality, with fewer digits if either side used 32-bit floats."""
        types = (*self.seen.numpy_types, *self.answer.stored.get("numpy_types", ()))
        if any(name in _SINGLE_PRECISION for name in types):
            return replace(self.rules.equality, precision=FIVE_DIGITS)
        return self.rules.equality


@dataclass(frozen=True)
class Difference:
    """A `Difference` says how a step differs from its answer in one channel.

    `detail` is the channel's own note, such as a checker's reason or a file's name. `error` is the
    student's exception, if that is what is wrong. With a `hold`, a person must decide. If it
    `is_cause`, the other channels' differences only follow from it; otherwise they are in `others`.
    """

    channel: Channel
    comparison: Comparison
    detail: Any = ""
    error: Raised | None = None
    hold: Hold | None = None
    is_cause: bool = False
    others: tuple["Difference", ...] = ()

    @property
    def case(self) -> Case:
        return self.comparison.case

    @property
    def step(self) -> int:
        return self.comparison.step

    @property
    def answer(self) -> Answer:
        return self.comparison.answer

    @property
    def seen(self) -> Seen:
        return self.comparison.seen

    @property
    def rules(self) -> Rules:
        return self.comparison.rules


def first_difference(
    expected: Answered, all_seen: Sequence[Seen], rules: Rules
) -> Difference | None:
    """Return where a case first went wrong, or None if every step that was taken is right.

    A difference that waits for a person counts only if no other is certain.
    """
    held = None
    for step, (answer, seen) in enumerate(zip(expected.answers, all_seen, strict=False)):
        comparison = Comparison(expected.case, step, answer, seen, rules)
        differences = []
        for channel in rules.compared:
            if difference := channel.compare(comparison):
                if difference.is_cause:
                    return difference
                differences.append(difference)
        if certain := [difference for difference in differences if not difference.hold]:
            return replace(certain[0], others=tuple(certain[1:])) if certain[1:] else certain[0]
        held = held or next(iter(differences), None)
    return held
