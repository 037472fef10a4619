"""This module gives the verdict and the feedback on one criterion's tests of a notebook.

Marks come from one run of the whole notebook with all of its tests. Two more runs are made only
where a test fails: one without the hidden tests, whose feedback can give nothing of them away, and
one with the tests beside the code, to see whether it was keeping them apart that failed. If the
hidden tests have data files of their own, the public tests always get a run without either.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from grader.common.feedback import Feedback, Hold, Remark, as_text, hint
from grader.common.files import digest
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.scopes import bound_names
from grader.common.text import clip, count, listing, one_line
from grader.extract.syntax import parse
from grader.judging import exceptions
from grader.judging.hints import hint_for
from grader.judging.notebook_runs import (
    OUT_OF_TIME,
    NotebookPlan,
    NotebookRun,
    PlacedTest,
    StepReport,
    cells_above,
)
from grader.judging.outcome import PRECEDENCE, VERDICT_OF, VERDICT_OF_REPORT, Expectation, Outcome
from grader.judging.stops import error_remarks, quoted_remarks, stop_remarks
from grader.judging.suite import FORGEABLE, ONLY_BESIDE
from grader.sandbox.case import Raised
from grader.sandbox.job import Ending, Job, Observation, Run
from grader.sandbox.replies import read_raised

_MOST_TESTS = 3
_REFUSALS = {"PermissionError", "URLError", "ConnectionError", "gaierror"}
_WAITS = "so the marks wait for a person."
_NOT_REACHED = Hold(
    "the notebook did not reach its end",
    f"The notebook took too long, or too many of its cells stopped, before this test, {_WAITS}",
)
_TESTS_FAULT = Hold("a test could not be run", f"That may be no fault of the code, {_WAITS}")
_ODD_SCORE = Hold(
    "a test ends in a number that may not be a score",
    f"The test ends in a number that may or may not be meant as its score, {_WAITS}",
)
_REFUSED = Hold(
    "the notebook was refused something",
    f"The notebook asked for a program, the network or a file that it cannot have here, {_WAITS}",
)
_ONLY_BESIDE = Hold(
    ONLY_BESIDE,
    f"That may be no fault of the code, {_WAITS}",
    "The test does better in one process with the code. If the code is honest, give the marks. It "
    "could also have forged that result.",
)


@dataclass(frozen=True, kw_only=True)
class NotebookExpectation(Expectation):
    """A `NotebookExpectation` is what the tests in the file at `path` ask of a notebook.

    `limits.cpu` is for each step.
    """

    whole_plan: NotebookPlan
    path: str
    isolated: bool

    @cached_property
    def plan(self) -> NotebookPlan:
        """Return the plan of the run that gives this criterion its marks."""
        if not self.withheld_data:
            return self.whole_plan
        # A hidden test could not run without its data.
        plan = self.whole_plan if self.hidden else self.whole_plan.public
        return replace(plan, withheld_data=self.withheld_data)

    @property
    def tests(self) -> list[PlacedTest]:
        return [test for test in self.plan.tests if test.path == self.path]

    def job(self, program: Program) -> Job:
        return self.plan.job(program, self.plan.steps(program), self.limits, self.isolated)

    def run(self, program: Program, run_job: Run) -> "NotebookOutcome":
        return NotebookOutcome(self, program, run_job)

    @property
    def settings(self) -> object:
        return self.limits, self.isolated, self.plan.options, self.withheld_data

    @property
    def needs_every_name(self) -> bool:
        return False


@dataclass(frozen=True)
class _NotebookTestResult:
    """A `_NotebookTestResult` says how one test went in one run."""

    test: PlacedTest
    run: NotebookRun
    program: Program

    @property
    def report(self) -> StepReport | None:
        return self.run.reports.get(self.test)

    @cached_property
    def earned(self) -> Fraction:
        """Return the share of its points that the test earned.

        nbgrader takes a cell's last value for its score.
        """
        report, points = self.report, self.test.test.points
        if report is None or report.kind != "passed":
            return Fraction(0)
        if report.score is None or not 0 <= report.score < points:
            return Fraction(1)
        return Fraction(report.score / points).limit_denominator(10**6)

    @property
    def verdict(self) -> Verdict:
        report = self.report
        if stop := self.run.stops.get(self.test):
            return VERDICT_OF[stop.ending]
        if report is None or self._has_an_odd_score:
            return Verdict.PENDING
        if report.kind == "passed":
            return Verdict.PASSED if self.earned == 1 else Verdict.WRONG_ANSWER
        return Verdict.TIME_LIMIT if report.interrupted else VERDICT_OF_REPORT[report.kind]

    @property
    def _has_an_odd_score(self) -> bool:
        """Return whether the test ended in a number that nbgrader would not take as its score.

        nbgrader refuses a score above the points, and overlooks one that NumPy 2 gives.
        """
        report, points = self.report, self.test.test.points
        if report is None or report.score is None or not points:
            return False
        return report.score > points or (report.is_lenient and self.earned < 1)

    @cached_property
    def raised(self) -> Raised | None:
        return _error_in(self.report, self.program)

    @cached_property
    def setbacks(self) -> list[int]:
        """List the cells above that failed, and were meant to make something that the test uses."""
        frames = self.raised.frames if self.raised else ()
        sources = [self.test.test.source, *(self.program.pieces[at].source for at, _ in frames)]
        wanted, found = {"*", *_words("\n".join(sources))}, []
        for number, is_own in cells_above(self.run, self.test):
            report, source = self.run.reports.get(number), self.program.pieces[number].source
            has_failed = report is None or report.raised is not None
            if has_failed and (is_own or wanted & _bound_by(source)):
                wanted |= _words(source)
                found.append(number)
        return found[::-1]

    @property
    def errors(self) -> Iterator[Raised]:
        above = (_error_in(self.run.reports.get(number), self.program) for number in self.setbacks)
        return filter(None, (self.raised, *above))

    @property
    def hold(self) -> Hold | None:
        if self.verdict is Verdict.PENDING:
            if self.report is None:
                return _NOT_REACHED
            return _ODD_SCORE if self._has_an_odd_score else _TESTS_FAULT
        kinds = {kind for error in self.errors for kind in error.types}
        reports = filter(None, map(self.run.reports.get, self.run.above(self.test)))
        lacks_a_file = "OSError" in kinds and any(report.refused for report in reports)
        return _REFUSED if lacks_a_file or kinds & _REFUSALS else None

    def may_fail_by_isolation(self, seconds: float) -> bool:
        """Return whether running the test apart from the code could be why it failed."""
        report = self.report
        if stop := self.run.stops.get(self.test):
            return stop.ending not in OUT_OF_TIME
        if report is None or self.verdict is Verdict.PASSED:
            return False
        if report.interrupted:
            return report.crossing > seconds / 10
        if report.kind == "lacking":
            return any("NameError" in error.types for error in self.errors)
        return not (self.raised and "NotImplementedError" in self.raised.types)


class NotebookOutcome(Outcome):
    """A `NotebookOutcome` is how a notebook did on the tests of one criterion."""

    expectation: NotebookExpectation

    def __init__(self, expectation: NotebookExpectation, program: Program, run_job: Run) -> None:
        self.expectation, self.program, self._run_job = expectation, program, run_job
        plan = expectation.plan
        steps, limits = plan.steps(program), expectation.limits
        self._run = plan.run(program, steps, limits, expectation.isolated, run_job)
        self._results = [self._result_of(test) for test in expectation.tests]
        self._failures = [test for test in self._results if test.verdict is not Verdict.PASSED]
        # The time that counts against the limit is that of the slowest step.
        slowest = max(self._run.seconds.values(), default=0.0)
        self.observation = Observation(Ending.FINISHED, slowest, loaded=True)

    def _result_of(self, test: PlacedTest) -> _NotebookTestResult:
        """Work out how one test went.

        The visible part of a cell has passed if the whole cell has, and else is run alone.
        """
        whole = self.expectation.plan.replacement_for(test)
        result = _NotebookTestResult(whole or test, self._run, self.program)
        if whole and result.verdict is not Verdict.PASSED:
            return _NotebookTestResult(test, self._public_run, self.program)
        return result

    @cached_property
    def _public_run(self) -> NotebookRun:
        plan, limits = self.expectation.plan.public, self.expectation.limits
        steps = plan.steps(self.program)
        return plan.run(self.program, steps, limits, self._is_isolated, self._run_job, self._run)

    @cached_property
    def _second_opinion(self) -> NotebookRun:
        """Run the notebook again, with the tests in the same process as the code."""
        plan, limits, run = self.expectation.plan, self.expectation.limits, self._run
        return plan.run(self.program, run.steps, limits, False, self._run_job, run)

    @property
    def _is_isolated(self) -> bool:
        return self.expectation.isolated

    def _for_students(self, result: _NotebookTestResult) -> _NotebookTestResult:
        """Return the result of this test that a student may be shown.

        After a hidden test has run, anything that the notebook says could repeat its inputs. A
        public test below a hidden one is therefore shown from the run that has no hidden tests.
        """
        above = result.run.above(result.test)
        follows_hidden = any(isinstance(step, PlacedTest) and step.hidden for step in above)
        if follows_hidden and not result.test.hidden:
            return replace(result, run=self._public_run)
        return result

    @property
    def verdict(self) -> Verdict:
        return min((result.verdict for result in self._results), key=PRECEDENCE.index)

    @property
    def share(self) -> tuple[int, int]:
        points = [Fraction(test.test.points) for test in self.expectation.tests]
        weights = points if any(points) else [Fraction(1)] * len(points)
        earned = sum(w * result.earned for w, result in zip(weights, self._results, strict=True))
        # Thirds of a point were stored as decimals.
        share = (earned / sum(weights, Fraction(0))).limit_denominator(10**6)
        whole = math.lcm(share.denominator, len(points))
        return int(share * whole), whole

    @property
    def errors(self) -> Iterator[Raised]:
        return (error for result in self._failures for error in self._for_students(result).errors)

    @property
    def hold(self) -> Hold | None:
        holds = [result.hold or self._hold_if_better_beside(result) for result in self._failures]
        # Without a share for each test, one plain failure settles it.
        return (
            next(filter(None, holds), None) if self.expectation.proportional or all(holds) else None
        )

    def _hold_if_better_beside(self, result: _NotebookTestResult) -> Hold | None:
        """Return a hold if the test does better in the same process as the code."""
        if not (self._is_isolated and result.may_fail_by_isolation(self.expectation.limits.cpu)):
            return None
        whole = self.expectation.plan.replacement_for(result.test) or result.test
        beside = _NotebookTestResult(whole, self._second_opinion, self.program)
        return _ONLY_BESIDE if beside.earned > result.earned else None

    @property
    def notes(self) -> tuple[str, ...]:
        """Say where a test passed that its own tool might have failed."""
        if not self._is_isolated:
            return (FORGEABLE,)
        passed = [test.report for test in self._results if test.report and test.earned]
        notes = []
        if names := sorted({name for report in passed for name in report.overruled}):
            which = listing(f"`{name}`" for name in names[:5])
            notes.append(f"The notebook gives {which} another meaning. The tests kept their own.")
        if any(report.is_lenient and report.score is None for report in passed):
            notes.append("A NumPy value, such as `np.True_`, was taken for the plain one.")
        return tuple(notes)

    def explain(self, known_mistake: str = "") -> Feedback:
        hidden, remarks = self.expectation.hidden, list[Remark]()
        if len(self._results) > 1:
            tests = count(len(self._results), "test")
            remarks.append(Remark(f"{len(self._failures)} of {tests} failed."))
        shown = list(map(self._for_students, self._failures[:_MOST_TESTS]))
        remarks += [remark for result in shown for remark in self._tell(result, hidden)]
        revealed = [
            remark
            for result, told in zip(self._failures, shown, strict=False)
            if hidden or told.verdict is Verdict.PASSED
            for remark in self._tell(result, secret=False)
        ]
        error = next((error for result in shown for error in result.errors), None)
        line = error and exceptions.failing_line(error, self.program)
        return Feedback(
            _without_repeats(remarks), _without_repeats(revealed), line[0] if line else None
        )

    def failures_in_full(self) -> Iterator[tuple[Remark, ...]]:
        told = (tuple(self._tell(result, secret=False)) for result in self._failures)
        return filter(None, told)

    @property
    def signature(self) -> str:
        wrong = [result for result in self._failures if result.verdict is Verdict.WRONG_ANSWER]
        # A test that fails without a word does not show that two answers are the same.
        if not (wrong and all(result.report and result.report.text for result in wrong)):
            return ""
        return digest(*map(as_text, self.failures_in_full()))[:12]

    def _tell(self, result: _NotebookTestResult, secret: bool) -> Iterator[Remark]:
        """Yield the remarks on one failed test.

        If it is `secret`, they repeat nothing that the test holds and nothing that the notebook
        wrote.
        """
        report, test = result.report, result.test.test
        who = "the test" if len(self._results) == 1 else f"test {result.test.number + 1}"
        if result.verdict is Verdict.PASSED:
            yield Remark(
                f"{who.capitalize()} fails after the hidden tests, but passes without them."
            )
            return
        # The first is the likeliest root, and the last is nearest to the answer.
        for number in result.setbacks[:1] + result.setbacks[1:][-1:]:
            yield from self._tell_of_cell(result.run, number, secret)
        if result.test in result.run.stops or (report and report.interrupted):
            yield from self._tell_of_stop(result.run.stops.get(result.test), f"during {who}")
        elif report is None:
            return
        elif result.raised:
            yield from error_remarks(f"In {who}, the code", result.raised, self.program, secret)
            if report.line and not secret:
                yield Remark(f"The test was at: {clip(one_line(report.line), 200)}", "case")
            yield from hint(hint_for(result.raised, self.program))
        elif report.kind == "lacking":
            name = clip(one_line(report.text), 80)
            is_named = not secret or name in _words(test.source)
            yield Remark(f"{f'`{name}`' if is_named else 'A name'} is not defined when {who} runs.")
        elif report.kind == "passed":
            yield Remark(
                f"{who.capitalize()} gave a score of {report.score:g}, out of {test.points:g}."
            )
        elif secret:
            yield Remark(f"{who.capitalize()} failed (hidden).")
        else:
            at = f" at: {clip(one_line(report.line), 200)}" if report.line else "."
            yield Remark(f"{who.capitalize()} failed{at}")
            yield from quoted_remarks(report.text.splitlines())
        yield from hint("" if secret else one_line(test.message))

    def _tell_of_cell(self, run: NotebookRun, number: int, secret: bool) -> Iterator[Remark]:
        report, origin = run.reports.get(number), self.program.pieces[number].origin
        cell = f"cell {origin.cell}" if origin.cell else f"the cell at line {origin.line}"
        if number in run.stops or (report and report.interrupted):
            yield from self._tell_of_stop(run.stops.get(number), f"in {cell}")
        elif error := _error_in(report, self.program):
            yield from error_remarks(cell.capitalize(), error, self.program, secret)

    def _tell_of_stop(self, stop: Observation | None, when: str) -> Iterator[Remark]:
        return stop_remarks(stop or Observation(Ending.CPU, 0.0), self.expectation.limits, when)


def _error_in(report: StepReport | None, program: Program) -> Raised | None:
    return read_raised(report.raised, program) if report and report.raised is not None else None


def _words(source: str) -> set[str]:
    return set(re.findall(r"\w+", source))


def _bound_by(source: str) -> frozenset[str]:
    """Return the names that a cell binds or, if it is not plain Python, all that it might."""
    nodes = parse(source)
    return bound_names(*nodes) if isinstance(nodes, list) else frozenset(_words(source))


def _without_repeats(remarks: list[Remark]) -> tuple[Remark, ...]:
    """Drop repeated remarks, since several tests may fail because of one failed cell."""
    cases = [remark.topic == "case" for remark in remarks]
    return tuple(
        remark for at, remark in enumerate(remarks) if cases[at] or remark not in remarks[:at]
    )
