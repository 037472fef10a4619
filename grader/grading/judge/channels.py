"""Comparing what a step did with what the reference's did, one channel at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

from grader.fixtures import Answered
from grader.grading.judge.compare import Comparer
from grader.rubric.criterion import Printed
from grader.sandbox.case import Case, Seen

_NUMBER = re.compile(r"(?:(?<![\w.])-)?(?:\d+\.\d+|\d+|(?<![\w.])\.\d+)(?:[eE][-+]?\d{1,3}\b)?")


class Channel(Enum):
    """An exception where another, or none, is expected is the student's own error."""

    EXCEPTION = "exception"
    MESSAGE = "message"
    VALUE = "value"
    PRINTED = "printed text"
    ARGUMENTS = "arguments"
    FILES = "files"
    STATUS = "exit status"


@dataclass(frozen=True)
class Difference:
    """Where a case first went wrong. `detail` is a checker's reason, or the name of a file."""

    step: int
    channel: Channel
    detail: str = ""


def first_difference(
    expected: Answered, all_seen: Sequence[Seen], comparer: Comparer, script: bool = False
) -> Difference | None:
    """None if every step that was taken is right."""
    for step, (answer, seen) in enumerate(zip(expected.answers, all_seen, strict=False)):
        if seen.raised and not (answer.raised and answer.raised.types[0] in seen.raised.types):
            return Difference(step, Channel.EXCEPTION)
        compare = _of_a_run if script else _of_a_step
        for channel, detail in compare(expected.case, step, answer, seen, comparer):
            return Difference(step, channel, detail)
    return None


def _of_a_step(
    case: Case, step: int, answer: Seen, seen: Seen, comparer: Comparer
) -> Iterator[tuple[Channel, str]]:
    taken = case.steps[step]
    if answer.raised:
        yield from _of_an_exception(answer, seen, comparer)
    elif comparer.compare.checker and (isinstance(taken, tuple) or answer.value is not None):
        arguments = taken if isinstance(taken, tuple) else ()
        if (reason := comparer.ask_checker(arguments, answer.value, seen.value)) is not None:
            yield Channel.VALUE, reason
    elif not comparer.equal(answer.value, seen.value):
        yield Channel.VALUE, ""
    if answer.printed is not None and not _same_text(
        comparer.compare.printed or ("lines" if answer.printed else "ignore"),
        answer,
        seen,
        comparer,
    ):
        yield Channel.PRINTED, ""
    if answer.arguments is not None and changed_argument(answer, seen, comparer) is not None:
        yield Channel.ARGUMENTS, ""
    if answer.files and step == len(case.steps) - 1:
        yield from _of_files(answer, seen)


def _of_a_run(
    case: Case, step: int, answer: Seen, seen: Seen, comparer: Comparer
) -> Iterator[tuple[Channel, str]]:
    if answer.raised:
        yield from _of_an_exception(answer, seen, comparer)
    if comparer.compare.checker:
        given = (case.stdin, *case.argv)
        if (reason := comparer.ask_checker(given, answer.printed, seen.printed or "")) is not None:
            yield Channel.PRINTED, reason
    elif not _same_text(comparer.compare.printed or "lines", answer, seen, comparer):
        yield Channel.PRINTED, ""
    yield from _of_files(answer, seen)
    if bool(answer.value) != bool(seen.value):
        yield Channel.STATUS, ""


def _of_an_exception(answer: Seen, seen: Seen, comparer: Comparer) -> Iterator[tuple[Channel, str]]:
    if not (answer.raised and seen.raised):
        yield Channel.VALUE, ""
    elif comparer.compare.message and answer.raised.message != seen.raised.message:
        yield Channel.MESSAGE, ""


def _of_files(answer: Seen, seen: Seen) -> Iterator[tuple[Channel, str]]:
    for name, text in (answer.files or {}).items():
        written = (seen.files or {}).get(name)
        if (text is None) != (written is None) or lines_of(text or "") != lines_of(written or ""):
            yield Channel.FILES, name


def changed_argument(answer: Seen, seen: Seen, comparer: Comparer) -> tuple[int, Any, Any] | None:
    """The first argument that was left otherwise: its place, its value, and the expected one."""
    wanted, left = answer.arguments or [], seen.arguments or []
    for place, expected in enumerate(wanted):
        value = left[place] if place < len(left) else None
        if not comparer.equal(expected, value):
            return place, value, expected
    return None


def lines_of(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().split("\n")] if text.strip() else []


def numbers_of(text: str) -> list[Decimal]:
    return list(map(Decimal, _NUMBER.findall(text)))


PARTS: dict[Printed, Callable[[str], list[Any]]] = {
    "lines": lines_of,
    "words": str.split,
    "numbers": numbers_of,
    "last_line": lambda text: lines_of(text)[-1:],
    "ignore": lambda text: [],
}


def _same_text(how: Printed, answer: Seen, seen: Seen, comparer: Comparer) -> bool:
    return comparer.equal(PARTS[how](answer.printed or ""), PARTS[how](seen.printed or ""))
