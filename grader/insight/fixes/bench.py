"""Running candidates on one question's cases. The answers stay in this process."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from pydantic import ValidationError

from grader.authoring.further import further_groups
from grader.channels import CHANNELS, Answered
from grader.channels.checker import CheckerFailed
from grader.common.program import Piece, Position, Program
from grader.common.record import Verdict
from grader.fixtures.answers import Reference
from grader.fixtures.derived import spread
from grader.grading.task import Task
from grader.judging.group import GroupExpectation, GroupOutcome
from grader.results.folder import adapter
from grader.sandbox.job import MB, Ending, Replies, Run
from grader.sandbox.replies import observe

_MOST_STEPS = 5000
_SPARE_STEPS, _TIMES_THE_REFERENCE = 1000, 10
_CASES_OF_A_GROUP, _FURTHER_CASES = 12, 24
_LEAST_WITNESSES = 3
# Only for a single line that runs on, such as a huge power. Steps bound everything else.
_BACKSTOP_SECONDS = 2.0

# A piece's number, and a line in it.
Line = tuple[int, int]
_Note = list[tuple[str, int, list[Line], Line]]


@dataclass(frozen=True, eq=False)
class Example:
    """A case, as a group of its own, with the steps that the reference takes over it."""

    group: GroupExpectation
    steps: int

    @cached_property
    def room(self) -> int:
        """The bytes that an answer may take."""
        return 2000 + 10 * len(json.dumps(self.group.cases[0].entry()))

    @cached_property
    def spelling(self) -> str:
        """How a reply begins that has the reference's very value: `False`, say, and not `0`."""
        reply = ["value", self.group.cases[0].answers[-1].stored.get("value")]
        return json.dumps(reply, separators=(",", ":"))[:-1]


class Outcome(NamedTuple):
    """What a candidate did with one example."""

    verdict: Verdict
    replies: str
    steps: int
    lines: list[Line]
    last: Line


