"""Running a reading to the end, though some of its guarded statements hang, crash or are slow."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import replace

from grader.common.program import LeftOut, Piece, Program
from grader.common.record import Verdict
from grader.extract import Reading
from grader.extract.bindings import Function, Import, is_immutable
from grader.extract.readings import WHOLE, first_line
from grader.extract.syntax import parse
from grader.grading.assignment import Task
from grader.grading.groups import AnyComparison, TriedReading, run_groups
from grader.grading.runs import NEAR, Runs, Stop
from grader.sandbox.job import Ending, Observation

MOST_DROPS = 5
_SLOW_SECONDS = 0.05
_MOST_SLOW = 3


def run_reading(reading: Reading, task: Task, runs: Runs) -> TriedReading:
    """Run the groups. A guarded statement that stops the process is dropped, and they start again.

    What stops one whole reading is remembered for the submission's others.
    """
    known = runs.stops if reading.name == WHOLE else {}
    limits = {group.limits for group in task.expectations.values()}
    pieces = reading.program.all_pieces
    stops = {one: known[one] for one in pieces if one in known and known[one].limits in limits}
    unseen: list[Piece] = []
    while True:
        rest = _without(_without(reading, stops, "it does not finish"), unseen, "it was not tried")
        groups: dict[str, AnyComparison] = {}
        for name, run in run_groups(rest, task, runs):
            groups[name] = run
            if not unseen and (culprit := _culprit(run)):
                stops[culprit] = known[culprit] = Stop(run.observation, run.expectation.limits)
                if len(stops) >= MOST_DROPS:
                    unseen = _not_reached(run, culprit)
                break
            if _fails_in_an_annotation(run):
                reading = replace(reading, program=replace(reading.program, lazy_annotations=True))
                break
        else:
            return TriedReading(rest, groups, stops, tuple(unseen))


def without_idle_work(tried: TriedReading, task: Task, runs: Runs) -> TriedReading:
    """Where time is short, slow guarded code stays off the clock if no group needs it."""
    used = sum(run.observation.cpu for run in tried.groups.values())
    timed_out = any(run.verdict is Verdict.TIME_LIMIT for run in tried.groups.values())
    if not timed_out and not any(used >= NEAR * budget for budget in task.budgets.values()):
        return tried
    slow = _slowest_first(tried)
    for pieces in [slow, *([one] for one in slow[:_MOST_SLOW] if len(slow) > 1)] if slow else ():
        reading = _without(tried.reading, pieces, "it is slow, and changes no answer")
        lighter = run_reading(reading, task, runs)
        if tried.earned(task) < lighter.earned(task) or _outcomes(tried) == _outcomes(lighter):
            tried = replace(lighter, stops={**tried.stops, **lighter.stops}, unseen=tried.unseen)
            if pieces is slow:
                break
    return tried


def _outcomes(tried: TriedReading) -> list[object]:
    return [(name, run.verdict, run.share) for name, run in tried.groups.items()]


def _slowest_first(tried: TriedReading) -> list[Piece]:
    run = next(iter(tried.groups.values()))
    times = sorted(run.observation.guarded.items(), key=lambda pair: -pair[1])
    return [run.program.all_pieces[at] for at, cpu in times if cpu > _SLOW_SECONDS]


def _culprit(run: AnyComparison) -> Piece | None:
    """The guarded statement that kept the program from loading, if one did."""
    observation = run.observation
    if observation.loaded or observation.ending is Ending.FINISHED:
        return None
    at = _most_costly(observation) if observation.ending is Ending.CPU else observation.stopped_in
    piece = None if at is None else run.program.all_pieces[at]
    return piece if piece and piece.guarded else None


def _most_costly(observation: Observation) -> int | None:
    rest = observation.stopped_in, observation.cpu - sum(observation.guarded.values())
    return max([rest, *observation.guarded.items()], key=lambda pair: pair[1])[0]


def _not_reached(run: AnyComparison, culprit: Piece) -> list[Piece]:
    """The search is over: what has not been seen to finish goes too, plain definitions apart."""
    pieces = enumerate(run.program.all_pieces)
    waiting = (one for at, one in pieces if one.guarded and at not in run.observation.guarded)
    return [culprit, *(one for one in waiting if not all(map(_only_defines, _nodes(one))))]


def _only_defines(node: ast.stmt) -> bool:
    runs_code = any(isinstance(one, ast.Call | ast.While | ast.For) for one in ast.walk(node))
    return isinstance(node, Function | ast.ClassDef | Import) or is_immutable(node) or not runs_code


def _fails_in_an_annotation(run: AnyComparison) -> bool:
    """Python 3.14 does not evaluate annotations, so there this would have gone on."""
    errors = (*run.errors, *run.observation.guarded_errors.values())
    places = {one.frames[-1] for one in errors if one.frames}
    return not run.program.lazy_annotations and any(
        one.lineno <= line <= (one.end_lineno or line)
        for number, line in places
        for one in _annotations(run.program.all_pieces[number])
    )


def _annotations(piece: Piece) -> Iterator[ast.expr]:
    for node in (one for root in _nodes(piece) for one in ast.walk(root)):
        yield from filter(None, (getattr(node, "annotation", None), getattr(node, "returns", None)))


def _nodes(piece: Piece) -> list[ast.stmt]:
    nodes = parse(piece.source)
    return nodes if isinstance(nodes, list) else []


def _without(reading: Reading, pieces: Collection[Piece], reason: str) -> Reading:
    gone = set(pieces)
    if not gone:
        return reading

    def kept(some: tuple[Piece, ...]) -> tuple[Piece, ...]:
        return tuple(piece for piece in some if piece not in gone)

    old: Program = reading.program
    modules = {name: kept(its) for name, its in old.modules.items()}
    program = replace(old, pieces=kept(old.pieces), modules=modules)
    dropped = (
        LeftOut(one.origin, first_line(one.source), reason) for one in old.all_pieces if one in gone
    )
    return replace(reading, program=program, left_out=(*reading.left_out, *dropped))
