"""A finding for each criterion that output tests cannot judge."""

import ast
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from grader.analysis.answers import WrittenAnswer, answer_in_cell, find_answer
from grader.analysis.bounds import CONSTANT, LINEAR, QUADRATIC, Bound, rubric_bound
from grader.analysis.claims import read_claim
from grader.analysis.disguise import disguise
from grader.analysis.growth import Point, fit, points_of
from grader.analysis.hidden_work import growth_with_copies, hidden_work
from grader.analysis.method import Label, classify, precomputed, unclear
from grader.analysis.rules import check_rules
from grader.analysis.source import Source, last_name
from grader.analysis.tables import judge_table, published_cases, spread, suspect
from grader.analysis.traces import IMPATIENT, LIMITS, Traces, trace
from grader.common.program import Program
from grader.common.record import Finding, Flag, Verdict
from grader.common.text import listing
from grader.extract import Bundle, Document
from grader.fixtures import Fixtures
from grader.rubric.criterion import Written
from grader.rubric.model import Question
from grader.sandbox.job import Run

_METHODS = {
    "bottom_up": "bottom-up dynamic programming",
    "memoised": "memoised recursion",
    "plain_recursion": "plain recursion",
    "closed_form": "a closed form",
    "lookup_table": "a table of the published answers",
}
_WRITTEN = {
    "found": "A person will mark your answer.",
    "blank": "Nothing is written under {heading}.",
    "not_found": "No answer was found under {heading}. A person will look for it in the rest of "
    "what you handed in.",
}
# Filling a table of a fixed size takes constant time only for inputs that fit in it.
_MUCH_WORK = 1000
_TOO_FEW = "The function gave too few answers for its growth to be measured."


class Study(NamedTuple):
    """`table` says why the code seems to hold the published answers, if it does.

    With a `bound`, a `note` tells of work that the steps miss.
    """

    label: Label | None = None
    table: str | None = None
    bound: Bound | None = None
    points: tuple[Point, ...] = ()
    note: str = ""


class Analysis(NamedTuple):
    """`method` is None unless the question judges it and there was code to judge."""

    findings: dict[str, Finding]
    flags: tuple[Flag, ...]
    method: str | None


def analyse(
    question: Question,
    fixtures: Fixtures,
    bundle: Bundle,
    starter: Bundle | None,
    document: Document | None,
    program: Program | None,
    run: Run,
    passed: Mapping[str, bool],
) -> Analysis:
    """Judge the method, growth, code and written criteria, whatever they `need`."""
    criteria = question.criteria
    written = {name: one.written for name, one in criteria.items() if one.written}
    has_method = any(one.method for one in criteria.values())
    has_growth = any(one.growth for one in criteria.values()) or any(
        one.bound for one in written.values()
    )
    has_rules = any(one.code for one in criteria.values())
    source = Source(program) if program and (has_method or has_growth or has_rules) else None
    seen = Study()
    if source and (has_method or (has_growth and fixtures.sizes)):
        seen = study(source, question, fixtures, run, passed, has_method)
    findings: dict[str, Finding] = {}
    flags = [Flag("lookup_table", seen.table)] if seen.table else []
    for name, criterion in criteria.items():
        if source and criterion.method:
            findings[name] = _method(criterion.method, seen, with_growth=not has_growth)
        elif source and criterion.growth:
            copies = partial(growth_with_copies, source, fixtures, run)
            findings[name] = _growth(criterion.growth, seen, copies)
        elif source and criterion.code:
            within = criterion.code.within
            part = Source(source.program, within=within) if within else source
            findings[name] = check_rules(criterion.code, part)
        elif criterion.written:
            others = [one.heading for other, one in written.items() if other != name]
            heading, names = criterion.written.heading, question.graded_names
            if label := criterion.written.cell:
                answer = answer_in_cell(label, heading, bundle, starter, document)
            else:
                answer = find_answer(heading, others, bundle, starter, document, names)
            findings[name], mismatch = _written(criterion.written, answer, seen)
            flags += mismatch
    return Analysis(findings, tuple(flags), seen.label.method if seen.label else None)


def _growth_evidence(seen: Study) -> dict[str, Any]:
    return {
        "measured": str(seen.bound) if seen.bound else None,
        "points": [list(point) for point in seen.points],
        "note": seen.note,
    }


def _method(wanted: list[Any], seen: Study, with_growth: bool) -> Finding:
    assert seen.label
    method, reason = seen.label
    evidence = {
        "method": method,
        "reason": reason,
        **(_growth_evidence(seen) if with_growth else {}),
    }
    if method in wanted:
        return Finding(Verdict.PASSED, evidence=evidence)
    asked = f"The question asks for {listing((_METHODS[one] for one in wanted), 'or')}"
    if method == "unclear":
        return Finding(Verdict.PENDING, f"A person will judge the method. {reason}", evidence)
    if method == "closed_form":
        message = f"{asked}; this looks like a closed form, so a person will judge it. {reason}"
        return Finding(Verdict.PENDING, message, evidence)
    message = f"{asked}, but this is {_METHODS[method]}. {reason}"
    if method == "plain_recursion" and "memoised" in wanted:
        message += " Hint: store each result, and look for it before you work it out again."
    return Finding(Verdict.NOT_MET, message, evidence)


