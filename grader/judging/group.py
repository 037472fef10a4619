"""Setting what a program did with a group of cases against what was expected of it."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

from grader.common.program import Program
from grader.common.record import Verdict
from grader.fixtures import Answered
from grader.judging.channels import Difference, first_difference
from grader.judging.compare import Comparer
from grader.sandbox.case import Case, Raised, Seen, pack_cases
from grader.sandbox.job import Effect, Ending, Job, JobLimits, Observation

# The order of `Ending` is the precedence; an exception, then a wrong answer, come after it.
VERDICT_OF = {
    Ending.MEMORY: Verdict.MEMORY_LIMIT,
    Ending.CPU: Verdict.TIME_LIMIT,
    Ending.WALL: Verdict.TIME_LIMIT,
    Ending.OUTPUT: Verdict.OUTPUT_LIMIT,
    Ending.CRASHED: Verdict.CRASHED,
}


@dataclass(frozen=True)
class Expectation:
    """What one group asks of a program.

    `uses` are the question's names that its cases use, and `off_limits` are modules that are
    absent on purpose. `watch` and `allowance` are its job's.
    """

    cases: tuple[Answered, ...]
    inputs: str
    comparer: Comparer
    limits: JobLimits
    hidden: bool
    off_limits: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    show_input: bool = True
    watch: tuple[Effect, ...] = ()
    allowance: float = 0.0

    def job(self, program: Program) -> Job:
        return Job(program, self.inputs, self.limits, watch=self.watch, allowance=self.allowance)

    def with_cases(self, cases: Iterable[Answered]) -> "Expectation":
        chosen = tuple(cases)
        return replace(self, cases=chosen, inputs=pack_cases(one.case for one in chosen))

    @cached_property
    def sizes(self) -> list[tuple[int, Any]]:
        return [_size_of(one.case) for one in self.cases]

    @cached_property
    def has_secret_inputs(self) -> bool:
        """Whether it is hidden, and does more than ask for variables."""
        steps = (step for one in self.cases for step in one.case.steps)
        return self.hidden and not all(
            isinstance(step, str) and step.isidentifier() for step in steps
        )

    def asks_nothing(self, script: bool) -> bool:
        """Whether code that does nothing at all would pass."""
        if self.comparer.compare.checker:
            return False
        nothing = (
            [Seen(arguments=list(step) if isinstance(step, tuple) else None) for step in steps]
            for steps in (one.case.steps for one in self.cases)
        )
        return not any(
            first_difference(one, seen, self.comparer, script)
            for one, seen in zip(self.cases, nothing, strict=True)
        )

    @cached_property
    def starts(self) -> list[int]:
        """The number of each case's first step, then the number of all steps."""
        return list(accumulate((len(one.answers) for one in self.cases), initial=0))


@dataclass(frozen=True)
class Comparison:
    """What a program did with one group, set against what was expected. Cases go by number."""

    expectation: Expectation
    program: Program
    observation: Observation

    @property
    def job(self) -> Job:
        return self.expectation.job(self.program)

    def seen_in(self, number: int) -> tuple[Seen, ...]:
        start, end = self.expectation.starts[number : number + 2]
        return self.observation.seen[start:end]

    @cached_property
    def finished(self) -> int:
        """How many cases it got to the end of."""
        steps = len(self.observation.seen)
        return sum(end <= steps for end in self.expectation.starts[1:])

    @cached_property
    def differences(self) -> dict[int, Difference]:
        comparer, script = self.expectation.comparer, self.program.script
        return {
            number: found
            for number, case in enumerate(self.expectation.cases[: self.finished + 1])
            if (found := first_difference(case, self.seen_in(number), comparer, script))
        }

    @cached_property
    def exceptions(self) -> dict[int, Raised]:
        return {number: found.error for number, found in self.differences.items() if found.error}

    @property
    def wrong_answers(self) -> list[int]:
        return [number for number in self.differences if number not in self.exceptions]

    @property
    def errors(self) -> Iterator[Raised]:
        """Every exception that is not an expected answer."""
        return filter(None, (self.observation.load_error, *self.exceptions.values()))

    @property
    def raised(self) -> Raised | None:
        return next(self.errors, None)

    @property
    def verdict(self) -> Verdict:
        if self.observation.ending is not Ending.FINISHED:
            return VERDICT_OF[self.observation.ending]
        if self.raised:
            return Verdict.EXCEPTION
        return Verdict.WRONG_ANSWER if self.differences else Verdict.PASSED

    @property
    def share(self) -> tuple[int, int]:
        """How many cases are right, and how many there are."""
        wrong = sum(number < self.finished for number in self.differences)
        return self.finished - wrong, len(self.expectation.cases)

    def smallest_first(self, numbers: Iterable[int]) -> list[int]:
        return sorted(numbers, key=self.expectation.sizes.__getitem__)


def _size_of(case: Case) -> tuple[int, Any]:
    """A line of Python is as large as the literals in it."""
    steps = [
        [node.value for node in ast.walk(ast.parse(step)) if isinstance(node, ast.Constant)]
        if isinstance(step, str)
        else step
        for step in case.steps
    ]
    return len(steps), _size([steps, case.stdin, case.argv, case.files])


def _size(value: Any) -> tuple[int, Any]:
    """How many parts an input has, then how large its numbers are."""
    if isinstance(value, int):
        return 1, abs(value)
    if isinstance(value, str | bytes):
        return len(value), 0
    if isinstance(value, dict):
        value = list(value.items())
    if not isinstance(value, list | tuple | set | frozenset):
        return 1, 0
    sizes = [_size(item) for item in value]
    return sum(parts for parts, _ in sizes), sum(magnitude for _, magnitude in sizes)
