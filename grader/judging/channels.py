"""Comparing what a step did with what the reference's did, one channel at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

from grader.fixtures import Answered
from grader.judging.compare import Comparer
from grader.rubric.criterion import Printed
from grader.sandbox.case import Case, Raised, Seen

_NUMBER = re.compile(r"(?:(?<![\w.])-)?(?:\d+\.\d+|\d+|(?<![\w.])\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")


class Channel(Enum):
    """An exception where another, or none, is expected is the student's own error."""

    EXCEPTION = "exception"
    MESSAGE = "message"
    VALUE = "value"
    PRINTED = "printed text"
    ARGUMENTS = "arguments"
    FILES = "files"
    STATUS = "exit status"


_Unlike = Iterator[tuple[Channel, str]]


@dataclass(frozen=True)
class Difference:
    """Where a case first went wrong: the step, what the reference did there, and what was seen.

    `detail` is a checker's reason, or the name of a file.
    """

    case: Case
    step: int
    answer: Seen
    seen: Seen
    channel: Channel
    detail: str = ""

    @property
    def error(self) -> Raised | None:
        """The exception, if that is what is wrong."""
        return self.seen.raised if self.channel is Channel.EXCEPTION else None


def first_difference(
    expected: Answered, all_seen: Sequence[Seen], comparer: Comparer, script: bool = False
) -> Difference | None:
    """None if every step that was taken is right."""
    case = expected.case
    for step, (answer, seen) in enumerate(zip(expected.answers, all_seen, strict=False)):
        if script:
            unlike = _of_a_run(case, answer, seen, comparer)
        else:
            unlike = _of_a_step(case, step, answer, seen, comparer)
        for channel, detail in unlike:
            return Difference(case, step, answer, seen, channel, detail)
    return None


def _of_a_step(case: Case, step: int, answer: Seen, seen: Seen, comparer: Comparer) -> _Unlike:
    taken = case.steps[step]
    if answer.raised or seen.raised:
        yield from _of_an_exception(answer.raised, seen.raised, comparer)
    elif comparer.compare.checker and (isinstance(taken, tuple) or answer.value is not None):
        arguments = taken if isinstance(taken, tuple) else ()
        if (reason := comparer.ask_checker(arguments, answer.value, seen.value)) is not None:
            yield Channel.VALUE, reason
    elif not comparer.equal(answer.value, seen.value):
        yield Channel.VALUE, ""
    how = comparer.compare.printed or ("lines" if answer.printed else "ignore")
    if answer.printed is not None and not _same_text(how, answer, seen, comparer):
        yield Channel.PRINTED, ""
    if answer.arguments is not None and changed_argument(answer, seen, comparer):
        yield Channel.ARGUMENTS, ""
    if answer.files and step == len(case.steps) - 1:
        yield from _of_files(answer, seen)


def _of_a_run(case: Case, answer: Seen, seen: Seen, comparer: Comparer) -> _Unlike:
    yield from _of_an_exception(answer.raised, seen.raised, comparer)
    if comparer.compare.checker:
        given = (case.stdin, *case.argv)
        if (reason := comparer.ask_checker(given, answer.printed, seen.printed or "")) is not None:
            yield Channel.PRINTED, reason
    elif not _same_text(comparer.compare.printed or "lines", answer, seen, comparer):
        yield Channel.PRINTED, ""
    yield from _of_files(answer, seen)
    if bool(answer.value) != bool(seen.value):
        yield Channel.STATUS, ""


def _of_an_exception(wanted: Raised | None, raised: Raised | None, comparer: Comparer) -> _Unlike:
    if raised and not (wanted and wanted.types[0] in raised.types):
        yield Channel.EXCEPTION, ""
    elif wanted and not raised:
        yield Channel.VALUE, ""
    elif wanted and raised and comparer.compare.message and wanted.message != raised.message:
        yield Channel.MESSAGE, ""


def _of_files(answer: Seen, seen: Seen) -> _Unlike:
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
    texts = answer.printed or "", seen.printed or ""
    if comparer.equal(*map(PARTS[how], texts)):
        return True
    # "1,234" may be one number or two.
    ungrouped = (_GROUPED.sub(lambda found: found[0].replace(",", ""), one) for one in texts)
    return how == "numbers" and comparer.equal(*map(numbers_of, ungrouped))
