"""This package tests an assignment before it is handed out.

Some checks look for a rubric that is too lax, by grading wrong code. Others look for one that is
too strict, by grading the reference with less room, or under other conditions.
"""

from collections.abc import Callable, Iterator, Sequence

from grader.authoring.release.variables import decided_later
from grader.authoring.verify.catching import check_student_tests
from grader.authoring.verify.check import CheckResult, Subject
from grader.authoring.verify.elsewhere import check_elsewhere
from grader.authoring.verify.lines import check_lines
from grader.authoring.verify.quoted import check_quoted
from grader.authoring.verify.solutions import (
    check_effort,
    check_headings,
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

__all__ = ["CheckResult", "verify"]

_REMAKE = (
    "They lack some of what the reference does, such as what it prints, so a wrong answer may "
    "pass. Run `grader fixtures`."
)
_WRITE_MODEL_TESTS = (
    "If no test can catch one of the wrong versions, every student loses its marks. Write tests "
    "that catch them all, and give the question `model_tests: FILE`."
)


def verify(
    rubric: Rubric,
    questions: Sequence[str],
    python: str | None = None,
    announce: Callable[[str], None] = lambda work: None,
) -> Iterator[tuple[str, str, CheckResult]]:
    """Run every check, and yield the question's name, the check's name and its result.

    `announce` is told of each piece of work as it starts.
    """
    for question in questions:
        announce(f"the checks of `{question}`")
        try:
            for name, result in _check_question(rubric, question, python, announce):
                yield question, name, result
        except CheckerFailed as error:
            yield question, "checker", CheckResult(False, f"the other checks wait, since {error}")


def _check_question(
    rubric: Rubric, name: str, python: str | None, announce: Callable[[str], None]
) -> Iterator[tuple[str, CheckResult]]:
    question = rubric.questions[name]
    if all(criterion.by_a_person for criterion in question.criteria.values()):
        yield "reference", CheckResult(None, "a person decides every mark")
        yield "starter", check_headings(rubric, question)
        return
    if question.suites and not (question.reference or question.groups):
        warning = "Nothing shows that the marks can be earned. Give the question a `reference`."
        yield "reference", CheckResult(None, "there is none to try the tests on", (warning,))
        return
    require_reference(rubric, name)  # Its absence is an error, and no matter of stale fixtures.
    try:
        fixtures = load_fixtures(rubric, name)
    except GraderError as error:
        yield "fixtures", CheckResult(False, "the other checks wait for these", (str(error),))
        return
    if any(group.is_outdated for group in fixtures.groups.values()):
        yield "fixtures", CheckResult(False, "were made by an older grader", remedy=_REMAKE)
        return
    yield "fixtures", CheckResult(True, "fresh")
    if question.student_tests and not question.model_tests:
        summary = "nothing shows that the marks can be earned"
        yield "model", CheckResult(False, summary, remedy=_WRITE_MODEL_TESTS)
        return
    with Grader(rubric, [name], python) as grader:
        reference = Reference(grader.assignment.tasks[name].kind, name, grader.run)
        subject = Subject(rubric, name, reference, grader, announce)
        if fixtures.versions:
            yield from check_student_tests(subject, fixtures.versions)
            return
        yield "reference", check_reference(subject)
        if subject.task.suites:
            yield "suites", check_suites(subject)
        yield "room", check_room(subject)
        yield "elsewhere", check_elsewhere(subject)
        yield "effort", check_effort(subject)
        yield "starter", check_starter(subject)
        if later := decided_later(grader.assignment.tasks[name]):
            details = tuple(f"`{group}`: {reason}." for group, reason in later.items())
            yield "kit", CheckResult(None, "students' `check` leaves these for later", details)
        yield "quoted", check_quoted(subject)
        yield "mistakes", check_mistakes(subject)
        yield "lines", check_lines(subject)
        yield "mutants", check_mutants(subject)
