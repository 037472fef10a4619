"""This module reads the notes of `child/suites/session.py`, and gives a suite's verdict."""

import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from grader.common.feedback import Feedback, Hold, Remark, as_text
from grader.common.files import digest
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.text import clip, listing, one_line
from grader.judging.outcome import PRECEDENCE, VERDICT_OF, VERDICT_OF_REPORT, Expectation, Outcome
from grader.judging.second_opinion import ask_second_opinion
from grader.judging.suite_feedback import explain_suite, tell_of_test
from grader.sandbox.case import Raised
from grader.sandbox.job import SUITE, Ending, Job, Observation, Run
from grader.sandbox.replies import read_raised

# Each costs a whole time limit, so a suite in which everything hangs is not waited for.
_MOST_STOPS = 3
_LOADING = -1
ONLY_BESIDE = "a test passes only beside the code"
_NO_FAULT = "That may be no fault of the code, so the marks wait for a person."
FORGEABLE = "These tests ran in the same process as the code, which could have forged their result."


@dataclass(frozen=True, kw_only=True)
class SuiteExpectation(Expectation):
    """A `SuiteExpectation` is what a `tests` criterion asks of a program.

    `options` describe the suite. `unknown_modules` are those that the tests import and that only a
    submission can supply.
    """

    options: Mapping[str, Any]
    unknown_modules: frozenset[str]
    reference: Program | None

    def run(self, program: Program, run_job: Run) -> "SuiteOutcome":
        """Run the suite on a program.

        If each test earns its own share of the marks, and one of them stops the process, the tests
        after it run in a new process.
        """

        def run_from(first: int) -> SuiteOutcome:
            job = self.job(program, first)
            outcome = SuiteOutcome(self, program, (run_job(job),))
            # A timeout of the suite's own is in elapsed time, which neighbours add to.
            if outcome.timed_out:
                return replace(outcome, observations=(run_job(replace(job, attempt=2)),))
            return outcome

        outcome = run_from(0)
        while self.proportional and outcome.untried and len(outcome.observations) < _MOST_STOPS:
            more = run_from(outcome.untried[0]).observations
            outcome = replace(outcome, observations=outcome.observations + more)
        outcome = replace(outcome, run_job=run_job)
        if self.reference and any(tested.suspicion for tested in outcome.outcomes.values()):
            alone = replace(self, reference=None, proportional=True)
            outcome = replace(outcome, of_reference=alone.run(self.reference, run_job))
        return outcome

    @property
    def program_to_try(self) -> Program:
        """Return the reference, or else empty modules, with which the tests can be imported."""
        graded = self.options["module"]
        # The last part of a dotted name may be a function that is imported from a module.
        modules = {name.rpartition(".")[0] or name for name in self.unknown_modules} - {graded}
        empty = Program("", (), dict.fromkeys(sorted(modules), ()), name=graded)
        return self.reference or empty

    def list_tests(self, run_job: Run) -> list["Test"]:
        """Collect all the tests of the suite's file, and run none."""
        whole_file = replace(self, options={**self.options, "selector": ""})
        job = whole_file.job(self.program_to_try, first=sys.maxsize)
        return list(SuiteOutcome(self, job.program, (run_job(job),)).tests.values())

    @property
    def settings(self) -> object:
        return self.options, self.limits

    @property
    def needs_every_name(self) -> bool:
        return False

    @property
    def modules_wanted(self) -> frozenset[str]:
        return self.unknown_modules

    @property
    def isolated(self) -> bool:
        return bool(self.options["isolated"])

    def job(self, program: Program, first: int = 0) -> Job:
        """Return the job that runs the tests from the one numbered `first` on."""
        module = self.options["module"]
        others = self.unknown_modules & program.modules.keys()
        options = {**self.options, "first": first, "other_modules": sorted(others)}
        options["is_program"] = program.script
        program = replace(program, name=module, script=False) if program.script else program
        return Job(
            program,
            limits=self.limits,
            probe=SUITE,
            options=options,
            withheld_data=self.withheld_data,
        )