def _growth(allowed: str, seen: Study, with_copies: Callable[[], Bound | None]) -> Finding:
    evidence = _growth_evidence(seen)
    if seen.bound is None:
        message = f"A person will judge whether the work is {allowed}. {seen.note}"
        return Finding(Verdict.PENDING, message.strip(), evidence)
    most = rubric_bound(allowed)
    if not seen.bound.exceeds(most):
        doubt = seen.note if QUADRATIC.exceeds(most) else ""
        if (copying := with_copies()) and copying.exceeds(most):
            doubt = (
                f"The steps grow as {seen.bound}, but as {copying} if each item that a slice or "
                "a copy holds is counted."
            )
        if not doubt:
            return Finding(Verdict.PASSED, evidence=evidence)
        message = f"A person will judge whether the work is {allowed}. {doubt}"
        return Finding(Verdict.PENDING, message, {**evidence, "note": doubt})
    (small, few), (large, many) = seen.points[len(seen.points) // 2], seen.points[-1]
    message = (
        f"The work must be {allowed}, but it grows as {seen.bound}: {few:,} steps for "
        f"n = {small}, and {many:,} for n = {large}."
    )
    return Finding(Verdict.NOT_MET, message, evidence)


def _written(written: Written, answer: WrittenAnswer, seen: Study) -> tuple[Finding, list[Flag]]:
    position = answer.position
    evidence: dict[str, Any] = {
        "answer": answer.text,
        "status": answer.status,
        "position": f"{position.file}, {position}" if position else "",
        "elsewhere": [excerpt._asdict() for excerpt in answer.elsewhere],
        **({"code": answer.code} if answer.code else {}),
    }
    flags = []
    if written.bound:
        claim = read_claim(answer.text) if answer.text else None
        evidence |= {"claimed": str(claim.bound) if claim else None, **_growth_evidence(seen)}
        if claim and not claim.vague and seen.bound and seen.bound.exceeds(claim.bound):
            message = f"{written.heading} claims {claim.bound}, but the work grows as {seen.bound}."
            flags.append(Flag("complexity_mismatch", message))
    message = _WRITTEN[answer.status].format(heading=written.heading)
    return Finding(Verdict.PENDING, message, evidence, position=position), flags


def study(
    source: Source,
    question: Question,
    fixtures: Fixtures,
    run: Run,
    passed: Mapping[str, bool],
    judge_method: bool,
) -> Study:
    right = published_cases(question, fixtures, passed)
    suspicion = suspect(source, question, fixtures, right)
    samples = suspicion.samples if suspicion else []
    if not samples and not fixtures.sizes:
        samples = spread(right or published_cases(question, fixtures))
    limits = LIMITS if any(passed.values()) else IMPATIENT
    traces = trace(source.program, fixtures, samples, run, limits)
    ran = {calls.name for one in traces.ladder.values() for calls in one.functions}
    if unnamed := set(filter(str.isidentifier, ran)) - source.functions.keys():
        source = Source(source.program, unnamed)
    points = points_of(traces)
    bound = fit(points)
    label = classify(source, traces, bound) if judge_method or suspicion else None
    table = None
    if suspicion and label:
        hidden = [name for name, group in question.groups.items() if group.hidden]
        # A hidden group that did not run was skipped after a time-out, or is not in this kit.
        fails = any(not passed.get(name) for name in hidden if name in fixtures.groups)
        label, table = judge_table(source, suspicion, traces, label, bound, fails)
    note = ""
    if not table and any(last_name(call.func) == "exec" for call, _ in source.all(ast.Call)):
        bound, note = None, "Steps in code that is run by `exec` cannot be counted."
        label = unclear(note)
    elif table:
        bound, note = None, "Looking up published answers says nothing of how work grows."
    elif any(passed.values()) and (doubt := disguise(source, traces, run)):
        bound, note, label = None, doubt, unclear(doubt)
    elif precomputed(source, traces, bound):
        bound, note = None, "The work is done once, before any call, whatever the input."
    elif bound == CONSTANT and all(one.end != "returned" for one in traces.ladder.values()):
        bound, note = None, _TOO_FEW
    elif bound == CONSTANT and points[-1][1] > _MUCH_WORK:
        bound, note = None, "It does the same large amount of work for every input that was tried."
    elif bound == LINEAR:
        n = points[-1][0]
        note = hidden_work(source, question, fixtures, n, traces.ladder[n], run)
    elif bound is None and fixtures.sizes:
        note = _why_no_fit(traces, points)
    return Study(label if judge_method else None, table, bound, points, note)


def _why_no_fit(traces: Traces, points: tuple[Point, ...]) -> str:
    ends = [one.end for one in traces.ladder.values()]
    if ends and ends[0] == "budget":
        return "Even the smallest input took too many steps to count."
    if 2 * len(points) <= len(ends) or not ends:
        return _TOO_FEW
    return "The counted steps fit none of the usual classes."
