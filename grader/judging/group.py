"""This module runs a program on a group of cases, and compares its answers with the reference's."""

import ast
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Protocol

from grader.channels import Answered, Difference, Rules, first_difference
from grader.channels.arguments import ARGUMENTS, ArgumentsLeft
from grader.channels.checker import CheckerFailed
from grader.channels.exit import end_of
from grader.channels.value import fields_wanted
from grader.common.feedback import Feedback, Hold, Remark
from grader.common.files import digest
from grader.common.program import Program
from grader.common.record import Verdict
from grader.judging.feedback import explain_group, tell_in_full
from grader.judging.outcome import VERDICT_OF, Expectation, Outcome
from grader.sandbox.case import Case, Raised, Seen, by_case, pack_cases
from grader.sandbox.job import Conditions, Ending, Job, Observation, Run


class Wording(Protocol):
    """A `Wording` supplies those words of the feedback that depend on a question's kind."""

    loading: str
    before_the_cases: str

    def spell(self, case: Case, program: Program, step: int = -1) -> str: ...

    def hint(self, difference: Difference, program: Program) -> str: ...


@dataclass(frozen=True, kw_only=True)
class GroupExpectation(Expectation):
    """A `GroupExpectation` holds a group's cases, with the reference's answers to them.

    `inputs` are the cases as a job carries them. `allowance` is the CPU time that reporting the
    answers may take.
    """

    cases: tuple[Answered, ...]
    inputs: str
    rules: Rules
    wording: Wording
    conditions: Conditions = field(default_factory=Conditions)
    show_input: bool = True
    allowance: float = 0.0

    @property
    def settings(self) -> object:
        return self.limits, self.show_input

    def job(self, program: Program) -> Job:
        return Job(
            program,
            self.inputs,
            self.limits,
            watch=self.rules.watched,
            fields=self._fields,
            conditions=self.conditions,
            allowance=self.allowance,
            withheld_data=self.withheld_data,
        )

    def run(self, program: Program, run_job: Run) -> "GroupOutcome":
        """Run the group. If a checker fails, that is raised only when the outcome is looked at."""
        outcome = GroupOutcome(self, program, run_job(self.job(program)))
        with suppress(CheckerFailed):
            return self.with_plain_ends(outcome, run_job)
        return outcome

    def with_plain_ends(self, outcome: "GroupOutcome", run_job: Run) -> "GroupOutcome":
        """Try again each case that failed after the empty line which follows the end of its input.

        Code that reads until EOFError is right in plain Python, so it must be right here.
        """
        numbers = [
            number
            for number, difference in outcome.differences.items()
            if not difference.case.ends_plainly
            and any(end_of(seen).ran_out for seen in outcome.seen_in(number))
        ]
        if not numbers:
            return outcome
        cases = [replace(self.cases[number].case, ends_plainly=True) for number in numbers]
        # A bare `except` in a loop would now swallow the EOFError for ever.
        cpu = min(self.limits.cpu, math.ceil(2 * outcome.observation.cpu + 0.5))
        job = replace(outcome.job, inputs=pack_cases(cases), limits=replace(self.limits, cpu=cpu))
        all_seen = list(outcome.observation.seen)
        for number, (_, seen) in zip(numbers, by_case(cases, run_job(job).seen), strict=False):
            if not first_difference(self.cases[number], seen, self.rules):
                all_seen[self.starts[number] : self.starts[number + 1]] = seen
        return replace(outcome, observation=replace(outcome.observation, seen=tuple(all_seen)))

    def with_cases(self, cases: Iterable[Answered]) -> "GroupExpectation":
        """Return a group that compares as this one does, with other cases."""
        chosen = tuple(cases)
        return replace(self, cases=chosen, inputs=pack_cases(answered.case for answered in chosen))

    @cached_property
    def _fields(self) -> dict[str, list[str]]:
        return fields_wanted(answer for answered in self.cases for answer in answered.answers)

    @cached_property
    def sizes(self) -> list[tuple[int, Any]]:
        """Return each case's size, by which feedback shows the smallest failure first."""
        return [_size_of(answered.case) for answered in self.cases]

    @cached_property
    def only_names_variables(self) -> bool:
        """Return whether every step is a bare name, which asks for a variable's value."""
        steps = (step for answered in self.cases for step in answered.case.steps)
        return all(isinstance(step, str) and step.isidentifier() for step in steps)

    @property
    def has_secret_inputs(self) -> bool:
        return self.hidden and not self.only_names_variables

    @property
    def asks_nothing(self) -> bool:
        """Return whether code that does nothing at all would pass."""
        if self.rules.checker:
            return False
        return not any(
            first_difference(answered, list(map(_idle, answered.case.steps)), self.rules)
            for answered in self.cases
        )

    @cached_property
    def starts(self) -> list[int]:
        """Return the number of each case's first step, and then the number of all steps."""
        return list(accumulate((len(answered.answers) for answered in self.cases), initial=0))


