"""This module checks that some case runs each line of the reference that students must write."""

import ast
from dataclasses import replace

from grader.authoring.coverage import LINES, UNCOVERED, Coverage, Move, lines_of, moves_in
from grader.authoring.verify.asked import asked_for
from grader.authoring.verify.check import NO_INPUTS, CheckResult, Subject
from grader.common.text import count
from grader.judging.chance import FIRST_SEED, ChanceExpectation, take_trusted_runs
from grader.sandbox.job import Ending, Job

# Following each line makes Python this many times slower, at the worst.
_SLOWDOWN = 30
_MOST_SECONDS = 60.0
_MOST_PROBES = 40
_END_THE_PROCESS = "__import__('os')._exit(1)"
_REMEDY = (
    "An answer that leaves these out would get full marks. Add a case that reaches each. If "
    f"students need not write one, end its line with `# {UNCOVERED}`."
)


def check_lines(subject: Subject) -> CheckResult:
    """Follow the reference through the groups of cases, and ask the tests about what is left."""
    if not subject.task.kind.takes_inputs:
        return NO_INPUTS
    coverage = Coverage(subject.reference.solution, subject.reference.program)
    asked = asked_for(subject, coverage.tree)
    if not asked or not subject.task.expectations:
        return CheckResult(None, "no code of the reference is left for students to write")
    moves: set[Move] = set()
    for name, group in subject.task.groups.items():
        cpu = max(group.limits.cpu, min(_SLOWDOWN * group.limits.cpu, _MOST_SECONDS))
        limits = replace(group.limits, cpu=cpu, wall=group.limits.wall + cpu)
        job = replace(group.job(subject.reference.program), limits=limits, watch=(LINES,))
        observation = subject.run_job(job)
        moves |= moves_in(observation.seen)
        if isinstance(group, ChanceExpectation) and coverage.not_run(asked, moves):
            moves |= _moves_under_other_seeds(subject, group, job)
        if not coverage.not_run(asked, moves):
            break
        if observation.ending is not Ending.FINISHED:
            return CheckResult(None, f"`{name}` does not finish while its lines are followed")
    reach = _Reach(subject, coverage, coverage.lines_run(moves))
    if missed := coverage.unreached(asked, reach.is_reached):
        places = tuple(f"{coverage.solution.path}, {coverage.spell(line)}" for line in missed)
        summary = f"nothing runs {count(len(missed), 'part')} of the reference"
        return CheckResult(False, summary, places, _REMEDY)
    if reach.probes > _MOST_PROBES:
        return CheckResult(True, f"the tests run the reference's first {_MOST_PROBES} statements")
    return CheckResult(True, "every line of the reference is run")


def _moves_under_other_seeds(subject: Subject, group: ChanceExpectation, job: Job) -> set[Move]:
    """Follow the cases that depend on chance for as many runs as a student's code gets."""
    plan = next(odds for steps in group.odds.values() for odds in steps.values())
    cases = [group.cases[number].case for number in group.odds]
    taken = take_trusted_runs(job, cases, plan["runs"], plan["fresh"], FIRST_SEED, subject.run_job)
    return moves_in(seen for runs in taken for run in runs for seen in run)


class _Reach:
    """A `_Reach` says whether any case or test runs a statement.

    The tests run it if they fail when it is made to end the process.
    """

    def __init__(self, subject: Subject, coverage: Coverage, lines_run: set[int]) -> None:
        self._subject, self._coverage, self._lines_run = subject, coverage, lines_run
        self.probes = 0

    def is_reached(self, statement: ast.stmt) -> bool:
        if self._lines_run.intersection(lines_of(statement)):
            return True
        tests = self._subject.task.tests.values()
        if not tests:
            return False
        self.probes += 1
        lines, at = list(self._coverage.lines), statement.lineno - 1
        indent, rest = lines[at][: statement.col_offset], lines[at][statement.col_offset :]
        is_decorated = lines_of(statement).start < statement.lineno
        if self.probes > _MOST_PROBES or indent.strip() or rest.startswith("elif") or is_decorated:
            return True  # No line can be put before it, or there is no more time to ask.
        lines.insert(at, indent + _END_THE_PROCESS)
        reference = self._subject.reference
        program = reference.kind.load(replace(reference.solution, source="\n".join(lines)))
        return not all(self._subject.run(test, program).passed for test in tests)
