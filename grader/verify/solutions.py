"""Grading the instructor's own files as if students had handed them in."""

from collections.abc import Iterator

from grader.analysis.answers import find_answer
from grader.fixtures.generate import known_mistakes
from grader.fixtures.solution import Solution
from grader.grading import Grader
from grader.model.record import Finding, Verdict
from grader.text import count, marks_text
from grader.verify.check import Check, Subject


def check_reference(subject: Subject) -> Check:
    findings = subject.assess(subject.reference.as_submission).findings
    faults = tuple(
        _describe(name, findings[name])
        for name in subject.automatic
        if findings[name].verdict is not Verdict.PASSED
    )
    if faults:
        return Check(False, "does not pass every automatic criterion", faults)
    return Check(True, f"earns every automatic mark ({marks_text(subject.automatic_marks)})")


def check_starter(subject: Subject) -> Check:
    if subject.question.starter is None:
        return Check(None, "the rubric names no `starter`")
    path = subject.rubric.folder / subject.question.starter
    try:
        files = {path.name: path.read_bytes()}
    except OSError as error:
        return Check(False, f"{path} cannot be read: {error.strerror}. Correct `starter`.")
    # Grading knows the starter and would call it unattempted, however well it works.
    unknown = subject.question.model_copy(update={"starter": None})
    rubric = subject.rubric.model_copy(update={"questions": {subject.name: unknown}})
    with Grader(rubric, python=subject.grader.assignment.python) as grader:
        assessment = grader.assess(files)[subject.name]
    faults = [
        f"`{name}` gives it {marks_text(score)}. Add cases that it fails, or `needs`."
        for name, score in subject.scores(assessment).items()
        if score
    ]
    if faults:
        return Check(False, "earns marks untouched", tuple(faults))
    for name, finding in assessment.findings.items():
        if finding.verdict in (Verdict.UNREADABLE, Verdict.GRADER_ERROR):
            return Check(False, "cannot be graded", (_describe(name, finding),))
    if headings := tuple(_absent_headings(subject)):
        return Check(False, "lacks the heading of a written answer", headings)
    return Check(True, "earns no marks")


def _absent_headings(subject: Subject) -> Iterator[str]:
    starter = subject.task.starter
    for name, criterion in subject.question.criteria.items():
        heading = criterion.written and criterion.written.heading
        if heading and starter and not find_answer(heading, [], starter, starter, None).position:
            yield f"`{name}` looks under `{heading}`. Add that to the starter, or correct it."


def check_mistakes(subject: Subject) -> Check:
    mistakes = known_mistakes(subject.rubric, subject.name)
    if not mistakes:
        return Check(None, "the rubric has no `mistakes`")
    faults = tuple(f"{one.path}: {fault}" for one in mistakes for fault in _faults(subject, one))
    if faults:
        return Check(False, f"{len(faults)} of {len(mistakes)} would not be recognised", faults)
    return Check(
        True, f"{count(len(mistakes), 'known mistake')}: each loses marks and gets its hint"
    )


def _faults(subject: Subject, mistake: Solution) -> Iterator[str]:
    name = mistake.path.stem
    assessment = subject.assess(mistake.as_submission)
    known = {one.name: one for one in subject.task.fixtures.known_mistakes}
    twins = [
        other for other in known if other != name and known[other].answers == known[name].answers
    ]
    lost = subject.automatic_marks - sum(
        criterion.marks
        if assessment.findings[part].verdict.held
        else subject.scores(assessment)[part]
        for part, criterion in subject.automatic.items()
    )
    if not lost:
        yield "loses no marks. Add a case that it gets wrong."
    elif twins:
        yield f"answers just as `{twins[0]}` does. Remove one, or add a case that parts them."
    elif not assessment.mistake or assessment.mistake.name != name:
        yield "does not get its hint. Hints go by answers: it must return a wrong one, in time."


def _describe(name: str, finding: Finding) -> str:
    return f"`{name}` is {finding.verdict.words}: {finding.revealed or finding.message}"
