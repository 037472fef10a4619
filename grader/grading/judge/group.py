"""The verdict on one group of cases, and its feedback."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.common.program import Position, Program
from grader.common.record import Finding, Verdict
from grader.common.text import clip, one_line
from grader.fixtures import Case
from grader.grading.judge import exceptions
from grader.grading.judge.compare import Comparer
from grader.grading.judge.show import show, show_both, show_call
from grader.grading.judge.slips import Wrong, slip_hint
from grader.sandbox.job import MB, Ending, JobLimits, Observation, Raised

# The order of `Ending` is the precedence; an exception, then a wrong answer, come after it.
_VERDICT_OF = {
    Ending.MEMORY: Verdict.MEMORY_LIMIT,
    Ending.CPU: Verdict.TIME_LIMIT,
    Ending.WALL: Verdict.TIME_LIMIT,
    Ending.OUTPUT: Verdict.OUTPUT_LIMIT,
    Ending.CRASHED: Verdict.CRASHED,
}
_ADVICE = {
    Ending.MEMORY: "Look for a collection that grows without end, or recursion that never stops.",
    Ending.CPU: "Look for a loop that never ends, or for work that is done again and again.",
    Ending.WALL: "Look for a sleep, or for a wait on something that never happens.",
}


@dataclass(frozen=True)
class Expectation:
    """What one group asks of a function. `off_limits` are modules that are absent on purpose."""

    cases: tuple[Case, ...]
    inputs: str
    comparer: Comparer
    limits: JobLimits
    hidden: bool
    off_limits: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Comparison:
    """What a program did with one group, set against what was expected."""

    expectation: Expectation
    program: Program
    observation: Observation

    @cached_property
    def objections(self) -> dict[int, str]:
        """The cases that were answered wrongly, by number, each with any reason."""
        pairs = zip(self.expectation.cases, self.observation.outcomes, strict=False)
        found = (self.expectation.comparer.objection(case, outcome) for case, outcome in pairs)
        return {number: reason for number, reason in enumerate(found) if reason is not None}

    @cached_property
    def exceptions(self) -> dict[int, Raised]:
        outcomes = self.observation.outcomes
        return {number: raised for number in self.objections if (raised := outcomes[number].raised)}

    @property
    def wrong_answers(self) -> list[int]:
        return [number for number in self.objections if number not in self.exceptions]

    @property
    def raised(self) -> Raised | None:
        """The first exception that is not an expected answer."""
        return self.observation.load_error or next(iter(self.exceptions.values()), None)

    @property
    def verdict(self) -> Verdict:
        if self.observation.ending is not Ending.FINISHED:
            return _VERDICT_OF[self.observation.ending]
        if self.raised:
            return Verdict.EXCEPTION
        return Verdict.WRONG_ANSWER if self.objections else Verdict.PASSED

    def smallest(self, numbers: Any) -> int:
        return int(min(numbers, key=lambda at: _size(self.expectation.cases[at].arguments)))

    def call(self, number: int) -> str:
        return show_call(self.program.function, self.expectation.cases[number].arguments)


def judge_group(run: Comparison, diagnosis: str = "") -> Finding:
    """`diagnosis` is a hint for wrong answers that takes the place of the general ones."""
    observation, expectation = run.observation, run.expectation
    evidence: dict[str, Any] = {
        "cpu": round(observation.cpu, 3),
        "cpu_limit": expectation.limits.cpu,
    }
    share = (len(observation.outcomes) - len(run.objections), len(expectation.cases))
    if run.verdict is Verdict.PASSED:
        return Finding(Verdict.PASSED, evidence=evidence, share=share)
    if observation.printed:
        evidence["printed"] = observation.printed
    lines = [*_limit_lines(run), *_exception_lines(run), *_wrong_lines(run, diagnosis)]
    if run.objections and observation.ending is Ending.FINISHED and share[1] > 1:
        lines.insert(0, f"{share[1] - share[0]} of {share[1]} cases failed.")
    revealed = ""
    if expectation.hidden and run.wrong_answers:
        revealed = _mismatch(run, run.smallest(run.wrong_answers), reveal=True)
    return Finding(run.verdict, "\n".join(lines), evidence, share, _position(run), revealed)


def _limit_lines(run: Comparison) -> Iterator[str]:
    observation, limits = run.observation, run.expectation.limits
    if observation.ending is Ending.FINISHED:
        return
    what = observation.detail or {
        Ending.MEMORY: f"used more than {limits.memory / MB:g} MB of memory",
        Ending.CPU: f"used more than this group's {limits.cpu:g} s of CPU time",
        Ending.WALL: f"waited for more than {limits.wall:g} s",
    }.get(observation.ending, "stopped")
    answered, cases = len(observation.outcomes), len(run.expectation.cases)
    if not observation.loaded:
        when = "before the function could be called"
    elif answered < cases:
        when = f"during {run.call(answered)}, case {answered + 1} of {cases}"
    else:
        when = "over all its cases"
    yield f"The code {one_line(what)}, {when}."
    if observation.ending in _ADVICE and not observation.detail:
        yield f"Hint: {_ADVICE[observation.ending]}"


def _shown_exception(run: Comparison) -> tuple[str, Raised] | None:
    if run.observation.load_error:
        return "The code that the function needs", run.observation.load_error
    if not run.exceptions:
        return None
    number = run.smallest(run.exceptions)
    return run.call(number), run.exceptions[number]


def _exception_lines(run: Comparison) -> Iterator[str]:
    if shown := _shown_exception(run):
        who, raised = shown
        yield f"{who} raised {exceptions.describe(raised)}"
        if line := exceptions.failing_line(raised, run.program):
            position, text = line
            file = f" of {one_line(position.file)}" if run.program.modules else ""
            yield f"At {position}{file}: {text}"
        if hint := exceptions.hint_for(raised):
            yield f"Hint: {hint}"


def _wrong_lines(run: Comparison, diagnosis: str) -> Iterator[str]:
    if not run.wrong_answers:
        return
    number = run.smallest(run.wrong_answers)
    case, outcome = run.expectation.cases[number], run.observation.outcomes[number]
    yield _mismatch(run, number, reveal=not run.expectation.hidden)
    wrong = Wrong(case.expected, outcome.value, bool(run.observation.printed), outcome.numpy_types)
    if hint := diagnosis or ("" if case.raises else slip_hint(wrong)):
        yield f"Hint: {hint}"


def _mismatch(run: Comparison, number: int, reveal: bool) -> str:
    case, value = run.expectation.cases[number], run.observation.outcomes[number].value
    call = run.call(number)
    if not reveal:
        # Even the returned value would give away an answer that is one of two.
        return f"{call} returned {'None' if value is None else 'a wrong answer'} (a hidden case)."
    if case.raises:
        return f"{call} returned {show(value)}; it should raise {case.raises}."
    returned, expected = show_both(value, case.expected)
    if reason := run.objections[number]:
        return f"{call} returned {returned}: {clip(one_line(reason), 300).rstrip('.')}."
    compare = run.expectation.comparer.compare
    if compare.checker:
        return f"{call} returned {returned}; one right answer is {expected}."
    within = f", to within {compare.tolerance:g}" if compare.tolerance else ""
    order = ", in any order" if compare.ignore_order else ""
    return f"{call} returned {returned}; expected {expected}{within}{order}."


def _position(run: Comparison) -> Position | None:
    shown = _shown_exception(run)
    line = exceptions.failing_line(shown[1], run.program) if shown else None
    return line[0] if line else None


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
