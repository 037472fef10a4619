"""This module decides each criterion from its own evidence, its prerequisites and any doubt."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from grader.analysis import Analysis
from grader.common.feedback import Feedback, Hold, Remark, as_text, hint, remarks_of
from grader.common.program import Position
from grader.common.record import MOST_IN_FULL, MOST_LONE_FAILURES, Finding, Flag, Verdict
from grader.common.text import clip, one_line
from grader.grading.call_order import CallOrder
from grader.grading.criteria import BY_A_PERSON, WITHHELD, Findings, name_list, waiting_on_needs
from grader.grading.doubts import Doubts
from grader.grading.pictures import figures_of
from grader.grading.refusals import tampering_hold
from grader.grading.runs import Runs, is_near
from grader.grading.task import Task
from grader.grading.trial import Cause, Trial
from grader.judging.outcome import Outcome
from grader.rubric import in_dependency_order
from grader.rubric.model import Criterion

_STORED_ANSWERS = Hold(
    "stored answers",
    "These cases pass, but the answers seem to be stored rather than computed, and hidden cases "
    "fail. A person decides these marks.",
)
_RAN_TO_THE_END = (Verdict.PASSED, Verdict.WRONG_ANSWER)
_FAILED_A_CASE = (Verdict.WRONG_ANSWER, Verdict.EXCEPTION)
_NOT_THE_CODES_FAULT = (Verdict.PASSED, Verdict.SKIPPED, Verdict.PENDING, Verdict.GRADER_ERROR)


def _lone_failures(outcome: Outcome, failures: list[tuple[Remark, ...]]) -> tuple[str, ...]:
    """Describe each failing case, if there are only a few and the code met no limit."""
    right, every = outcome.share or (0, 0)
    if every - right > MOST_LONE_FAILURES or outcome.verdict not in _FAILED_A_CASE:
        return ()
    return tuple(
        as_text(remark for remark in failure if remark.topic in ("headline", "case"))
        for failure in failures
    )


def _in_full(failures: list[tuple[Remark, ...]], feedback: Feedback) -> tuple[str, ...]:
    """Describe each failing case for markers, unless the feedback already has all of them."""
    told = {*feedback.remarks, *feedback.for_staff}
    return () if all(map(told.issuperset, failures)) else tuple(map(as_text, failures))


@dataclass
class Decider:
    """A `Decider` turns all that was learnt of one answer into a finding for each criterion.

    `known_mistake` is the hint of the known mistake that the answer makes, if it makes one.
    """

    task: Task
    trial: Trial
    analysis: Analysis
    runs: Runs
    doubts: Doubts
    definition: Position | None = None
    known_mistake: str = ""
    call_order: CallOrder = field(default_factory=CallOrder)
    flags: list[Flag] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def findings(self) -> Findings:
        """Decide every criterion, in the rubric's order. Close calls are added to `flags`."""
        question = self.task.question
        for name, outcome in self.trial.outcomes.items():
            self._note_close_call(name, outcome.observation.cpu, outcome.expectation.limits.cpu)
            self.notes += (f"`{name}`: {note}" for note in outcome.notes)
        decided: Findings = {}
        for name in in_dependency_order(question):
            decided[name] = self._with_definition(self._decide(name, decided))
        return {name: decided[name] for name in question.criteria}

    def _decide(self, name: str, decided: Findings) -> Finding:
        criterion, outcome = self.task.question.criteria[name], self.trial.outcomes.get(name)
        own = self._from_outcome(name, outcome) if outcome else self.analysis.findings.get(name)
        if own and own.verdict is Verdict.NOT_MET and self._passed_by_stored_answers:
            return own
        if waiting := waiting_on_needs(
            self.task.question, name, decided, own, self._passed_by_stored_answers
        ):
            # A marker who gives the prerequisites full marks lets this through.
            return replace(waiting, otherwise=own or self._well_in_budget(name, criterion))
        if own:
            return own
        if criterion.kind == "total_cpu":
            return self._from_total_cpu(name, criterion)
        return BY_A_PERSON if criterion.by_a_person else self._not_run(name, decided)

    def _not_run(self, name: str, decided: Findings) -> Finding:
        """Decide a group that a student's kit lacks, or that came after a time-out."""
        outcomes, criteria = self.trial.outcomes, self.task.question.criteria
        slow = [key for key in outcomes if outcomes[key].verdict is Verdict.TIME_LIMIT]
        if slow and all(key in decided and decided[key].verdict.held for key in slow):
            return Finding(Verdict.PENDING, f"This waits on {name_list(slow)}.")
        order = list(criteria)
        is_later = slow and order.index(slow[0]) < order.index(name)
        if criteria[name].withheld and not (is_later and self.task.kind.gives_up_when_slow):
            return Finding(Verdict.PENDING, WITHHELD)
        return Finding(Verdict.SKIPPED, f"Not run, because {name_list(slow)} ran out of time.")

    def _from_outcome(self, name: str, outcome: Outcome) -> Finding:
        """Decide a criterion that ran code, leaving its prerequisites aside."""
        observation, cause = outcome.observation, self.trial.causes.get(name, Cause())
        evidence = {"cpu": round(observation.cpu, 3), "cpu_limit": outcome.expectation.limits.cpu}
        passed = Finding(
            Verdict.PASSED, evidence=evidence, share=outcome.share, figures=figures_of(outcome)
        )
        if name in self._passed_by_stored_answers:
            return passed.held_by(_STORED_ANSWERS)
        if cause.is_final and cause.verdict:
            share = None if outcome.passed else outcome.share
            failed = Finding(cause.verdict, evidence=evidence, share=share)
            return failed.saying(Feedback(cause.above, position=cause.position))
        if outcome.passed:
            hold = tampering_hold(outcome)
            return passed.held_by(hold) if hold else passed.adding(outcome.remarks_on_a_pass)
        feedback = self._explain(name, outcome, cause)
        shows_printing = observation.printed and not outcome.has_secrets
        printed = {"printed": observation.printed} if shows_printing else {}
        failures = list(islice(outcome.failures_in_full(), MOST_IN_FULL))
        failed = replace(
            passed,
            verdict=cause.verdict or outcome.verdict,
            evidence={**evidence, **printed},
            in_full=_in_full(failures, feedback),
            lone_failures=_lone_failures(outcome, failures),
            signature=outcome.signature,
            raised=clip(one_line(outcome.raised.types[0]), 100) if outcome.raised else "",
        )
        if self.trial.packages_for(name):
            # All else that went wrong only follows from the package's absence.
            feedback = replace(feedback, remarks=())
        hold = self.doubts.about(self.trial, name)
        return failed.saying(feedback).held_by(hold) if hold else failed.saying(feedback)

    def _explain(self, name: str, outcome: Outcome, cause: Cause) -> Feedback:
        """Join the outcome's own feedback to what went wrong before its cases ran."""
        own, printed = outcome.explain(self.known_mistake), outcome.observation.printed
        remarks = (*cause.above, *(() if cause.says_all else own.remarks), *cause.below)
        if name == self.call_order.failing_group:
            # Any other hint would explain only the symptom.
            remarks = (*(r for r in remarks if r.topic != "hint"), *self.call_order.remarks)
        for_staff = own.for_staff
        if printed and outcome.has_secrets:
            for_staff += (Remark(f"It printed: {clip(one_line(printed), 600)}"),)
        return Feedback(remarks, for_staff, (cause.verdict and cause.position) or own.position)

    def _from_total_cpu(self, name: str, criterion: Criterion) -> Finding:
        """Decide whether the criteria that this one needs kept within its budget of CPU time."""
        budget, outcomes = self.task.budgets[name], self.trial.outcomes
        counted = {key: outcomes[key] for key in criterion.needs if key in outcomes}
        total = sum(outcome.observation.cpu for outcome in counted.values())
        if is_near(total, budget):
            total = sum(self.runs.faster_of_two(outcome.job).cpu for outcome in counted.values())
        self._note_close_call(name, total, budget)
        evidence = {"cpu": round(total, 3), "cpu_limit": budget}
        if total <= budget:
            return Finding(Verdict.PASSED, evidence=evidence)
        headline = Remark(
            f"The answers are right, but {name_list(counted)} took {total:.2f} s of CPU time, and "
            f"the budget is {budget:g} s."
        )
        advice = hint(
            "Look for work that is repeated at each step, such as copying or searching a list."
        )
        failed = Finding(Verdict.TIME_LIMIT, evidence=evidence).saying(
            Feedback((headline, *advice))
        )
        hold = self.doubts.about_time(total, budget)
        return failed.held_by(hold) if hold else failed

    def _well_in_budget(self, name: str, criterion: Criterion) -> Finding | None:
        """Return a pass, if wrong answers were the only fault and their time leaves no doubt."""
        if criterion.kind != "total_cpu":
            return None
        timed = [key for key in criterion.needs if key in self.task.question.groups]
        outcomes = filter(None, map(self.trial.outcomes.get, timed))
        whole = [outcome for outcome in outcomes if outcome.verdict in _RAN_TO_THE_END]
        total, budget = sum(outcome.observation.cpu for outcome in whole), self.task.budgets[name]
        if len(whole) < len(timed) or total > budget or is_near(total, budget):
            return None
        return self._from_total_cpu(name, criterion)

    @cached_property
    def _passed_by_stored_answers(self) -> list[str]:
        """Name the published groups that a table of answers passed, if it failed a hidden one."""
        outcomes = self.trial.outcomes
        hidden = [name for name in outcomes if outcomes[name].expectation.hidden]
        if self.analysis.method != "lookup_table" or all(
            outcomes[name].passed or self.doubts.about(self.trial, name) for name in hidden
        ):
            return []
        return [name for name in outcomes if name not in hidden and outcomes[name].passed]

    def _with_definition(self, finding: Finding) -> Finding:
        """Make a failure say which definition was graded."""
        place = self.definition
        if place is None or finding.verdict in _NOT_THE_CODES_FAULT:
            return finding
        graded = remarks_of(
            f"Graded: the definition at {place} of {one_line(place.file)}.", "graded"
        )
        return replace(finding.adding(graded), position=finding.position or place)

    def _note_close_call(self, name: str, cpu: float, limit: float) -> None:
        if is_near(cpu, limit):
            message = (
                f"`{name}` took {cpu:.2f} s against a limit of {limit:g} s, also when run again on "
                "its own. Another machine might judge it differently."
            )
            self.flags.append(Flag("near_limit", message))
