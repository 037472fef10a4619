"""All that one run in the sandbox tells about a program: its method and its growth."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from grader.analysis.bounds import CONSTANT, LINEAR, Bound
from grader.analysis.growth import Point, fit, points_of
from grader.analysis.hidden_work import hidden_work
from grader.analysis.method import Label, classify, precomputed, unclear
from grader.analysis.source import Source, last_name
from grader.analysis.tables import judge_table, published_cases, spread, suspect
from grader.analysis.traces import IMPATIENT, LIMITS, Traces, trace
from grader.fixtures import Fixtures
from grader.rubric.model import Question
from grader.sandbox.job import Run

# Filling a table of a fixed size takes constant time only for inputs that fit in it.
_MUCH_WORK = 1000
_TOO_FEW = "The function gave too few answers for its growth to be measured."


class Study(NamedTuple):
    """`table` says why the code seems to hold the published answers, if it does."""

    label: Label | None = None
    table: str | None = None
    bound: Bound | None = None
    points: tuple[Point, ...] = ()
    note: str = ""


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
        published = published_cases(question, fixtures, dict.fromkeys(question.groups, True))
        samples = spread(right or published)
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
