"""This module runs candidate fixes on a question's cases. Right answers stay in this process."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from pydantic import ValidationError

from grader.authoring.further import further_groups
from grader.channels import CHANNELS, first_difference
from grader.channels.checker import CheckerFailed
from grader.common.program import Program
from grader.common.record import Verdict
from grader.fixtures.answers import Reference
from grader.fixtures.derived import spread
from grader.grading.task import Task
from grader.judging.group import GroupExpectation
from grader.results.folder import adapter
from grader.sandbox.child.decoding import Malformed
from grader.sandbox.job import MB, Job, Run
from grader.sandbox.replies import read_steps

# A step here is a line of the program that is run, and not a step of a case.
_MOST_STEPS = 5000
_SPARE_STEPS, _TIMES_THE_REFERENCE = 1000, 10
_CASES_OF_A_GROUP = 12
_LEAST_WITNESSES = 3
# Only for a single line that runs on, such as a huge power. Steps bound everything else.
_BACKSTOP_SECONDS = 2.0

# A piece's number, and a line in it.
Line = tuple[int, int]
_Note = list[tuple[str, int, list[Line], Line]]


class Pace(NamedTuple):
    """A `Pace` says how many cases a search can afford, given what it takes to start one.

    `overhead` is that cost, in steps. At most `derived` cases are made from those that are not
    calls, and `further` of all the new cases become examples, beside the rubric's own. Candidates
    are screened on `screened` examples that fail, and on as many that pass.
    """

    overhead: int
    derived: int
    further: int
    screened: int


_USUAL_PACE, _PACE_WITH_RESTARTS = Pace(50, 60, 24, 3), Pace(11_000, 24, 4, 1)


@dataclass(frozen=True, eq=False)
class Example:
    """An `Example` is one case as a group of its own, with the reference's steps and replies."""

    group: GroupExpectation
    steps: int
    replies: str = ""

    @cached_property
    def room(self) -> int:
        """Return how many bytes an answer may take."""
        return 2000 + 10 * len(json.dumps(self.group.cases[0].entry()))


class ExampleAttempt(NamedTuple):
    """An `ExampleAttempt` is what a candidate did with one example.

    `lines` are those that it ran, ending at `last`.
    """

    verdict: Verdict
    replies: str
    steps: int
    lines: list[Line]
    last: Line


class Refutation(NamedTuple):
    """A `Refutation` says how a candidate fails, with an example of it if one is cheap enough."""

    verdict: Verdict
    example: Example | None = None


class _Group(NamedTuple):
    """A group on the bench keeps its cheap cases, by number, as `examples`.

    It `is_further` if its cases were derived, and are not the rubric's own.
    """

    expectation: GroupExpectation
    examples: dict[int, Example]
    is_further: bool


