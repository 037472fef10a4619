"""Whether the cases catch every mutant of the reference that can be told from it."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from grader.authoring.further import further_groups
from grader.authoring.verify.check import Proof, Subject
from grader.authoring.verify.mutants import SPARED, Mutant, mutants
from grader.authoring.verify.suites import run_once
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.text import count
from grader.fixtures.derived import spread
from grader.grading.judge.channels import Channel
from grader.grading.judge.compare import CheckerFailed
from grader.grading.judge.feedback import spell_case
from grader.grading.judge.group import Comparison, Expectation
from grader.grading.judge.show import show
from grader.grading.judge.suite import SuiteExpectation
from grader.sandbox.job import JobLimits

_MOST_MUTANTS = 300
# A mutant that is this much slower than the reference is taken to loop for ever.
_PATIENCE = 20
_LEAST_PATIENCE_SECONDS = 0.25
_SECONDS_TO_EXPOSE = 3.0


def check_mutants(subject: Subject) -> Proof:
    reference = subject.reference
    every = mutants(reference.solution.source, *_names_to_mutate(subject))
    if not every or not subject.task.expectations:
        return Proof(None, "there is nothing to mutate, or no group to catch it")
    groups = _impatient_groups(subject, reference.program)
    suites = _impatient_suites(subject)
    if groups is None or suites is None:
        return Proof(
            False, "the reference itself fails a group, so catching a mutant proves nothing"
        )
    tried = spread(every, _MOST_MUTANTS)

    search, kind = CaseSearch(subject), "test" if suites else "case"
    exposed: list[str] = []
    alike: list[str] = []
    for mutant in tried:
        program = reference.program_of(replace(reference.solution, source=mutant.source))
        if not all(_passes(subject, program, group) for group in groups):
            continue
        runs = (run_once(subject, one, _as_suites_read(program, one)) for one in suites)
        if any(run.verdict is not Verdict.PASSED for run in runs):
            continue
        if difference := search.expose(program):
            exposed.append(_describe(subject, mutant, difference))
        else:
            advice = f"No difference in {count(search.size, 'more case')}; it may be harmless."
            if not search.size:
                advice = f"It passes every {kind}. Add one that it fails, unless it is harmless."
            alike.append(_describe(subject, mutant, advice))

    summary = f"{len(tried) - len(exposed) - len(alike)} of {len(tried)} caught"
    if len(tried) < len(every):
        summary += f" (a sample of {len(every)})"
    if alike:
        summary += f"; {len(alike)} passing, with no wrong answer found"
    if not exposed:
        return Proof(True, summary, tuple(alike))
    remedy = f"Add such inputs to a group. If one is out of bounds, end the line with `# {SPARED}`."
    return Proof(False, f"{summary}; {len(exposed)} wrong but passing", (*exposed, remedy, *alike))


def _impatient_groups(subject: Subject, reference: Program) -> list[Expectation] | None:
    """The groups, with time limits cut to suit the reference; None unless it passes them."""
    groups = []
    for group in subject.task.groups.values():
        observation = subject.grader.run(group.job(reference))
        if not _is_right(Comparison(group, reference, observation)):
            return None
        groups.append(replace(group, limits=_impatient(group.limits, observation.cpu)))
    return groups


def _impatient_suites(subject: Subject) -> list[SuiteExpectation] | None:
    suites = []
    for suite in subject.task.suites.values():
        run = run_once(subject, suite, _as_suites_read(subject.reference.program, suite))
        if run.verdict is not Verdict.PASSED:
            return None
        suites.append(replace(suite, limits=_impatient(suite.limits, run.observation.cpu)))
    return suites


def _impatient(limits: JobLimits, cpu: float) -> JobLimits:
    return replace(limits, cpu=min(limits.cpu, max(_LEAST_PATIENCE_SECONDS, _PATIENCE * cpu)))


def _names_to_mutate(subject: Subject) -> list[str]:
    """A notebook that is graded up to one of its cells holds other questions' code too."""
    if subject.question.until and not subject.task.groups:
        return sorted({name for suite in subject.task.suites.values() for name in suite.uses})
    return subject.question.graded_names


def _as_suites_read(program: Program, suite: SuiteExpectation) -> Program:
    """Without the cells of a notebook that the suite does not run."""
    cells = {piece.origin.cell for piece in (suite.reference or program).pieces}
    return replace(program, pieces=tuple(one for one in program.pieces if one.origin.cell in cells))


def _passes(subject: Subject, program: Program, group: Expectation) -> bool:
    observation = subject.grader.run(group.job(program))
    return _is_right(Comparison(group, program, observation))


def _is_right(run: Comparison) -> bool:
    try:
        return run.verdict is Verdict.PASSED
    except CheckerFailed:
        return False


def _exposure(run: Comparison, number: int) -> str:
    case, found = run.expectation.cases[number], run.differences[number]
    step = spell_case(case.case, run.program, found.step)
    if found.channel not in (Channel.VALUE, Channel.EXCEPTION):
        return f"Exposed by {step}: it differs in its {found.channel.value}."
    ours, theirs = (
        f"raises {one.raised.types[0]}" if one.raised else f"gives {show(one.value)}"
        for one in (run.failing_step(number), case.answers[found.step])
    )
    before = "".join(f"{one}; " for one in case.case.steps[: found.step])
    return f"Exposed by {before}{step}: it {ours}; the reference {theirs}."


def _describe(subject: Subject, mutant: Mutant, finding: str) -> str:
    solution = subject.reference.solution
    place = "" if solution.cells else f", line {mutant.line}"
    return "\n".join([f"{solution.path}{place}:", *mutant.diff, finding])


class CaseSearch:
    """Tries cases like each group's own, compared in that group's way."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def size(self) -> int:
        return sum(len(batch.cases) for batch in self._batches)

    def expose(self, mutant: Program) -> str:
        """A wrong answer or an exception, in words. Running out of time proves no difference."""
        for batch in self._batches:
            patient = replace(batch, limits=replace(batch.limits, cpu=_SECONDS_TO_EXPOSE))
            run = Comparison(patient, mutant, self._subject.grader.run(patient.job(mutant)))
            with suppress(CheckerFailed):
                for number in run.differences:
                    raised = run.exceptions.get(number)
                    if not (raised and "RecursionError" in raised.types):
                        return _exposure(run, number)
        return ""

    @cached_property
    def _batches(self) -> list[Expectation]:
        return list(further_groups(self._subject.task, self._subject.reference).values())