@dataclass(frozen=True)
class GroupOutcome(Outcome):
    """A `GroupOutcome` is what a program did with one group. Cases are known by their numbers."""

    expectation: GroupExpectation
    program: Program
    observation: Observation

    @property
    def cases_can_interfere(self) -> bool:
        """Return whether an earlier case could be the cause of a later case's answer."""
        return not self.program.script

    @property
    def fails_by_its_odds(self) -> bool:
        """Return whether a case failed in a way that only many runs of it could show."""
        return False

    @property
    def typical_steps(self) -> Sequence[Seen]:
        """Return what each step did, in a form that is equal for code with the same mistake."""
        return self.observation.seen

    def seen_in(self, number: int) -> tuple[Seen, ...]:
        """Return what the program did at each step of one case."""
        start, end = self.expectation.starts[number : number + 2]
        return self.observation.seen[start:end]

    @cached_property
    def finished(self) -> int:
        """Count the cases that the program ran to their end."""
        steps = len(self.observation.seen)
        return sum(end <= steps for end in self.expectation.starts[1:])

    @cached_property
    def differences(self) -> dict[int, Difference]:
        """Return the first difference in each case that has one, by the case's number."""
        rules = self.expectation.rules
        return {
            number: difference
            for number, case in enumerate(self.expectation.cases[: self.finished + 1])
            if (difference := first_difference(case, self.seen_in(number), rules))
        }

    @cached_property
    def exceptions(self) -> dict[int, Raised]:
        return {number: found.error for number, found in self.differences.items() if found.error}

    @property
    def wrong_answers(self) -> list[int]:
        """List the cases that differ from the reference in some way other than an exception."""
        return [number for number in self.differences if number not in self.exceptions]

    @property
    def errors(self) -> Iterator[Raised]:
        return filter(None, (self.observation.load_error, *self.exceptions.values()))

    @property
    def verdict(self) -> Verdict:
        if self.observation.ending is not Ending.FINISHED:
            return VERDICT_OF[self.observation.ending]
        if self.raised:
            return Verdict.EXCEPTION
        return Verdict.WRONG_ANSWER if self.differences else Verdict.PASSED

    @property
    def share(self) -> tuple[int, int]:
        wrong = sum(number < self.finished for number in self.differences)
        return self.finished - wrong, len(self.expectation.cases)

    @property
    def hold(self) -> Hold | None:
        """Return why a doubtful case holds the marks, unless a surely wrong one lost them all."""
        holds = [difference.hold for difference in self.differences.values()]
        is_lost = not all(holds) and not self.expectation.proportional
        if is_lost or self.observation.ending is not Ending.FINISHED:
            return None
        return next(filter(None, holds), None)

    def explain(self, known_mistake: str = "") -> Feedback:
        return explain_group(self, known_mistake)

    def failures_in_full(self) -> Iterator[tuple[Remark, ...]]:
        return (tell_in_full(self, number) for number in self.smallest_first(self.differences))

    @property
    def signature(self) -> str:
        if not self.wrong_answers:
            return ""
        failures = [
            (number, found.step, found.error.types[0] if found.error else _what_was_seen(found))
            for number, found in self.differences.items()
        ]
        return digest(self.finished, failures)[:12]

    def spell(self, number: int, step: int = -1) -> str:
        """Write one step of a case as its student would type it."""
        if (number, step) not in self._spelt:
            case = self.expectation.cases[number].case
            self._spelt[number, step] = self.expectation.wording.spell(case, self.program, step)
        return self._spelt[number, step]

    @cached_property
    def _spelt(self) -> dict[tuple[int, int], str]:
        """Hold each step that has been written out, since several reports quote the same ones."""
        return {}

    def smallest_first(self, numbers: Iterable[int]) -> list[int]:
        return sorted(numbers, key=self.expectation.sizes.__getitem__)


def _what_was_seen(first: Difference) -> list[Any]:
    return [found.channel.signature(found.seen) for found in (first, *first.others)]


def _idle(step: object) -> Seen:
    """Return what code that does nothing would be seen to do at a step."""
    return Seen(
        effects={ARGUMENTS.name: ArgumentsLeft([], list(step), [])} if type(step) is tuple else {}
    )


def _size_of(case: Case) -> tuple[int, Any]:
    """Measure a case, for showing the smallest first. A line of Python goes by its literals."""
    steps = [
        [node.value for node in ast.walk(ast.parse(step)) if isinstance(node, ast.Constant)]
        if isinstance(step, str)
        else step
        for step in case.steps
    ]
    return len(steps), _size([steps, case.stdin, case.argv, case.files])


def _size(value: Any) -> tuple[int, Any]:
    """Return how many parts an input has, and how large its numbers are."""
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
