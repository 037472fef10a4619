"""This module makes a finding for each criterion that output tests cannot judge."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from grader.analysis.answers import WrittenAnswer, answer_in_cell, find_answer
from grader.analysis.bounds import CONSTANT, LINEAR, Bound, rubric_bound
from grader.analysis.built_in_work import BuiltInWork, count_built_in_work, looks_costly
from grader.analysis.claims import read_claim
from grader.analysis.disguise import disguise
from grader.analysis.growth import Point, fit, points_of
from grader.analysis.method import Label, classify, precomputed, unclear
from grader.analysis.rules import check_rules
from grader.analysis.source import Source, last_name
from grader.analysis.tables import judge_table, published_cases, spread, suspect
from grader.analysis.traces import IMPATIENT, LIMITS, Traces, trace
from grader.analysis.watching import Watch, tests_watcher, watcher
from grader.common.feedback import hint
from grader.common.program import Program
from grader.common.record import Finding, Flag, Verdict
from grader.common.text import listing
from grader.extract import Bundle, Document
from grader.fixtures import Fixtures
from grader.judging.outcome import Expectation
from grader.rubric.criterion import Criterion, Written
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
_NO_RIGHT_ANSWER = "The code keeps this rule but passes no group of cases, so a person will look."
_TOO_FEW = "The function gave too few answers for its growth to be measured."


class Tracing(NamedTuple):
    """A `Tracing` is what tracing a function showed of its method and of how its work grows.

    `table` says why the code seems to hold the published answers, if it does. `note` says why
    there is no `bound`, or else tells of work that the steps miss.
    """

    label: Label | None = None
    table: str | None = None
    bound: Bound | None = None
    points: tuple[Point, ...] = ()
    note: str = ""
    built_ins: BuiltInWork | None = None


class Analysis(NamedTuple):
    """An `Analysis` holds the findings and flags of one question.

    `method` is None unless it is judged and there was code to judge.
    """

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
    tests: Sequence[Expectation] = (),
) -> Analysis:
    """Judge the method, growth, code and written criteria, whatever they `need`.

    `tests` are the question's criteria that run code and are no group of cases.
    """
    criteria = question.criteria
    written = {name: criterion.written for name, criterion in criteria.items() if criterion.written}
    has_method = any(criterion.method for criterion in criteria.values())
    has_growth = any(criterion.growth for criterion in criteria.values()) or any(
        answer.bound for answer in written.values()
    )
    has_rules = any(criterion.code for criterion in criteria.values())
    source = Source(program) if program and (has_method or has_growth or has_rules) else None
    seen = Tracing()
    if source and (has_method or (has_growth and fixtures.sizes)):
        seen = study(source, question, fixtures, run, passed, has_method)
    findings: dict[str, Finding] = {}
    flags = [Flag("lookup_table", seen.table)] if seen.table else []
    for name, criterion in criteria.items():
        if source and criterion.method:
            findings[name] = _judge_method(criterion.method, seen, with_growth=not has_growth)
        elif source and criterion.growth:
            findings[name] = _judge_growth(criterion.growth, seen)
        elif source and criterion.code:
            within = criterion.code.within
            watch = _watcher(source.program, question, fixtures, run, passed)
            watch = watch or (tests_watcher(source.program, tests, run) if tests else None)
            part = Source(source.program, within=within) if within else source
            findings[name] = check_rules(criterion.code, part, watch)
        elif criterion.written:
            others = [answer.heading for other, answer in written.items() if other != name]
            heading, names = criterion.written.heading, question.graded_names
            if label := criterion.written.cell:
                answer = answer_in_cell(label, heading, bundle, starter, document)
            else:
                answer = find_answer(heading, others, bundle, starter, document, names)
            findings[name], mismatch = _prepare_written(criterion.written, answer, seen)
            flags += mismatch
    if passed and not any(passed.values()):
        findings |= {
            name: replace(finding.reworded(_NO_RIGHT_ANSWER), verdict=Verdict.PENDING)
            for name, finding in findings.items()
            if finding.verdict is Verdict.PASSED and _is_met_by_doing_nothing(criteria[name], seen)
        }
    return Analysis(findings, tuple(flags), seen.label.method if seen.label else None)


def _is_met_by_doing_nothing(criterion: Criterion, seen: Tracing) -> bool:
    """Return whether `return 0` would earn these marks, with no `needs` to prevent it."""
    rules = criterion.code
    only_bans = rules and not (rules.require or rules.require_calls or rules.require_imports)
    is_formula = criterion.method and seen.label and seen.label.method == "closed_form"
    return bool(not criterion.needs and (criterion.growth or only_bans or is_formula))


def _watcher(
    program: Program, question: Question, fixtures: Fixtures, run: Run, passed: Mapping[str, bool]
) -> Watch | None:
    """Return a way to watch the program on the question's cases, or None if it has none."""
    # A group that failed may hang, so those that passed are tried first.
    names = sorted(fixtures.groups, key=lambda name: not passed.get(name))
    groups = [[answered.case for answered in fixtures.groups[name].cases] for name in names]
    are_all = fixtures.groups.keys() >= question.groups.keys() and not question.suites
    return watcher(program, groups, are_all, run) if groups and program.pieces else None


