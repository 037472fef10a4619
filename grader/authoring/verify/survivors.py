"""Whether the cases catch every mutant of the reference that can be told from it."""

from contextlib import suppress
from dataclasses import replace

from grader.authoring.further import further_groups
from grader.authoring.verify.check import AnyExpectation, Proof, Subject
from grader.authoring.verify.mutants import SPARED, Mutant, mutants
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.text import count
from grader.fixtures.derived import spread
from grader.grading.groups import AnyComparison, compared
from grader.judging.channels import Channel
from grader.judging.compare import CheckerFailed
from grader.judging.feedback import spell_case
from grader.judging.group import Comparison, Expectation
from grader.judging.suite import SuiteExpectation
from grader.values.show import show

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
    groups = _impatient(subject)
    if groups is None:
        return Proof(
            False, "the reference itself fails a group, so catching a mutant proves nothing"
        )
    tried = spread(every, _MOST_MUTANTS)
    survivors = []
    for mutant in tried:
        program = reference.program_of(replace(reference.solution, source=mutant.source))
        if all(_passed(subject.run(group, _as_read_by(group, program))) for group in groups):
            survivors.append((mutant, program))

    further = list(further_groups(subject.task, reference).values()) if survivors else []
    if more := sum(len(group.cases) for group in further):
        advice = f"No difference in {count(more, 'more case')}; it may be harmless."
    else:
        kind = "test" if subject.task.suites else "case"
        advice = f"It passes every {kind}. Add one that it fails, unless it is harmless."
    exposed, alike = [], []
    for mutant, program in survivors:
        if difference := _expose(subject, program, further):
            exposed.append(_describe(subject, mutant, difference))
        else:
            alike.append(_describe(subject, mutant, advice))

    summary = f"{len(tried) - len(survivors)} of {len(tried)} caught"
    if len(tried) < len(every):
        summary += f" (a sample of {len(every)})"
    if alike:
        summary += f"; {len(alike)} passing, with no wrong answer found"
    if not exposed:
        return Proof(True, summary, tuple(alike))
    remedy = f"Add such inputs to a group. If one is out of bounds, end the line with `# {SPARED}`."
    return Proof(False, f"{summary}; {len(exposed)} wrong but passing", (*exposed, remedy, *alike))


def _impatient(subject: Subject) -> list[AnyExpectation] | None:
    """The groups and suites, with time limits cut to suit the reference. None if it fails one."""
    groups: list[AnyExpectation] = []
    for group in subject.task.expectations.values():
        run = subject.run(group, _as_read_by(group, subject.reference.program))
        if not _passed(run):
            return None
        cpu = min(group.limits.cpu, max(_LEAST_PATIENCE_SECONDS, _PATIENCE * run.observation.cpu))
        groups.append(replace(group, limits=replace(group.limits, cpu=cpu)))
    return groups


def _names_to_mutate(subject: Subject) -> list[str]:
    """A notebook that is graded up to one of its cells holds other questions' code too."""
    if subject.question.until and not subject.task.groups:
        return sorted({name for suite in subject.task.suites.values() for name in suite.uses})
    return subject.question.graded_names


def _as_read_by(group: AnyExpectation, program: Program) -> Program:
    """Without the cells of a notebook that a suite does not run."""
    if not (isinstance(group, SuiteExpectation) and group.reference):
        return program
    cells = {piece.origin.cell for piece in group.reference.pieces}
    return replace(program, pieces=tuple(one for one in program.pieces if one.origin.cell in cells))


def _expose(subject: Subject, mutant: Program, further: list[Expectation]) -> str:
    """A wrong answer or an exception, in words. Running out of time proves no difference."""
    for group in further:
        patient = replace(group, limits=replace(group.limits, cpu=_SECONDS_TO_EXPOSE))
        run = compared(mutant, patient, subject.grader.run)
        with suppress(CheckerFailed):
            for number in run.differences:
                raised = run.exceptions.get(number)
                if not (raised and "RecursionError" in raised.types):
                    return _exposure(run, number)
    return ""


def _passed(run: AnyComparison) -> bool:
    try:
        return run.verdict is Verdict.PASSED
    except CheckerFailed:
        return False


def _exposure(run: Comparison, number: int) -> str:
    found = run.differences[number]
    step = spell_case(found.case, run.program, found.step)
    if found.channel not in (Channel.VALUE, Channel.EXCEPTION):
        return f"Exposed by {step}: it differs in its {found.channel.value}."
    ours, theirs = (
        f"raises {one.raised.types[0]}" if one.raised else f"gives {show(one.value)}"
        for one in (found.seen, found.answer)
    )
    before = "".join(f"{one}; " for one in found.case.steps[: found.step])
    return f"Exposed by {before}{step}: it {ours}; the reference {theirs}."


def _describe(subject: Subject, mutant: Mutant, finding: str) -> str:
    solution = subject.reference.solution
    place = "" if solution.cells else f", line {mutant.line}"
    return "\n".join([f"{solution.path}{place}:", *mutant.diff, finding])
