"""Deciding each criterion, once: from its own evidence, its prerequisites and any doubt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from grader.analysis import Analysis
from grader.common.program import Position
from grader.common.record import Finding, Flag, Provenance, QuestionRecord, Verdict
from grader.common.text import clip, listing, one_line
from grader.extract import Problem
from grader.grading.assignment import Task
from grader.grading.call_order import CallOrder
from grader.grading.doubts import Doubts
from grader.grading.groups import AnyComparison, Cause, TriedReading
from grader.grading.runs import Runs, is_near
from grader.judging.exceptions import newer_library
from grader.judging.feedback import explain
from grader.judging.suite import FORGEABLE, SuiteComparison, explain_suite
from grader.rubric import in_dependency_order
from grader.rubric.model import Criterion, Question

Findings = dict[str, Finding]

_BY_A_PERSON = Finding(Verdict.PENDING, "A person marks this.")
_WITHHELD = "Hidden cases decide these marks later."
_PASTED = (
    "These cases pass, but the answers seem to be stored rather than computed, and hidden cases "
    "fail. A person decides these marks."
)
_RAN_TO_THE_END = (Verdict.PASSED, Verdict.WRONG_ANSWER)
_NOT_THE_CODES_FAULT = (Verdict.PASSED, Verdict.SKIPPED, Verdict.PENDING, Verdict.GRADER_ERROR)


@dataclass
class Decider:
    """All that was learnt of one answer. `diagnosis` is the hint of a known mistake."""

    task: Task
    tried: TriedReading
    analysis: Analysis
    runs: Runs
    doubts: Doubts
    definition: Position | None = None
    diagnosis: str = ""
    call_order: CallOrder = field(default_factory=CallOrder)
    flags: list[Flag] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def findings(self) -> Findings:
        """In the rubric's order. Close calls are added to `flags`."""
        question = self.task.question
        for name, run in self.tried.groups.items():
            self._note_close_call(name, run.observation.cpu, run.expectation.limits.cpu)
            if isinstance(run, SuiteComparison) and not run.expectation.isolated:
                self.notes.append(f"`{name}`: {FORGEABLE}")
        decided: Findings = {}
        for name in in_dependency_order(question):
            decided[name] = self._signed(self._decide(name, decided))
        return {name: decided[name] for name in question.criteria}

    def _decide(self, name: str, decided: Findings) -> Finding:
        criterion, analysed = self.task.question.criteria[name], self.analysis.findings.get(name)
        run = self.tried.groups.get(name)
        own = self._of_group(name, run) if run else analysed
        if own and own.verdict is Verdict.NOT_MET and self._pasted:
            return own
        if waiting := _waiting(self.task.question, name, decided, own, self._pasted):
            # A marker who gives the prerequisites full marks lets this through.
            return replace(waiting, otherwise=own or self._well_in_budget(name, criterion))
        if own:
            return own
        if criterion.kind == "total_cpu":
            return self._of_total_cpu(name, criterion)
        if criterion.by_a_person:
            return _BY_A_PERSON
        slow = [n for n, one in self.tried.groups.items() if one.verdict is Verdict.TIME_LIMIT]
        if slow and all(one in decided and decided[one].verdict.held for one in slow):
            return Finding(Verdict.PENDING, f"This waits on {_names(slow)}.")
        order = list(self.task.question.criteria)
        if criterion.withheld and not (
            self.task.question.function and slow and order.index(slow[0]) < order.index(name)
        ):
            return Finding(Verdict.PENDING, _WITHHELD)
        return Finding(Verdict.SKIPPED, f"Not run, because {_names(slow)} ran out of time.")

    def _of_group(self, name: str, run: AnyComparison) -> Finding:
        observation = run.observation
        evidence: dict[str, object] = {
            "cpu": round(observation.cpu, 3),
            "cpu_limit": run.expectation.limits.cpu,
        }
        if name in self._pasted:
            return Finding(Verdict.PENDING, _PASTED, evidence, run.share)
        cause = self.tried.causes.get(name, Cause())
        if cause.is_final and cause.verdict:
            share = None if run.verdict is Verdict.PASSED else run.share
            return Finding(cause.verdict, "\n".join(cause.lines), evidence, share, cause.position)
        if run.verdict is Verdict.PASSED:
            return Finding(Verdict.PASSED, "", evidence, run.share)
        feedback = (
            explain_suite(run) if isinstance(run, SuiteComparison) else explain(run, self.diagnosis)
        )
        shown = () if cause.says_all else feedback.lines
        lines, revealed = [*cause.lines, *shown, *cause.remarks], feedback.revealed
        if observation.printed and (
            run.expectation.hidden or (isinstance(run, SuiteComparison) and run.has_hidden_tests)
        ):
            revealed = f"{revealed}\nIt printed: {clip(one_line(observation.printed), 600)}".strip()
        elif observation.printed:
            evidence["printed"] = observation.printed
        hold = self._why_held(name, run)
        if hold:
            lines = [hold] if self.tried.packages_for(name) else [*lines, hold]
        if name == self.call_order.failing_group:
            lines.append(f"Hint: {self.call_order.flags[0].message}")
        verdict = Verdict.PENDING if hold else cause.verdict or run.verdict
        position = (cause.verdict and cause.position) or feedback.position
        return Finding(verdict, "\n".join(lines), evidence, run.share, position, revealed)

    def _why_held(self, name: str, run: AnyComparison) -> str:
        """Why a failure may not be the student's, if it may not."""
        if packages := self.tried.packages_for(name):
            # In a hidden group, a name that no import statement spells could carry an input out.
            named = {one.partition(".")[0] for one in run.program.imports}
            shown = [one for one in packages if one in named or not run.expectation.hidden]
            return (
                f"The code imports {_names(shown) or 'a package'}, which is not installed here and "
                "was not handed in. The marks wait until it is installed or a person looks."
            )
        if run.verdict is Verdict.EXCEPTION and run.raised and (newer := newer_library(run.raised)):
            return f"That came with Python {newer}, so the marks wait for a person."
        if isinstance(run, SuiteComparison) and run.doubt:
            return run.doubt
        return self.doubts.about(run, self.tried.causes.get(name, Cause()))

    def _of_total_cpu(self, name: str, criterion: Criterion) -> Finding:
        budget, groups = self.task.budgets[name], self.tried.groups
        counted = {name: groups[name] for name in criterion.needs if name in groups}
        total = sum(run.observation.cpu for run in counted.values())
        if is_near(total, budget):
            total = sum(self.runs.faster_of_two(run.job).cpu for run in counted.values())
        self._note_close_call(name, total, budget)
        evidence = {"cpu": round(total, 3), "cpu_limit": budget}
        if total <= budget:
            return Finding(Verdict.PASSED, evidence=evidence)
        message = (
            f"The answers are right, but {_names(counted)} took {total:.2f} s of CPU time, and "
            f"the budget is {budget:g} s.\nHint: Look for work that is repeated at each step, such "
            "as copying or searching a whole list."
        )
        if hold := self.doubts.about_time(total, budget):
            return Finding(Verdict.PENDING, f"{message}\n{hold}", evidence)
        return Finding(Verdict.TIME_LIMIT, message, evidence)

    def _well_in_budget(self, name: str, criterion: Criterion) -> Finding | None:
        """A pass, if wrong answers were the only fault and their time leaves no doubt."""
        if criterion.kind != "total_cpu":
            return None
        timed = (one for one in criterion.needs if one in self.task.question.groups)
        runs, budget = [self.tried.groups.get(one) for one in timed], self.task.budgets[name]
        whole = [run for run in runs if run and run.verdict in _RAN_TO_THE_END]
        total = sum(run.observation.cpu for run in whole)
        if len(whole) < len(runs) or total > budget or is_near(total, budget):
            return None
        return self._of_total_cpu(name, criterion)

    @cached_property
    def _pasted(self) -> list[str]:
        """The published groups that a table of answers passed, if it failed a hidden one."""
        runs = self.tried.groups.items()
        if self.analysis.method != "lookup_table" or not any(
            run.expectation.hidden
            and run.verdict is not Verdict.PASSED
            and not self._why_held(n, run)
            for n, run in runs
        ):
            return []
        return [
            n for n, run in runs if not run.expectation.hidden and run.verdict is Verdict.PASSED
        ]

    def _signed(self, finding: Finding) -> Finding:
        """A failure says which definition was graded."""
        at = self.definition
        if at is None or finding.verdict in _NOT_THE_CODES_FAULT:
            return finding
        message = f"{finding.message}\nGraded: the definition at {at} of {one_line(at.file)}."
        return replace(finding, message=message, position=finding.position or at)

    def _note_close_call(self, name: str, cpu: float, limit: float) -> None:
        if is_near(cpu, limit):
            message = (
                f"`{name}` took {cpu:.2f} s against a limit of {limit:g} s, also when run again on "
                "its own. Another machine might judge it differently."
            )
            self.flags.append(Flag("near_limit", message))


