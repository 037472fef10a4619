"""Proving an assignment before it is handed out: the checks of each question, in order."""

from collections.abc import Iterator, Sequence

from grader.authoring.release.variables import decided_later
from grader.authoring.verify.check import Proof, Subject
from grader.authoring.verify.quoted import check_quoted
from grader.authoring.verify.solutions import (
    check_effort,
    check_mistakes,
    check_reference,
    check_room,
    check_starter,
)
from grader.authoring.verify.suites import check_suites
from grader.authoring.verify.survivors import check_mutants
from grader.channels.checker import CheckerFailed
from grader.common.errors import GraderError
from grader.extract.solution import require_reference
from grader.fixtures import load_fixtures
from grader.fixtures.answers import Reference
from grader.grading import Grader
from grader.rubric.model import Rubric

__all__ = ["Proof", "verify"]


def verify(
    rubric: Rubric, questions: Sequence[str], python: str | None = None
) -> Iterator[tuple[str, str, Proof]]:
    """The question, the name and the result of each check, as it ends."""
    for question in questions:
        try:
            for name, proof in _proofs(rubric, question, python):
                yield question, name, proof
        except CheckerFailed as error:
            yield question, "checker", Proof(False, f"the other checks wait, since {error}")


def _proofs(rubric: Rubric, name: str, python: str | None) -> Iterator[tuple[str, Proof]]:
    question = rubric.questions[name]
    if all(one.by_a_person for one in question.criteria.values()):
        yield "reference", Proof(None, "a person decides every mark")
        return
    if question.suites and not (question.reference or question.groups):
        yield "reference", Proof(None, "the rubric names none to try the tests on")
        return
    require_reference(rubric, name)  # Its absence is an error, and no matter of stale fixtures.
    try:
        load_fixtures(rubric, name)
    except GraderError as error:
        yield "fixtures", Proof(False, "the other checks wait for these", (str(error),))
        return
    yield "fixtures", Proof(True, "fresh")
    with Grader(rubric, [name], python) as grader:
        subject = Subject(
            rubric, name, Reference(grader.assignment.tasks[name].kind, name, grader.run), grader
        )
        yield "reference", check_reference(subject)
        if subject.task.suites:
            yield "suites", check_suites(subject)
        yield "room", check_room(subject)
        yield "effort", check_effort(subject)
        yield "starter", check_starter(subject)
        if later := decided_later(grader.assignment.tasks[name]):
            details = tuple(f"`{group}`: {reason}." for group, reason in later.items())
            yield "kit", Proof(None, "students' `check` leaves these for later", details)
        yield "quoted", check_quoted(subject)
        yield "mistakes", check_mistakes(subject)
        yield "mutants", check_mutants(subject)
