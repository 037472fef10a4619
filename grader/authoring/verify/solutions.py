"""This module grades the instructor's own files as if students had handed them in."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from grader.analysis.answers import find_answer
from grader.authoring.verify.check import CheckResult, Subject
from grader.channels import Answered
from grader.channels.printed import PRINTED
from grader.common.record import Finding, Verdict
from grader.common.text import count, marks_text
from grader.extract import Bundle
from grader.extract.solution import Solution, known_mistakes
from grader.grading import Grader
from grader.judging.group import GroupExpectation
from grader.judging.outcome import Expectation, Outcome
from grader.kinds import Handout
from grader.rubric.model import Question, Rubric
from grader.sandbox.job import Ending, JobLimits
from grader.values.parts import floats_in

_DECIMAL = re.compile(r"\d+(?:\.\d+)?[eE]-\d+|\d+\.\d+")
_TRIES = 3
_ANY_LIMIT = "the limit that it meets"
_LIMIT_OF = {
    Ending.CPU: "`cpu`",
    Ending.WALL: "`wall`",
    Ending.MEMORY: "`memory_mb`",
    Ending.OUTPUT: "`result_mb`, `scratch_mb` or `scratch_files`",
}
_NO_HEADING = "lacks the heading of a written answer"


def check_reference(subject: Subject) -> CheckResult:
    """Check that the reference earns every mark that no person has to give."""
    findings = subject.assess(subject.task.kind.as_submission(subject.reference.solution)).findings
    faults = tuple(
        _describe(name, findings[name])
        for name in subject.automatic
        if findings[name].verdict is not Verdict.PASSED
    )
    if faults:
        return CheckResult(False, "does not pass every automatic criterion", faults)
    marks = sum((criterion.marks for criterion in subject.automatic.values()), Decimal(0))
    return CheckResult(True, f"earns every automatic mark ({marks_text(marks)})")


def check_effort(subject: Subject) -> CheckResult:
    """Check that neither doing nothing nor answering 0 is enough."""
    if not subject.task.groups:
        return CheckResult(None, "there is no group of cases")
    faults = tuple(f"`{name}`: {_unwatched(subject, name)}" for name in subject.task.idle_groups)
    if faults:
        return CheckResult(False, "code that does nothing would earn marks", faults)
    groups = subject.task.groups.items()
    if lax := tuple(f"`{name}`: {why}" for name, group in groups for why in _zero_passes(group)):
        remedy = "Remove `tolerance`, so that floats are compared to nine digits, or lower it."
        return CheckResult(False, "the `tolerance` lets 0 pass for an answer", lax, remedy)
    return CheckResult(True, "code that does nothing fails every group")


def _zero_passes(group: GroupExpectation) -> Iterator[str]:
    """Yield a fault if 0 passes in most cases with floats. One or two may be rounding residue."""
    tolerance = group.rules.compare.tolerance
    if not tolerance:
        return
    largest = [max(map(abs, _floats_of(answered)), default=0) for answered in group.cases]
    sizes = [size for size in largest if size]
    small = [size for size in sizes if math.isclose(0, size, rel_tol=tolerance, abs_tol=tolerance)]
    if 2 * len(small) > len(sizes):
        yield f"0 passes in {len(small)} of {count(len(largest), 'case')}, as for {max(small):.3g}."


def _floats_of(answered: Answered) -> Iterator[float]:
    for answer in answered.answers:
        yield from floats_in(answer.value)
        yield from map(float, _DECIMAL.findall(answer.stored.get(PRINTED.name, "")))


def _unwatched(subject: Subject, name: str) -> str:
    """Say why a group asks for nothing."""
    compare = subject.task.groups[name].rules.compare
    if compare.printed == "ignore" or compare.arguments is False:
        return "`compare` leaves out all that the reference does. Remove that setting."
    return "no case has an answer. Add one that returns a value, or a step that uses the object."


def check_starter(subject: Subject) -> CheckResult:
    """Check that the file which students start from can be graded, and earns nothing."""
    if subject.question.starter is None:
        return CheckResult(None, "the rubric names no `starter`")
    path = subject.rubric.folder / subject.question.starter
    try:
        files = {path.name: path.read_bytes()}
    except OSError as error:
        return CheckResult(False, f"{path} cannot be read: {error.strerror}. Correct `starter`.")
    # Grading knows the starter and would call it unattempted, however well it works.
    unknown = subject.question.model_copy(update={"starter": None})
    rubric = subject.rubric.model_copy(update={"questions": {subject.name: unknown}})
    with Grader(rubric, python=subject.grader.assignment.python) as grader:
        question_record = grader.assess(files)[subject.name]
    faults = [
        f"`{name}` gives it {marks_text(score)}. Add cases that it fails, or `needs`."
        for name, score in subject.scores(question_record).items()
        if score
    ]
    if faults:
        return CheckResult(False, "earns marks untouched", tuple(faults))
    for name, finding in question_record.findings.items():
        if finding.verdict in (Verdict.UNREADABLE, Verdict.GRADER_ERROR):
            return CheckResult(False, "cannot be graded", (_describe(name, finding),))
    if headings := tuple(_absent_headings(subject.question, subject.task.starter)):
        return CheckResult(False, _NO_HEADING, headings)
    return CheckResult(True, "earns no marks")


def check_headings(rubric: Rubric, question: Question) -> CheckResult:
    """Check that students will find where to write the answers of a question that has no code."""
    starter = Handout(rubric).starter
    if headings := tuple(_absent_headings(question, starter)):
        # A question that names no starter may be meant for a file of the student's own.
        return CheckResult(False if question.starter else None, _NO_HEADING, headings)
    if starter and any(criterion.written for criterion in question.criteria.values()):
        return CheckResult(True, "has the heading of each written answer")
    return CheckResult(None, "there is no heading to look for, or no starter to look in")


def _absent_headings(question: Question, starter: Bundle | None) -> Iterator[str]:
    for name, criterion in question.criteria.items():
        heading = criterion.written and not criterion.written.cell and criterion.written.heading
        if heading and starter and not find_answer(heading, [], starter, starter, None).position:
            yield f"`{name}` looks under `{heading}`. Add that to the starter, or correct it."


def check_mistakes(subject: Subject) -> CheckResult:
    """Check that each known mistake loses marks, and gets the hint that was written for it."""
    mistakes = known_mistakes(subject.rubric, subject.name)
    if not mistakes:
        return CheckResult(None, "the rubric has no `mistakes`")
    faults = tuple(
        f"{mistake.path}: {fault}" for mistake in mistakes for fault in _faults_of(subject, mistake)
    )
    if faults:
        return CheckResult(
            False, f"{len(faults)} of {len(mistakes)} would not be recognised", faults
        )
    return CheckResult(
        True, f"{count(len(mistakes), 'known mistake')}: each loses marks and gets its hint"
    )


def _faults_of(subject: Subject, mistake: Solution) -> Iterator[str]:
    name = mistake.path.stem
    question_record = subject.assess(subject.task.kind.as_submission(mistake))
    known = {stored.name: stored for stored in subject.task.fixtures.known_mistakes}
    twins = [
        other for other in known if other != name and known[other].answers == known[name].answers
    ]
    scores = subject.scores(question_record)
    lost = any(
        scores[part] < criterion.marks and not question_record.findings[part].verdict.held
        for part, criterion in subject.automatic.items()
    )
    if not lost:
        yield "loses no marks. Add a case that it gets wrong."
    elif twins and subject.task.groups:
        yield f"answers just as `{twins[0]}` does. Remove one, or add a case that parts them."
    elif subject.task.groups and (
        not question_record.mistake or question_record.mistake.name != name
    ):
        yield "does not get its hint. Hints go by answers: it must return a wrong one, in time."


def _describe(name: str, finding: Finding) -> str:
    return f"`{name}` is {finding.verdict.words}: {finding.revealed or finding.message}"


def check_room(subject: Subject) -> CheckResult:
    """Check that the reference passes with half of each limit, so that slower answers fit too."""
    task = subject.task
    if not task.expectations:
        return CheckResult(None, "there is no group of cases")
    runs = {name: _best_run(subject, group) for name, group in task.expectations.items()}
    faults = [
        f"`{name}` fails with half of each limit. Raise {_tight_limit(run)}, or ease the cases."
        for name, run in runs.items()
        if run.verdict is not Verdict.PASSED
        and (name in task.groups or _tight_limit(run) != _ANY_LIMIT)
    ]
    times = {
        name: (run.observation.cpu, task.expectations[name].limits.cpu)
        for name, run in runs.items()
    }
    for name, budget in task.budgets.items():
        needs = subject.question.criteria[name].needs
        total = sum(runs[group].observation.cpu for group in needs if group in runs)
        times[name] = total, budget
        if total > budget / 2:
            faults.append(f"`{name}` takes {total:.2f} s of {budget:g} s. Raise `total_cpu`.")
    if faults:
        return CheckResult(False, "the reference needs over half of a limit", tuple(faults))
    name, (cpu, limit) = max(times.items(), key=lambda item: item[1][0] / item[1][1])
    return CheckResult(
        True, f"under half of every limit; nearest on CPU: `{name}`, {cpu:.2f} of {limit:g} s"
    )


def _best_run(subject: Subject, group: Expectation) -> Outcome:
    """Run the reference with halved limits, and again if a busy machine may have timed it out."""
    halved = replace(group, limits=_halved(group.limits))
    for _ in range(_TRIES):
        run = subject.run(halved, subject.reference.program)
        if run.observation.ending not in (Ending.CPU, Ending.WALL):
            break
    return run


def _halved(limits: JobLimits) -> JobLimits:
    return JobLimits(
        cpu=limits.cpu / 2,
        wall=limits.wall / 2,
        memory=limits.memory // 2,
        result=limits.result // 2,
        scratch=limits.scratch // 2,
        scratch_files=(limits.scratch_files + 1) // 2,
        recursion=limits.recursion // 2,
    )


def _tight_limit(run: Outcome) -> str:
    """Name the rubric's key for the limit that a run met."""
    raised = {name for error in run.errors for name in error.types}
    if "RecursionError" in raised:
        return "`recursion`"
    return _LIMIT_OF.get(run.observation.ending, _ANY_LIMIT)