def _growth_evidence(seen: Tracing) -> dict[str, Any]:
    return {
        "measured": str(seen.bound) if seen.bound else None,
        "points": [list(point) for point in seen.points],
        "note": seen.note,
    }


def _judge_method(wanted: list[Any], seen: Tracing, with_growth: bool) -> Finding:
    """Judge whether the method that was seen is one of those `wanted`."""
    assert seen.label
    method, reason = seen.label
    evidence = {
        "method": method,
        "reason": reason,
        **(_growth_evidence(seen) if with_growth else {}),
    }
    if method in wanted:
        return Finding(Verdict.PASSED, evidence=evidence)
    asked = f"The question asks for {listing((_METHODS[name] for name in wanted), 'or')}"
    if method == "unclear":
        return Finding(Verdict.PENDING, f"A person will judge the method. {reason}", evidence)
    if method == "closed_form":
        message = f"{asked}; this looks like a closed form, so a person will judge it. {reason}"
        return Finding(Verdict.PENDING, message, evidence)
    message = f"{asked}, but this is {_METHODS[method]}. {reason}"
    finding = Finding(Verdict.NOT_MET, message, evidence)
    if method == "plain_recursion" and "memoised" in wanted:
        return finding.adding(
            hint("Store each result, and look for it before you work it out again.")
        )
    return finding


def _judge_growth(allowed: str, seen: Tracing) -> Finding:
    """Judge the growth by the steps of the student's code, and then by what built-ins add."""
    evidence, most = _growth_evidence(seen), rubric_bound(allowed)
    doubt = seen.note
    if seen.bound:
        if seen.bound.exceeds(most):
            return Finding(
                Verdict.NOT_MET, _word_excess(allowed, seen.bound, seen.points), evidence
            )
        work = seen.built_ins
        if most.exponential:
            doubt = ""  # What built-ins add is a power of n, which such a bound leaves room for.
        elif work is None:
            doubt = "The work that built-ins do in this code could not be counted."
        elif bound := work.surely_exceeds(most):
            message = (
                f"{_word_excess(allowed, bound, work.exact)} Each item that a built-in looks at "
                f"counts as a step, and most are at {work.position}."
            )
            evidence |= _growth_evidence(Tracing(bound=bound, points=work.exact))
            return Finding(Verdict.NOT_MET, message, evidence, position=work.position)
        else:
            doubt = work.doubt(most, seen.bound)
        if not doubt:
            return Finding(Verdict.PASSED, evidence=evidence)
    message = f"A person will judge whether the work is {allowed}. {doubt}"
    return Finding(Verdict.PENDING, message.strip(), {**evidence, "note": doubt})


def _word_excess(allowed: str, bound: Bound, points: tuple[Point, ...]) -> str:
    (small, few), (large, many) = points[len(points) // 2], points[-1]
    return (
        f"The work must be {allowed}, but it grows as {bound}: {few:,} steps for "
        f"n = {small}, and {many:,} for n = {large}."
    )


def _prepare_written(
    written: Written, answer: WrittenAnswer, seen: Tracing
) -> tuple[Finding, list[Flag]]:
    """Prepare a written answer for its marker, and flag a claim below the measured growth."""
    position = answer.position
    evidence: dict[str, Any] = {
        "answer": answer.text,
        "status": answer.status,
        "position": f"{position.file}, {position}" if position else "",
        "elsewhere": [excerpt._asdict() for excerpt in answer.elsewhere],
        **({"code": answer.code} if answer.code else {}),
        **({"cells": list(answer.cells)} if answer.cells else {}),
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
) -> Tracing:
    """Trace the function, to find its method, its growth and any table of answers."""
    right = published_cases(question, fixtures, passed)
    suspicion = suspect(source, question, fixtures, right)
    samples = suspicion.samples if suspicion else []
    if not samples and not fixtures.sizes:
        samples = spread(right or published_cases(question, fixtures))
    limits = LIMITS if any(passed.values()) else IMPATIENT
    traces = trace(source.program, fixtures, samples, run, limits)
    ran = {calls.name for call in traces.ladder.values() for calls in call.functions}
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
    elif bound == CONSTANT and all(call.end != "returned" for call in traces.ladder.values()):
        bound, note = None, _TOO_FEW
    elif bound == CONSTANT and points[-1][1] > _MUCH_WORK:
        bound, note = None, "It does the same large amount of work for every input that was tried."
    elif bound is None and fixtures.sizes:
        note = _why_no_fit(traces, points)
    work = None
    if bound and not bound.exponential:
        n, is_marked = points[-1][0], any(rule.growth for rule in question.criteria.values())
        if is_marked or (bound == LINEAR and looks_costly(source, n, traces.ladder[n])):
            work = count_built_in_work(source, fixtures, traces, run)
            note = work.doubt(bound, bound) if work else ""
    return Tracing(label if judge_method else None, table, bound, points, note, work)


def _why_no_fit(traces: Traces, points: tuple[Point, ...]) -> str:
    ends = [call.end for call in traces.ladder.values()]
    if ends and ends[0] == "budget":
        return "Even the smallest input took too many steps to count."
    if 2 * len(points) <= len(ends) or not ends:
        return _TOO_FEW
    return "The counted steps fit none of the usual classes."