class Bench:
    """The bench tries many candidates in one process, on a cheap sample of all the cases."""

    def __init__(self, task: Task, reference: Reference, right: Sequence[Program], run: Run):
        self._raises = bool(task.question.raises)
        self._restarts = task.kind.restarts_for_each_case
        self.pace = _PACE_WITH_RESTARTS if self._restarts else _USUAL_PACE
        model = reference.program
        own = [
            _Group(group, self._cheap_examples(group, model, run), False)
            for group in task.groups.values()
        ]
        derived = further_groups(task, reference, self.pace.derived)
        agreed = (_drop_unfair_cases(group, right, run) for group in derived.values())
        further = [_Group(group, self._cheap_examples(group, model, run), True) for group in agreed]
        self._groups = own + further
        steps = (example.steps for group in own for example in group.examples.values())
        self._dearest = max(steps, default=0)
        self.examples = [
            example
            for group in own
            for example in spread([*group.examples.values()], _CASES_OF_A_GROUP)
        ]
        more = [example for group in further for example in group.examples.values()]
        self.examples += spread(more, self.pace.further)
        self.examples.sort(
            key=lambda example: (example.steps, len(example.group.inputs), example.group.inputs)
        )

    def _cheap_examples(
        self, group: GroupExpectation, model: Program, run: Run
    ) -> dict[int, Example]:
        """Return, by number, the cases that are cheap enough to give to every candidate."""
        allowed = _MOST_STEPS // _TIMES_THE_REFERENCE
        examples = [Example(group.with_cases([case]), allowed) for case in group.cases]
        numbers = sorted(range(len(examples)), key=lambda k: len(examples[k].group.inputs))
        attempts = self._run_alone(run, model, [examples[number] for number in numbers])
        return {
            number: replace(examples[number], steps=attempt.steps, replies=attempt.replies)
            for number, attempt in zip(numbers, attempts, strict=False)
        }

    def _run_alone(
        self, run: Run, program: Program, examples: Sequence[Example]
    ) -> list[ExampleAttempt]:
        """Run one program on the examples, with no candidates beside it."""
        return next(self.try_out(run, program, [], examples, lines=False)) if examples else []

    def try_out(
        self,
        run: Run,
        program: Program,
        candidates: Sequence[tuple[int, str]],
        examples: Sequence[Example],
        telling: int = 0,
        lines: bool = True,
    ) -> Iterator[list[ExampleAttempt]]:
        """Yield the attempts of `program`, and then of each candidate. See `child.candidates`."""
        job = _job_for(program, examples)
        options = {
            "most_steps": [
                _SPARE_STEPS + _TIMES_THE_REFERENCE * example.steps for example in examples
            ],
            "room": max(example.room for example in examples),
            "telling": telling,
            "lines": lines,
            "raises": self._raises,
        }
        done = 0
        while done <= len(candidates):
            left = candidates[max(0, done - 1) :]
            notes = run(replace(job, options={**options, "candidates": left})).notes
            # After an early end the rest start a new process. Only one that ends it alone is lost.
            lost: list[object] = [[]] * ((len(left) + 1) if not notes else len(notes) == 1)
            for note in [*notes, *lost][bool(done) : len(left) + 1]:
                done += 1
                yield _read_attempts(note, examples, program)

    def refute(self, run: Run, program: Program) -> Refutation | None:
        """Run a candidate on every case, further ones included, and return how it fails."""
        for group in self._groups:
            examples = list(group.examples.values())
            # A process for each run would take most of the search's time. Grading proves the fix.
            if self._restarts and len(examples) == len(group.expectation.cases):
                attempts = self._run_alone(run, program, examples)
                for example, attempt in zip(examples, attempts, strict=False):
                    if attempt.verdict is not Verdict.PASSED:
                        return Refutation(attempt.verdict, example)
                if len(attempts) == len(examples):
                    continue
            if refutation := self._refute_as_graded(run, program, group):
                return refutation
        return None

    def _refute_as_graded(self, run: Run, program: Program, group: _Group) -> Refutation | None:
        outcome = group.expectation.run(program, run)
        try:
            verdict = outcome.verdict
        except CheckerFailed:
            verdict = Verdict.CRASHED
        if verdict in (Verdict.PASSED, Verdict.CRASHED):
            return None if verdict is Verdict.PASSED else Refutation(verdict)
        failed = filter(None, map(group.examples.get, [*outcome.differences, outcome.finished]))
        example = next(failed, None)
        # Being slow on more than the rubric asks for is no fault.
        is_beyond = group.is_further and (not example or example.steps >= self._dearest)
        if is_beyond and verdict is Verdict.TIME_LIMIT and not outcome.differences:
            return None
        return Refutation(verdict, example)


def _job_for(program: Program, examples: Sequence[Example]) -> Job:
    """Return one job that has the cases of all the examples, and watches what any of them does."""
    jobs = [example.group.job(program) for example in examples]
    seconds = _BACKSTOP_SECONDS
    return replace(
        jobs[0],
        probe="candidates",
        inputs=f"[{','.join(job.inputs[1:-1] for job in jobs)}]",
        limits=replace(jobs[0].limits, cpu=seconds, wall=5 * seconds, result=32 * MB),
        watch=tuple(dict.fromkeys(channel for job in jobs for channel in job.watch)),
        fields={name: fields for job in jobs for name, fields in job.fields.items()},
    )


def _drop_unfair_cases(
    group: GroupExpectation, right: Sequence[Program], run: Run
) -> GroupExpectation:
    """Drop the cases that a third of the right answers fail, which must be out of bounds."""
    failing: Counter[int] = Counter()
    for program in right if len(right) >= _LEAST_WITNESSES else ():
        with suppress(CheckerFailed):
            failing.update(list(group.run(program, run).differences))
    return group.with_cases(
        case for number, case in enumerate(group.cases) if 3 * failing[number] <= len(right)
    )


def _read_attempts(
    note: object, examples: Sequence[Example], program: Program
) -> list[ExampleAttempt]:
    try:
        results = adapter(_Note).validate_python(note)
    except ValidationError:
        return []
    pieces = len(program.all_pieces)
    return [
        ExampleAttempt(_verdict(example, result[0], pieces), *result)
        for example, result in zip(examples, results, strict=False)
    ]


@lru_cache(maxsize=20_000)
def _verdict(example: Example, replies: str, pieces: int) -> Verdict:
    """Judge a candidate's replies to one example. Most candidates repeat a few."""
    expected = example.group.cases[0]
    try:
        seen = read_steps(replies, pieces, CHANNELS)
        difference = first_difference(expected, seen, example.group.rules)
    except (Malformed, CheckerFailed):
        return Verdict.CRASHED
    if difference:
        return Verdict.EXCEPTION if difference.error else Verdict.WRONG_ANSWER
    return Verdict.PASSED if len(seen) == len(expected.answers) else Verdict.CRASHED
