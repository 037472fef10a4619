"""This module writes one student's feedback as plain text."""

from collections.abc import Iterator
from decimal import Decimal

from grader.common.feedback import Remark, as_text
from grader.common.record import LATE
from grader.common.results import CriterionResult, QuestionResult, SubmissionResult
from grader.common.text import marks_text, one_line, printable

# Other flags are suspicions for staff to look into, not findings to hand to a student.
_FLAGS_FOR_STUDENTS = (LATE,)
_INDENT = " " * 6


def feedback_text(result: SubmissionResult, title: str = "") -> str:
    return printable("\n".join(_lines(result, title))) + "\n"


def _out_of(score: Decimal, max_score: Decimal, pending: Decimal = Decimal(0)) -> str:
    waiting = f", with {marks_text(pending)} still to be marked by a person" if pending else ""
    return f"{marks_text(score)} / {marks_text(max_score)}{waiting}"


def _lines(result: SubmissionResult, title: str) -> Iterator[str]:
    if title:
        yield title
    who = f"{result.name} ({result.id})" if result.name else result.id
    yield f"{one_line(who)}: {_out_of(result.score, result.max_score, result.pending)}"
    if result.late_penalty:
        yield (
            f"Late penalty: {marks_text(result.late_penalty)}. "
            f"Final score: {_out_of(result.final_score, result.max_score)}"
        )
    yield from (flag.message for flag in result.flags if flag.kind in _FLAGS_FOR_STUDENTS)
    for name, question in result.questions.items():
        yield ""
        yield from _question_lines(name, question)


def _question_lines(name: str, question: QuestionResult) -> Iterator[str]:
    heading = f"{question.title or name}: {_out_of(question.score, question.max_score)}"
    yield heading
    yield "-" * len(heading)
    width = max(map(len, question.criteria))
    messages = messages_said_once(question)
    for criterion_name, criterion in question.criteria.items():
        score = "?" if criterion.verdict.held else marks_text(criterion.score)
        marks = f"{score} / {marks_text(criterion.max_score)}"
        row = f"  {criterion_name:<{width}}  {marks:>9}  {criterion.verdict.words:<12}"
        yield f"{row}  {'(bonus) ' if criterion.bonus else ''}{criterion.title}".rstrip()
        if message := messages[criterion_name]:
            yield from _indented(message)
        yield from _marking_lines(criterion)
    if correction := question.correction:
        yield ""
        yield f"  A corrected copy was graded, less {marks_text(correction.deduction)}:"
        yield from _indented(f"{correction.reason}\n{correction.diff}")
    if told := fix_told(question):
        yield ""
        yield f"  {one_line(told[0])}"
        yield from _indented(told[1]) if told[1] else ()
    if question.notes:
        yield ""
        yield from (f"  {one_line(note)}" for note in question.notes)


def fix_told(question: QuestionResult) -> tuple[str, str] | None:
    """Return what the rubric lets a student know of a fix: a sentence, and perhaps the diff."""
    fix = question.fix
    if not fix or fix.shown == "nothing":
        return None
    if fix.shown == "diff":
        return "This change would make your answer right:", fix.diff
    place = f"{fix.position} of {fix.position.file}"
    return f"A small change, starting at {place}, would make your answer right.", ""


def messages_said_once(question: QuestionResult) -> dict[str, str]:
    """Return each criterion's message, without the hints that an earlier one has given."""
    messages, previous = {}, ""
    said: set[Remark] = set()
    for name, criterion in question.criteria.items():
        message, remarks = criterion.message, criterion.all_remarks
        new = as_text(remark for remark in remarks if remark not in said)
        messages[name] = "As above." if message and message == previous else new
        said.update(remark for remark in remarks if remark.is_said_once)
        previous = message or previous
    return messages


def _marking_lines(criterion: CriterionResult) -> Iterator[str]:
    if marking := criterion.marking:
        for item in marking.items:
            yield f"{_INDENT}[{'x' if item.given else ' '}] {item.text} ({marks_text(item.worth)})"
        for comment in marking.comments:
            yield from _indented(f"Marker: {comment}")


def _indented(text: str) -> Iterator[str]:
    return (f"{_INDENT}{line}".rstrip() for line in text.rstrip().split("\n"))
