"""Proving an assignment before it is handed out: the checks of each question, in order."""

from collections.abc import Callable, Iterator, Sequence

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
from grader.common.errors import GraderError
from grader.fixtures import load_fixtures
from grader.fixtures.answers import Reference
from grader.fixtures.solution import reference_of
from grader.grading import Grader
from grader.rubric.model import Rubric

__all__ = ["Proof", "verify"]

_CHECKS: dict[str, Callable[[Subject], Proof]] = {
    "reference": check_reference,
    "room": check_room,
    "effort": check_effort,
    "starter": check_starter,
    "quoted": check_quoted,
    "mistakes": check_mistakes,
    "mutants": check_mutants,
}


def verify(
    rubric: Rubric, questions: Sequence[str], python: str | None = None
) -> Iterator[tuple[str, str, Proof]]:
    """The question, the name and the result of each check, as it ends."""
    for question in questions:
        if all(one.by_a_person for one in rubric.questions[question].criteria.values()):
            yield question, "reference", Proof(None, "a person decides every mark")
            continue
        asked = rubric.questions[question]
        if asked.suites and not (asked.reference or asked.groups):
            yield question, "reference", Proof(None, "the rubric names none to try the tests on")
            continue
        reference_of(rubric, question)
        try:
            load_fixtures(rubric, question)
        except GraderError as error:
            yield (
                question,
                "fixtures",
                Proof(False, "the other checks wait for these", (str(error),)),
            )
            continue
        yield question, "fixtures", Proof(True, "fresh")
        with Grader(rubric, [question], python) as grader:
            subject = Subject(rubric, question, Reference(rubric, question, grader.run), grader)
            for name, check in _CHECKS.items():
                yield question, name, check(subject)
                if check is check_reference and asked.suites:
                    yield question, "suites", check_suites(subject)
