"""The rules that join a question's criteria: prerequisites, total time, and what is held."""

from collections.abc import Mapping
from dataclasses import replace

from grader.common.program import Position
from grader.common.record import Finding, Flag, Provenance, QuestionRecord, Verdict
from grader.common.text import clip, listing, one_line
from grader.extract import Problem
from grader.grading.analysis import Analysis
from grader.grading.assignment import Task
from grader.grading.groups import WITHHELD, Trial, group_job
from grader.grading.runs import Runs, is_near
from grader.rubric import in_dependency_order
from grader.rubric.model import Criterion, Question

Findings = dict[str, Finding]

_BY_A_PERSON = Finding(Verdict.PENDING, "A person marks this.")
_PASTED = (
    "These cases pass, but the answers seem to be stored rather than computed, and hidden cases "
    "fail. A person decides these marks."
)
_NOT_THE_CODES_FAULT = (Verdict.PASSED, Verdict.SKIPPED, Verdict.PENDING, Verdict.GRADER_ERROR)


def settle(
    task: Task, trial: Trial, groups: Findings, analysis: Analysis, runs: Runs
) -> tuple[Findings, list[Flag]]:
    """A finding for every criterion, in the rubric's order."""
    question = task.question
    findings = {**analysis.findings, **groups}
    pasted = _pasted(question, groups) if analysis.method == "lookup_table" else []
    findings |= {
        name: replace(groups[name], verdict=Verdict.PENDING, message=_PASTED) for name in pasted
    }
    flags = [
        _near_limit(name, run.observation.cpu, run.expectation.limits.cpu)
        for name, run in trial.groups.items()
        if is_near(run.observation.cpu, run.expectation.limits.cpu)
    ]
    for name in in_dependency_order(question):
        criterion = question.criteria[name]
        own = findings.get(name)
        if own and own.verdict is Verdict.NOT_MET and pasted:
            continue
        if waiting := _waiting(criterion, findings, own, pasted):
            findings[name] = waiting
        elif criterion.kind == "total_cpu":
            findings[name] = _total_cpu(criterion, task.budgets[name], trial, runs)
            if is_near(findings[name].evidence["cpu"], task.budgets[name]):
                flags.append(_near_limit(name, findings[name].evidence["cpu"], task.budgets[name]))
        elif criterion.kind == "manual":
            findings[name] = _BY_A_PERSON
    return {name: findings[name] for name in question.criteria}, flags


def without_code(question: Question, problem: Problem, written: Mapping[str, Finding]) -> Findings:
    """There is no function to run, yet there may be prose to mark."""
    failure = Finding(problem.verdict, problem.message, position=problem.position)
    findings: Findings = {}
    for name in in_dependency_order(question):
        criterion, prose = question.criteria[name], written.get(name)
        if criterion.kind == "manual":
            findings[name] = _BY_A_PERSON
        elif problem.verdict in (Verdict.SYNTAX_ERROR, Verdict.PENDING):
            findings[name] = _waiting(criterion, findings, prose, []) or prose or failure
        elif prose:
            blank = prose.evidence.get("status") == "blank"
            findings[name] = replace(failure, evidence=prose.evidence) if blank else prose
        else:
            findings[name] = failure
    return {name: findings[name] for name in question.criteria}


def has_written_answer(findings: Findings) -> bool:
    return any(one.evidence.get("status") == "found" for one in findings.values())


def pointing_at(definition: Position | None, findings: Findings) -> Findings:
    """Each failure says which definition was graded."""
    if definition is None:
        return findings
    graded = f"Graded: the definition at {definition} of {one_line(definition.file)}."
    return {
        name: one
        if one.verdict in _NOT_THE_CODES_FAULT
        else replace(one, message=f"{one.message}\n{graded}", position=one.position or definition)
        for name, one in findings.items()
    }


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


def _pasted(question: Question, groups: Findings) -> list[str]:
    """The published groups that passed, if a hidden one did not."""
    hidden = {name for name in groups if question.criteria[name].hidden}
    judged = any(one.kind == "method" for one in question.criteria.values())
    if not judged or all(groups[name].verdict in _NOT_THE_CODES_FAULT for name in hidden):
        return []
    return [
        name for name in groups if name not in hidden and groups[name].verdict is Verdict.PASSED
    ]


def _waiting(
    criterion: Criterion, findings: Findings, own: Finding | None, pasted: list[str]
) -> Finding | None:
    """What stands in place of `own` while a prerequisite has not passed."""
    unmet = [name for name in criterion.needs if findings[name].verdict is not Verdict.PASSED]
    if not unmet:
        return None
    evidence = own.evidence if own else {}
    failed = [name for name in unmet if name in pasted or not findings[name].verdict.held]
    if failed:
        message = f"This needs {_names(failed)} to pass first."
        return Finding(Verdict.SKIPPED, message, evidence)
    if all(findings[name].message == WITHHELD for name in unmet):
        return Finding(Verdict.PENDING, WITHHELD, evidence)
    return Finding(Verdict.PENDING, f"This waits on {_names(unmet)}.", evidence)


def _total_cpu(criterion: Criterion, budget: float, trial: Trial, runs: Runs) -> Finding:
    counted = {name: trial.groups[name] for name in criterion.needs if name in trial.groups}
    total = sum(run.observation.cpu for run in counted.values())
    if is_near(total, budget):
        jobs = (group_job(run.program, run.expectation) for run in counted.values())
        total = sum(runs.faster_of_two(job).cpu for job in jobs)
    evidence = {"cpu": round(total, 3), "cpu_limit": budget}
    if total <= budget:
        return Finding(Verdict.PASSED, evidence=evidence)
    message = (
        f"The answers are right, but {_names(list(counted))} took {total:.2f} s of CPU time, and "
        f"the budget is {budget:g} s.\nHint: Look for work that is repeated at each step, such as "
        "copying or searching a whole list."
    )
    return Finding(Verdict.TIME_LIMIT, message, evidence)


def _near_limit(name: str, cpu: float, limit: float) -> Flag:
    return Flag(
        "near_limit",
        f"`{name}` took {cpu:.2f} s against a limit of {limit:g} s, also when run again on its "
        "own. Another machine might judge it differently.",
    )


def _names(names: list[str]) -> str:
    return listing(f"`{name}`" for name in names)
