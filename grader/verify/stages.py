"""The checks of each question, in order."""

from collections.abc import Callable, Iterator, Sequence

from grader.errors import GraderError
from grader.fixtures import load_fixtures
from grader.fixtures.solution import reference_of
from grader.grading import Grader
from grader.rubric.model import Rubric
from grader.verify.check import Check, Subject
from grader.verify.quoted import check_quoted
from grader.verify.room import check_room
from grader.verify.solutions import check_mistakes, check_reference, check_starter
from grader.verify.survivors import check_mutants

_CHECKS: dict[str, Callable[[Subject], Check]] = {
    "reference": check_reference,
    "room": check_room,
    "starter": check_starter,
    "quoted": check_quoted,
    "mistakes": check_mistakes,
    "mutants": check_mutants,
}


def verify(
    rubric: Rubric, questions: Sequence[str], python: str | None = None
) -> Iterator[tuple[str, str, Check]]:
    """The question, the name and the result of each check, as it ends."""
    for question in questions:
        if all(
            one.kind in ("written", "manual")
            for one in rubric.questions[question].criteria.values()
        ):
            yield question, "reference", Check(None, "a person decides every mark")
            continue
        reference = reference_of(rubric, question)
        try:
            load_fixtures(rubric, question)
        except GraderError as error:
            yield (
                question,
                "fixtures",
                Check(False, "the other checks wait for these", (str(error),)),
            )
            continue
        yield question, "fixtures", Check(True, "fresh")
        with Grader(rubric, [question], python) as grader:
            subject = Subject(rubric, question, reference, grader)
            for name, check in _CHECKS.items():
                yield question, name, check(subject)
