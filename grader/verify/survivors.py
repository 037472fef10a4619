"""Whether the cases catch every mutant of the reference that can be told from it."""

from dataclasses import replace

from grader.fixtures import Case
from grader.judge.compare import CheckerFailed
from grader.judge.group import Expectation, GroupRun
from grader.judge.show import show, show_call
from grader.model.program import Program
from grader.model.record import Verdict
from grader.sandbox.job import Job, Outcome
from grader.text import count
from grader.verify.check import Check, Subject
from grader.verify.mutants import SPARED, Mutant, mutants
from grader.verify.search import Search

_MOST_MUTANTS = 300
# A mutant that is this much slower than the reference is taken to loop for ever.
_PATIENCE = 20
_LEAST_PATIENCE_SECONDS = 0.25


def check_mutants(subject: Subject) -> Check:
    function, reference = subject.question.function, subject.reference
    every = mutants(reference.source, function)
    if not every or not subject.task.groups:
        return Check(None, "there is nothing to mutate, or no group to catch it")
    groups = _impatient_groups(subject, reference.program(function))
    if groups is None:
        return Check(
            False, "the reference itself fails a group, so catching a mutant proves nothing"
        )
    how_many = min(len(every), _MOST_MUTANTS)
    tried = [every[len(every) * k // how_many] for k in range(how_many)]

    search = Search(subject)
    exposed: list[str] = []
    alike: list[str] = []
    for mutant in tried:
        program = reference.rewritten(mutant.source).program(function)
        if not all(_passes(subject, program, group) for group in groups):
            continue
        if difference := search.expose(program):
            exposed.append(_describe(subject, mutant, _exposure(function, *difference)))
        else:
            advice = f"No difference in {count(search.size, 'more call')}; it may be harmless."
            alike.append(_describe(subject, mutant, advice))

    summary = f"{how_many - len(exposed) - len(alike)} of {how_many} caught"
    if how_many < len(every):
        summary += f" (a sample of {len(every)})"
    if alike:
        summary += f"; {len(alike)} cannot be told from the reference"
    if not exposed:
        return Check(True, summary, tuple(alike))
    remedy = f"Add such inputs to a group. If one is out of bounds, end the line with `# {SPARED}`."
    return Check(False, f"{summary}; {len(exposed)} wrong but passing", (*exposed, remedy, *alike))


def _impatient_groups(subject: Subject, reference: Program) -> list[Expectation] | None:
    """The groups, with time limits cut to suit the reference; None unless it passes them."""
    groups = []
    for group in subject.task.groups.values():
        seen = subject.grader.run(Job(reference, group.inputs, group.limits))
        if not _is_right(GroupRun(group, reference, seen)):
            return None
        cpu = min(group.limits.cpu, max(_LEAST_PATIENCE_SECONDS, _PATIENCE * seen.cpu))
        groups.append(replace(group, limits=replace(group.limits, cpu=cpu)))
    return groups


def _passes(subject: Subject, program: Program, group: Expectation) -> bool:
    seen = subject.grader.run(Job(program, group.inputs, group.limits))
    return _is_right(GroupRun(group, program, seen))


def _is_right(run: GroupRun) -> bool:
    try:
        return run.verdict is Verdict.PASSED
    except CheckerFailed:
        return False


def _exposure(function: str, case: Case, outcome: Outcome) -> str:
    got = f"raises {outcome.raised.types[0]}" if outcome.raised else f"gives {show(outcome.value)}"
    wanted = f"raises {case.raises}" if case.raises else f"gives {show(case.expected)}"
    return f"Exposed by {show_call(function, case.arguments)}: it {got}; the reference {wanted}."


def _describe(subject: Subject, mutant: Mutant, finding: str) -> str:
    return "\n".join([f"{subject.reference.path}, line {mutant.line}:", *mutant.diff, finding])