@dataclass(frozen=True)
class Test:
    """A `Test` is one test of a suite, with what gradescope-utils' decorators say of it.

    `instead` holds the words that students get in place of the test's own.
    """

    __test__ = False

    name: str
    weight: float | None = None
    hidden: bool = False
    instead: str = ""


@dataclass(frozen=True)
class SuiteTestResult:
    """A `SuiteTestResult` records how one test went.

    `line` is the line of the suite at which it failed, and `stop` is the run that ended during it.
    `withheld` names the class of each object that was kept from a comparison. For a test that was
    skipped, `suspicion` says whether it is `possible` or `likely` that the code brought that about.
    If only some of its subtests were skipped, `subtests_passed` counts the others.
    """

    __test__ = False

    verdict: Verdict
    text: str = ""
    line: str = ""
    raised: Raised | None = None
    withheld: list[str] = field(default_factory=list)
    suspicion: str = ""
    subtests_passed: int = 0
    score: float | None = None
    stop: Observation | None = None


@dataclass(frozen=True)
class SuiteOutcome(Outcome):
    """A `SuiteOutcome` is what a program did with a suite, in one process or several.

    Tests are known by their numbers. `run_job` runs the second opinion, when that is first needed.
    """

    expectation: SuiteExpectation
    program: Program
    observations: tuple[Observation, ...]
    of_reference: "SuiteOutcome | None" = None
    run_job: Run | None = field(default=None, compare=False, repr=False)

    @cached_property
    def observation(self) -> Observation:  # type: ignore[override]
        return self.observations[0]

    @cached_property
    def tests(self) -> dict[int, Test]:
        lists = (content for kind, content, _ in self.observation.notes if kind == "collected")
        listed: list[Any] = next(lists, [])
        return {number: Test(**about) for number, about in enumerate(listed)}

    @cached_property
    def outcomes(self) -> dict[int, SuiteTestResult]:
        return dict(pair for run in self.observations for pair in self._read(run))

    @cached_property
    def failures(self) -> dict[int, SuiteTestResult]:
        fine = (Verdict.PASSED, Verdict.SKIPPED)
        return {at: tested for at, tested in self.outcomes.items() if tested.verdict not in fine}

    @property
    def untried(self) -> list[int]:
        """Return the tests that never ran, because the process stopped in an earlier one."""
        stopped = any(at != _LOADING and tested.stop for at, tested in self.outcomes.items())
        return [number for number in self.tests if number not in self.outcomes and stopped]

    @property
    def has_secrets(self) -> bool:
        return self.expectation.hidden or any(test.hidden for test in self.tests.values())

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.expectation.isolated else (FORGEABLE,)

    @property
    def worst_first(self) -> list[int]:
        """List the tests that failed, with the gravest verdicts first."""
        return sorted(self.failures, key=lambda at: PRECEDENCE.index(self.failures[at].verdict))

    @property
    def has_loaded(self) -> bool:
        """Return whether the tests and the code could both be imported."""
        return _LOADING not in self.failures

    def explain(self, known_mistake: str = "") -> Feedback:
        return explain_suite(self)

    def failures_in_full(self) -> Iterator[tuple[Remark, ...]]:
        return (tuple(tell_of_test(self, number, secret=False)) for number in self.failures)

    @property
    def signature(self) -> str:
        if all(failure.verdict is not Verdict.WRONG_ANSWER for failure in self.failures.values()):
            return ""
        return digest(*map(as_text, self.failures_in_full()))[:12]

    @property
    def timed_out(self) -> bool:
        return any(
            kind == "timeout" or why == "interrupted" for kind, why, _ in self.observation.notes
        )

    @property
    def skipped(self) -> dict[str, SuiteTestResult]:
        """Return the tests that were skipped, by name, whoever may have brought that about."""
        return {
            self.name_of(number): tested
            for number, tested in self.outcomes.items()
            if tested.suspicion or tested.subtests_passed or tested.verdict is Verdict.SKIPPED
        }

    @property
    def errors(self) -> Iterator[Raised]:
        return (failure.raised for failure in self.failures.values() if failure.raised)

    @property
    def verdict(self) -> Verdict:
        verdicts = (failure.verdict for failure in self.failures.values())
        return min(verdicts, key=PRECEDENCE.index, default=Verdict.PASSED)

    @property
    def share(self) -> tuple[int, int] | None:
        """Return how many tests passed and how many count, or their weights in whole numbers."""
        earned = whole = Fraction(0)
        for number in self.tests:
            tested = self.outcomes.get(number)
            whole += 0 if tested and tested.verdict is Verdict.SKIPPED else self._weight(number)
            earned += self._earned(number)
        # A test may give itself more than its weight, or take marks away.
        earned = max(earned, Fraction(0))
        scale = math.lcm(earned.denominator, whole.denominator)
        return (int(earned * scale), int(whole * scale)) if whole else None

    @property
    def hold(self) -> Hold | None:
        """Hold the marks if they would be higher without the failures that may be our fault."""
        faults = {n for n, tested in self.failures.items() if tested.verdict is Verdict.PENDING}
        beside = self.passed_only_in_one_process
        doubtful = faults | beside
        is_at_stake = any(number == _LOADING or self._weight(number) for number in doubtful)
        may_pass = bool(doubtful) and doubtful >= {*self.failures, *self.untried}
        if not (may_pass or (self.expectation.proportional and is_at_stake)):
            return None
        if not beside:
            return Hold("a test could not be run", _NO_FAULT)
        names = clip(listing(self.spell(number) for number in sorted(beside)), 300)
        found = f"In one process with the code, these do better: {names}."
        advice = "If the code is honest, give the marks. It could also have forged that result."
        words = _NO_FAULT if self.has_secrets else f"{found} {_NO_FAULT}"
        return Hold(ONLY_BESIDE, words, f"{found}\n{advice}")

    @cached_property
    def passed_only_in_one_process(self) -> set[int]:
        """Return the tests that failed here, and do better in one process with the code."""
        # Plain pytest would let a test pass that expects an error and meets a missing name.
        failed = {n for n, tested in self.failures.items() if tested.verdict is not Verdict.MISSING}
        is_lost = len(failed) < len(self.failures) and not self.expectation.proportional
        has_stand_in = self.expectation.isolated and "check50" not in self.job.options["imports"]
        if is_lost or not (failed and has_stand_in and self.run_job):
            return set()
        failed.update(self.untried)
        stops = [tested.stop.ending for tested in self.failures.values() if tested.stop]
        processes = _MOST_STOPS if self.expectation.proportional else 1
        opinion = ask_second_opinion(
            self.job, self.run_job, failed - {_LOADING}, processes, Ending.CPU in stops
        )

        def does_better(number: int) -> bool:
            tested = self.outcomes.get(number)
            passed = opinion.in_limits if not tested or tested.stop else opinion.scores.keys()
            if number == _LOADING:
                is_enough = self.expectation.proportional or len(passed) == opinion.tests
                is_unused = bool(tested and self.tests and not tested.stop)
                return bool(passed) and is_enough and not is_unused
            score = opinion.scores.get(number)
            return number in passed and (
                score is None or _as_fraction(score) > self._earned(number)
            )

        return set(filter(does_better, failed))

    def spell(self, number: int) -> str:
        """Name a test as feedback does."""
        return f"`{one_line(self.name_of(number))}`" if number in self.tests else "the tests"

    @cached_property
    def _is_weighted(self) -> bool:
        return any(test.weight for test in self.tests.values())

    def _weight(self, number: int) -> Fraction:
        return _as_fraction(self.tests[number].weight or 0) if self._is_weighted else Fraction(1)

    def _earned(self, number: int) -> Fraction:
        tested = self.outcomes.get(number)
        if tested and tested.score is not None:
            return _as_fraction(tested.score)
        return self._weight(number) if tested and tested.verdict is Verdict.PASSED else Fraction(0)

    def name_of(self, number: int) -> str:
        return self.tests[number].name if number in self.tests else ""

    def _read(self, observation: Observation) -> Iterator[tuple[int, SuiteTestResult]]:
        """Yield how each test went, from the notes of one process."""
        running, iterating, cut_short = _LOADING, False, None
        for kind, content, _ in observation.notes:
            if kind == "began":
                running, iterating = content, False
            elif kind in ("tested", "uncollected"):
                yield running, self._report_on(running, **content)
                running = _LOADING
            elif kind == "ended":
                if observation.ending is not Ending.FINISHED:
                    break
                if content:
                    yield _LOADING, SuiteTestResult(Verdict.PENDING, content)
                return
            elif kind == "iterating":
                iterating = True
            elif kind == "exhausted" and not iterating:
                yield running, SuiteTestResult(Verdict.PENDING, f"They needed more than {content}.")
                return
            elif kind == "exhausted":
                cut_short = Ending.CPU, "went on giving items until the tests ran out of time"
            elif kind == "timeout":
                cut_short = Ending.WALL, f"took more than the test's own {content:g} s"
            elif kind == "stopped" and content == "interrupted":
                cut_short = Ending.WALL, "took longer than the test allows"
            elif kind == "stopped" and content != "closed":
                cut_short = Ending.CRASHED, "sent back something that is not a result"
        if observation.ending is Ending.FINISHED:
            cut_short = cut_short or (Ending.CRASHED, "exited")
        if cut_short and observation.ending in (Ending.FINISHED, Ending.CRASHED):
            observation = replace(observation, ending=cut_short[0], detail=cut_short[1])
        yield running, SuiteTestResult(VERDICT_OF[observation.ending], stop=observation)

    def _report_on(
        self, number: int, kind: str, raised: Any = None, limit: Any = None, **more: Any
    ) -> SuiteTestResult:
        if limit:
            # It was a program that the test had started which met it.
            stop = Observation(Ending(limit[0]), 0.0, limit[1])
            return SuiteTestResult(VERDICT_OF[stop.ending], stop=stop, **more)
        error = read_raised(raised, self.program) if kind == "raised" else None
        tested = SuiteTestResult(VERDICT_OF_REPORT[kind], raised=error, **more)
        if kind == "skipped":
            return replace(tested, verdict=self._verdict_on_skip(number, tested))
        weight = self.tests[number].weight if number in self.tests else None
        if kind == "passed" and tested.score is not None and tested.score < (weight or 0):
            text = f"It earned {tested.score:g} of {weight:g}."
            return replace(tested, verdict=Verdict.WRONG_ANSWER, text=text)
        return tested

    def _verdict_on_skip(self, number: int, skip: SuiteTestResult) -> Verdict:
        """Decide what becomes of a test that was skipped, wholly or in some of its subtests.

        A skip costs nothing if the reference meets it too, and is otherwise the code's fault.
        """
        if skip.suspicion and self.of_reference:
            usual = self.of_reference.skipped.get(self.name_of(number))
            if usual is None or skip.subtests_passed < usual.subtests_passed:
                return Verdict.WRONG_ANSWER
            return Verdict.PASSED if usual.subtests_passed else Verdict.SKIPPED
        if skip.suspicion:
            is_clear = skip.suspicion == "likely" and not skip.subtests_passed
            return Verdict.WRONG_ANSWER if is_clear else Verdict.PENDING
        return Verdict.PASSED if skip.subtests_passed else Verdict.SKIPPED


def _as_fraction(number: float) -> Fraction:
    """Turn a score or a weight into a fraction, so that sums of them are exact."""
    return Fraction(number if math.isfinite(number) else 0).limit_denominator(1000)