class Bench:
    """`examples` are a cheap sample of the rubric's cases and of further ones."""

    def __init__(self, task: Task, reference: Reference, right: Sequence[Program], run: Run):
        self._own, self._raises = list(task.groups.values()), bool(task.question.raises)
        further = further_groups(task, reference).values()
        self._further = [_agreed(group, right, run) for group in further]
        self._examples = [
            self._measured(group, reference.program, run) for group in self._own + self._further
        ]
        own, more = self._examples[: len(self._own)], self._examples[len(self._own) :]
        self.examples = [one for some in own for one in spread([*some.values()], _CASES_OF_A_GROUP)]
        self.examples += spread([one for some in more for one in some.values()], _FURTHER_CASES)
        self.examples.sort(key=lambda one: (one.steps, len(one.group.inputs), one.group.inputs))

    def _measured(
        self, group: GroupExpectation, reference: Program, run: Run
    ) -> dict[int, Example]:
        """By number, the cases that are cheap enough to give to every candidate."""
        left = [(k, Example(group.with_cases([one]), 0)) for k, one in enumerate(group.cases)]
        left.sort(key=lambda pair: len(pair[1].group.inputs))
        examples = [replace(one, steps=_MOST_STEPS // _TIMES_THE_REFERENCE) for _, one in left]
        (outcomes,) = self.try_out(run, reference, [], examples, lines=False) if left else ([],)
        pairs = zip(left, outcomes, strict=False)
        return {k: replace(one, steps=outcome.steps) for (k, one), outcome in pairs}

    def try_out(
        self,
        run: Run,
        program: Program,
        candidates: Sequence[tuple[int, str]],
        examples: Sequence[Example],
        telling: int = 0,
        lines: bool = True,
    ) -> Iterator[list[Outcome]]:
        """The outcomes of `program`, then of each candidate. See `child.candidates`."""
        limits = replace(
            examples[0].group.limits, cpu=_BACKSTOP_SECONDS, wall=_BACKSTOP_SECONDS, result=32 * MB
        )
        watch = dict.fromkeys(channel for one in examples for channel in one.group.rules.watched)
        inputs = f"[{','.join(one.group.inputs[1:-1] for one in examples)}]"
        fields = {k: v for one in examples for k, v in one.group.job(program).fields.items()}
        job = replace(examples[0].group.job(program), inputs=inputs, limits=limits, fields=fields)
        job = replace(job, probe="candidates", watch=tuple(watch))
        steps = [_SPARE_STEPS + _TIMES_THE_REFERENCE * one.steps for one in examples]
        options = {"steps": steps, "telling": telling, "lines": lines, "raises": self._raises}
        options["room"] = max(one.room for one in examples)
        done = 0
        while done <= len(candidates):
            left = candidates[max(0, done - 1) :]
            notes = run(replace(job, options={**options, "candidates": left})).notes
            # After an early end the rest start a new process. Only one that ends it alone is lost.
            lost: list[object] = [[]] * ((len(left) + 1) if not notes else len(notes) == 1)
            for note in [*notes, *lost][bool(done) : len(left) + 1]:
                done += 1
                yield _outcomes(note, examples, program)

    def suits(self, run: Run, program: Program) -> bool:
        """Return whether there is anything to try candidates on."""
        return bool(self.examples)

    def refute(self, run: Run, program: Program) -> tuple[Verdict, Example | None]:
        """Its verdict on all cases when run as usual, and a cheap one that it fails, if any."""
        own = self._examples[: len(self._own)]
        dearest = max((one.steps for some in own for one in some.values()), default=0)
        for k, (group, examples) in enumerate(
            zip(self._own + self._further, self._examples, strict=True)
        ):
            result = group.run(program, run)
            verdict = _verdict(result)
            if verdict is Verdict.CRASHED:
                return verdict, None
            if verdict is not Verdict.PASSED:
                failed = filter(None, map(examples.get, [*result.differences, result.finished]))
                example = next(failed, None)
                # Being slow on more than the rubric asks for is no fault.
                is_beyond = k >= len(self._own) and (not example or example.steps >= dearest)
                if result.differences or not (is_beyond and verdict is Verdict.TIME_LIMIT):
                    return verdict, example
        return Verdict.PASSED, None


def _agreed(group: GroupExpectation, right: Sequence[Program], run: Run) -> GroupExpectation:
    """Without the cases that a third of the right answers fail, which must be out of bounds."""
    failing: Counter[int] = Counter()
    for program in right if len(right) >= _LEAST_WITNESSES else ():
        with suppress(CheckerFailed):
            failing.update(list(group.run(program, run).differences))
    kept: list[Answered] = [
        case for k, case in enumerate(group.cases) if 3 * failing[k] <= len(right)
    ]
    return group.with_cases(kept)


def _outcomes(note: object, examples: Sequence[Example], program: Program) -> list[Outcome]:
    try:
        results = adapter(_Note).validate_python(note)
    except ValidationError:
        return []
    pairs, shape = zip(examples, results, strict=False), (len(program.all_pieces), program.script)
    return [Outcome(_judged(example, one[0], *shape), *one) for example, one in pairs]


@lru_cache(maxsize=20_000)
def _judged(example: Example, replies: str, pieces: int, script: bool) -> Verdict:
    """Reads the replies as if they were an ordinary job's. Most candidates repeat a few."""
    try:
        heard = [["ready", 0, []], ["loaded"], *json.loads(replies), ["done"]]
    except (ValueError, TypeError, RecursionError):
        return Verdict.CRASHED
    text = "".join(json.dumps(reply) + "\n" for reply in heard)
    program = Program("", (Piece("", Position("", None, 1)),) * pieces, script=script)
    observation = observe(
        Replies(Ending.FINISHED, 0, "", text, ""),
        replace(example.group.job(program), watch=CHANNELS),
    )
    return _verdict(GroupOutcome(example.group, program, observation))


def _verdict(result: GroupOutcome) -> Verdict:
    try:
        return result.verdict
    except CheckerFailed:
        return Verdict.CRASHED
