"""This module decides the criteria that no run does, for want of code or of a prerequisite."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from grader.common.record import Finding, Provenance, QuestionRecord, Verdict
from grader.common.text import clip, listing, one_line
from grader.extract import Problem
from grader.rubric import in_dependency_order
from grader.rubric.model import Question

Findings = dict[str, Finding]

BY_A_PERSON = Finding(Verdict.PENDING, "A person marks this.")
WITHHELD = "Hidden cases decide these marks later."


def without_code(
    question: Question, problem: Problem | None, written: Mapping[str, Finding]
) -> Findings:
    """Decide a question whose code cannot run. With no `problem`, it asks for none."""
    findings: Findings = {}
    for name in in_dependency_order(question):
        prose = written.get(name)
        if problem is None or question.criteria[name].kind == "manual":
            findings[name] = prose or BY_A_PERSON
            continue
        failure = Finding(problem.verdict, problem.message, position=problem.position)
        if problem.verdict in (Verdict.SYNTAX_ERROR, Verdict.PENDING):
            findings[name] = waiting_on_needs(question, name, findings, prose) or prose or failure
        elif prose and prose.written == "blank":
            findings[name] = replace(failure, evidence=prose.evidence)
        else:
            findings[name] = prose or failure
    return {name: findings[name] for name in question.criteria}


def with_one_verdict(
    question: Question, provenance: Provenance, verdict: Verdict, message: str
) -> QuestionRecord:
    """Give every criterion the same finding, when nothing could be looked at."""
    findings = dict.fromkeys(question.criteria, Finding(verdict, message))
    return QuestionRecord(provenance, findings, attempted=verdict is Verdict.GRADER_ERROR)


def our_fault(question: Question, provenance: Provenance, error: BaseException) -> QuestionRecord:
    """Hold all the marks of a question, because the grader itself raised an error."""
    cause = clip(one_line(f"{type(error).__name__}: {error}"), 300)
    message = f"The grader failed ({cause}). That is not your fault; the marks wait for a person."
    return with_one_verdict(question, provenance, Verdict.GRADER_ERROR, message)


def awaits_hidden(question: Question, name: str, verdicts: Mapping[str, Verdict]) -> bool:
    """Return whether a criterion waits only for hidden cases, which a student's kit lacks."""
    criterion = question.criteria[name]
    unmet = [key for key in criterion.needs if verdicts[key] is not Verdict.PASSED]
    return verdicts[name] is Verdict.PENDING and (
        all(awaits_hidden(question, key, verdicts) for key in unmet)
        if unmet
        else criterion.withheld
    )


def waiting_on_needs(
    question: Question,
    name: str,
    decided: Findings,
    own: Finding | None,
    pasted: Iterable[str] = (),
) -> Finding | None:
    """Return what stands in place of a criterion's `own` finding until its prerequisites pass."""
    verdicts = {key: finding.verdict for key, finding in decided.items()}
    unmet = [key for key in question.criteria[name].needs if verdicts[key] is not Verdict.PASSED]
    if not unmet:
        return None
    evidence = own.evidence if own else {}
    if failed := [key for key in unmet if key in pasted or not verdicts[key].held]:
        return Finding(Verdict.SKIPPED, f"This needs {name_list(failed)} to pass first.", evidence)
    if all(awaits_hidden(question, key, verdicts) for key in unmet):
        return Finding(Verdict.PENDING, WITHHELD, evidence)
    return Finding(Verdict.PENDING, f"This waits on {name_list(unmet)}.", evidence)


def name_list(names: Iterable[str]) -> str:
    return listing(f"`{name}`" for name in names)
