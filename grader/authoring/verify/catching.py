"""This module checks a question in which students write the tests."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from grader.authoring.verify.check import CheckResult, Subject
from grader.authoring.verify.solutions import check_reference, check_room, check_starter
from grader.common.feedback import as_text
from grader.common.text import count, listing, marks_text
from grader.judging.catching import CatchExpectation, CatchOutcome
from grader.judging.versions import Versions


def check_student_tests(subject: Subject, versions: Versions) -> Iterator[tuple[str, CheckResult]]:
    """Run each check, and yield its name and its result."""
    yield "model", _check_model(subject)
    yield "room", check_room(subject)
    yield "effort", _check_effort(subject, versions)
    yield "starter", check_starter(subject)
    yield "mistakes", _check_mistakes(versions)
    if mutants := sum(version.role == "mutants" for version in versions.wrong):
        yield "mutants", CheckResult(True, f"{mutants} that the model tests catch are asked for")


def _check_model(subject: Subject) -> CheckResult:
    """Check that the model tests earn every mark, and that all of them pass on the reference."""
    result = check_reference(subject)
    if not result.passed:
        return result
    first = next(test for test in subject.task.tests.values() if isinstance(test, CatchExpectation))
    files = subject.task.kind.as_submission(subject.reference.solution)
    runs = subject.grader.runs_with(files)
    outcome: CatchOutcome = first.run(subject.reference.program, runs)
    if outcome.set_aside or outcome.excluded:
        details = (as_text(outcome.about_set_aside(secret=False)),)
        return CheckResult(False, "a model test fails on the reference", details)
    return CheckResult(True, result.summary.replace("earns", "the model tests earn"))


def _check_effort(subject: Subject, versions: Versions) -> CheckResult:
    """Check that a file with no test, and tests that check nothing, earn nothing."""
    file, module = subject.task.kind.file_name, versions.module
    is_doctest = PurePosixPath(file).suffix != ".py" or PurePosixPath(file).stem == module

    def with_test(check: str) -> str:
        if is_doctest:
            return f'"""\n>>> import {module}\n>>> assert {check}\n\n"""\nimport {module}\n'
        return f"import {module}\n\ndef test():\n    assert {check}\n"

    idle = {
        "A file with no test": f"import {module}\n",
        "A test that always fails": with_test("False"),
        "A test that always passes": with_test("True"),
    }
    faults = []
    for what, text in idle.items():
        scores = subject.scores(subject.assess({file: text.encode()}))
        earned = (key for key in subject.question.catching if scores[key])
        faults += [f"{what} earns {marks_text(scores[key])} for `{key}`." for key in earned]
    if faults:
        return CheckResult(False, "tests that check nothing would earn marks", tuple(faults))
    return CheckResult(True, "no tests, and tests that always fail or always pass, earn nothing")


def _check_mistakes(versions: Versions) -> CheckResult:
    """Check that only its behaviour tells each known mistake from the reference."""
    mistakes = [version for version in versions.wrong if version.role == "mistakes"]
    if not mistakes:
        return CheckResult(None, "the rubric has no `mistakes`")
    faults = tuple(
        f"{mistake.name}: lacks {listing(f'`{name}`' for name in lacking)}."
        for mistake in mistakes
        if (lacking := versions.lacking_members(mistake))
    )
    if faults:
        remedy = "Give its class the public members of the reference's, or make those private."
        return CheckResult(False, "a test could catch one by its names alone", faults, remedy)
    return CheckResult(True, f"{count(len(mistakes), 'known mistake')}: each has its hint")
