"""This module checks that the cases catch mutants: slightly wrong versions of the reference.

A mutant that passes every case is a survivor. It is exposed if some further input shows it wrong.
"""

from contextlib import suppress
from dataclasses import replace

from grader.authoring.coverage import Coverage, lines_of
from grader.authoring.further import further_groups
from grader.authoring.verify.asked import asked_for
from grader.authoring.verify.check import NO_INPUTS, CheckResult, Subject
from grader.channels.checker import CheckerFailed
from grader.channels.exception import EXCEPTION
from grader.channels.value import VALUE
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.text import count
from grader.fixtures.derived import spread
from grader.judging.group import GroupExpectation, GroupOutcome
from grader.judging.outcome import Expectation, Outcome
from grader.mutation.mutants import SPARED, Mutant, mutants
from grader.values.show import show

_MOST_MUTANTS = 300
# A mutant that is this much slower than the reference is taken to loop for ever.
_PATIENCE = 20
_LEAST_PATIENCE_SECONDS = 0.25
_SECONDS_TO_EXPOSE = 3.0


def check_mutants(subject: Subject) -> CheckResult:
    """Try mutants of the code that students write, and look for inputs that expose survivors."""
    if not subject.task.kind.takes_inputs:
        return NO_INPUTS
    reference = subject.reference
    coverage = Coverage(reference.solution, reference.program)
    asked = {
        line for statement in asked_for(subject, coverage.tree) for line in lines_of(statement)
    }
    every = mutants(reference.solution.source, lines=asked)
    if not every or not subject.task.expectations:
        return CheckResult(None, "there is nothing to mutate, or no group to catch it")
    groups = _with_short_limits(subject)
    if groups is None:
        return CheckResult(
            False, "the reference itself fails a group, so catching a mutant proves nothing"
        )
    tried = spread(every, _MOST_MUTANTS)
    survivors = []
    for number, mutant in enumerate(tried, 1):
        subject.announce(f"mutant {number} of {len(tried)} for `{subject.name}`")
        program = reference.kind.load(replace(reference.solution, source=mutant.source))
        if all(_passed(subject.run(group, program)) for group in groups):
            survivors.append((mutant, program))

    subject.announce(f"further cases for `{subject.name}`")
    further = list(further_groups(subject.task, reference).values()) if survivors else []
    if more := sum(len(group.cases) for group in further):
        advice = f"No difference in {count(more, 'more case')}; it may be harmless."
    else:
        kind = "test" if subject.task.tests else "case"
        advice = f"It passes every {kind}. Add one that it fails, unless it is harmless."
    exposed, alike = [], []
    for mutant, program in survivors:
        if difference := _expose(subject, program, further):
            exposed.append(_describe(coverage, mutant, difference))
        else:
            alike.append(_describe(coverage, mutant, advice))

    summary = f"{len(tried) - len(survivors)} of {len(tried)} caught"
    if len(tried) < len(every):
        summary += f" (a sample of {len(every)})"
    if alike:
        summary += f"; {len(alike)} passing, with no wrong answer found"
    if not exposed:
        return CheckResult(True, summary, tuple(alike))
    remedy = f"Add such inputs to a group. If one is out of bounds, end the line with `# {SPARED}`."
    return CheckResult(
        False, f"{summary}; {len(exposed)} wrong but passing", (*exposed, *alike), remedy
    )


def _with_short_limits(subject: Subject) -> list[Expectation] | None:
    """Return the criteria with time limits cut to suit the reference, or None if it fails one."""
    groups: list[Expectation] = []
    for group in subject.task.expectations.values():
        run = subject.run(group, subject.reference.program)
        if not _passed(run):
            return None
        cpu = min(group.limits.cpu, max(_LEAST_PATIENCE_SECONDS, _PATIENCE * run.observation.cpu))
        groups.append(replace(group, limits=replace(group.limits, cpu=cpu)))
    return groups


def _expose(subject: Subject, mutant: Program, further: list[GroupExpectation]) -> str:
    """Describe a further case that a mutant gets wrong. Running out of time does not count."""
    for group in further:
        patient = replace(group, limits=replace(group.limits, cpu=_SECONDS_TO_EXPOSE))
        run = patient.run(mutant, subject.run_job)
        with suppress(CheckerFailed):
            for number in run.differences:
                raised = run.exceptions.get(number)
                if not (
                    run.differences[number].hold or (raised and "RecursionError" in raised.types)
                ):
                    return _describe_difference(run, number)
    return ""


def _passed(run: Outcome) -> bool:
    try:
        return run.verdict is Verdict.PASSED
    except CheckerFailed:
        return False


def _describe_difference(run: GroupOutcome, number: int) -> str:
    found = run.differences[number]
    step = run.spell(number, found.step)
    if found.channel not in (VALUE, EXCEPTION):
        return f"Exposed by {step}: it differs in its {found.channel.noun}."
    seen, answer = found.seen, found.answer
    ours = f"raises {seen.raised.types[0]}" if seen.raised else f"gives {show(seen.value)}"
    theirs = f"raises {answer.raises}" if answer.raises else f"gives {show(answer.value)}"
    before = "".join(f"{earlier}; " for earlier in found.case.steps[: found.step])
    return f"Exposed by {before}{step}: it {ours}; the reference {theirs}."


def _describe(coverage: Coverage, mutant: Mutant, finding: str) -> str:
    place = f"{coverage.solution.path}, {coverage.place(mutant.line)}:"
    return "\n".join([place, *mutant.diff, finding])