def without_code(
    question: Question, problem: Problem | None, written: Mapping[str, Finding]
) -> Findings:
    """There is no code to run, yet there may be prose to mark. With no `problem`, none is asked."""
    findings: Findings = {}
    for name in in_dependency_order(question):
        prose = written.get(name)
        if problem is None or question.criteria[name].kind == "manual":
            findings[name] = prose or _BY_A_PERSON
            continue
        failure = Finding(problem.verdict, problem.message, position=problem.position)
        if problem.verdict in (Verdict.SYNTAX_ERROR, Verdict.PENDING):
            findings[name] = _waiting(question, name, findings, prose) or prose or failure
        elif prose and prose.written == "blank":
            findings[name] = replace(failure, evidence=prose.evidence)
        else:
            findings[name] = prose or failure
    return {name: findings[name] for name in question.criteria}


def alike(
    question: Question, provenance: Provenance, verdict: Verdict, message: str
) -> QuestionRecord:
    """One finding for every criterion, when nothing could be looked at."""
    findings = dict.fromkeys(question.criteria, Finding(verdict, message))
    return QuestionRecord(provenance, findings, attempted=verdict is Verdict.GRADER_ERROR)


def our_fault(question: Question, provenance: Provenance, error: BaseException) -> QuestionRecord:
    cause = clip(one_line(f"{type(error).__name__}: {error}"), 300)
    message = f"The grader failed ({cause}). That is not your fault; the marks wait for a person."
    return alike(question, provenance, Verdict.GRADER_ERROR, message)


def awaits_hidden(question: Question, name: str, verdicts: Mapping[str, Verdict]) -> bool:
    """Whether a criterion waits only for hidden cases, which a student's kit lacks."""
    criterion = question.criteria[name]
    unmet = [one for one in criterion.needs if verdicts[one] is not Verdict.PASSED]
    return verdicts[name] is Verdict.PENDING and (
        all(awaits_hidden(question, one, verdicts) for one in unmet)
        if unmet
        else criterion.withheld
    )


def _waiting(
    question: Question,
    name: str,
    decided: Findings,
    own: Finding | None,
    pasted: Iterable[str] = (),
) -> Finding | None:
    """What stands in place of `own` while a prerequisite has not passed."""
    verdicts = {one: finding.verdict for one, finding in decided.items()}
    unmet = [one for one in question.criteria[name].needs if verdicts[one] is not Verdict.PASSED]
    if not unmet:
        return None
    evidence = own.evidence if own else {}
    if failed := [one for one in unmet if one in pasted or not verdicts[one].held]:
        return Finding(Verdict.SKIPPED, f"This needs {_names(failed)} to pass first.", evidence)
    if all(awaits_hidden(question, one, verdicts) for one in unmet):
        return Finding(Verdict.PENDING, _WITHHELD, evidence)
    return Finding(Verdict.PENDING, f"This waits on {_names(unmet)}.", evidence)


def _names(names: Iterable[str]) -> str:
    return listing(f"`{name}`" for name in names)
