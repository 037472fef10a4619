"""This module runs a reading to its end, though some guarded statements hang, crash or are slow."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from grader.common.program import LeftOut, Piece
from grader.common.record import Verdict
from grader.extract import Reading
from grader.extract.bindings import Function, Import, is_immutable
from grader.extract.readings import WHOLE, first_line
from grader.extract.syntax import all_nodes, parse
from grader.grading.runs import NEAR, Runs, Stop
from grader.grading.task import Task
from grader.grading.trial import Trial
from grader.judging.outcome import Outcome
from grader.sandbox.job import Ending, Observation

MOST_DROPS = 5
_SLOW_SECONDS = 0.05
_MOST_SLOW = 3
_MAY_ANNOTATE = re.compile(r"->|:[ \t]*[^\s#]|[(,]\s*\**\w+ *:")


def run_reading(reading: Reading, task: Task, runs: Runs) -> Trial:
    """Run the criteria. If a guarded statement stops the process, drop it and start again.

    What stops one whole reading is remembered for the submission's others.
    """
    known = runs.stops if reading.name == WHOLE else {}
    limits = {expectation.limits for expectation in task.expectations.values()}
    stopping = (piece for piece in reading.program.all_pieces if piece in known)
    stops = {piece: known[piece] for piece in stopping if known[piece].limits in limits}
    unseen: list[Piece] = []
    while True:
        rest = _leave_out(
            _leave_out(reading, stops, "it does not finish"), unseen, "it was not tried"
        )
        outcomes: dict[str, Outcome] = {}
        for name, outcome in task.run_criteria(rest, runs):
            outcomes[name] = outcome
            if not unseen and (culprit := _culprit(outcome)):
                stops[culprit] = known[culprit] = Stop(
                    outcome.observation, outcome.expectation.limits
                )
                if len(stops) >= MOST_DROPS:
                    unseen = _not_reached(outcome, culprit)
                break
            if _fails_in_an_annotation(outcome):
                reading = replace(reading, program=replace(reading.program, lazy_annotations=True))
                break
        else:
            return Trial(rest, outcomes, stops, tuple(unseen))


def without_idle_work(trial: Trial, task: Task, runs: Runs) -> Trial:
    """Leave out slow guarded statements that no criterion needs, where time is short."""
    used = sum(outcome.observation.cpu for outcome in trial.outcomes.values())
    timed_out = any(outcome.verdict is Verdict.TIME_LIMIT for outcome in trial.outcomes.values())
    if not timed_out and not any(used >= NEAR * budget for budget in task.budgets.values()):
        return trial
    slow = _slowest_first(trial)
    singly = [[piece] for piece in slow[:_MOST_SLOW] if len(slow) > 1]
    for pieces in [slow, *singly] if slow else ():
        reading = _leave_out(trial.reading, pieces, "it is slow, and changes no answer")
        lighter = run_reading(reading, task, runs)
        if trial.progress < lighter.progress or _verdicts(trial) == _verdicts(lighter):
            trial = replace(lighter, stops={**trial.stops, **lighter.stops}, unseen=trial.unseen)
            if pieces is slow:
                break
    return trial


def _verdicts(trial: Trial) -> list[object]:
    return [(name, outcome.verdict, outcome.share) for name, outcome in trial.outcomes.items()]


def _slowest_first(trial: Trial) -> list[Piece]:
    outcome = next(iter(trial.outcomes.values()))
    times = sorted(outcome.observation.guarded.items(), key=lambda pair: -pair[1])
    return [outcome.program.all_pieces[number] for number, cpu in times if cpu > _SLOW_SECONDS]


def _culprit(outcome: Outcome) -> Piece | None:
    """Return the guarded statement that kept the program from loading, if one did."""
    observation = outcome.observation
    if observation.loaded or observation.ending is Ending.FINISHED:
        return None
    is_slow = observation.ending is Ending.CPU
    number = _most_costly(observation) if is_slow else observation.stopped_in
    piece = None if number is None else outcome.program.all_pieces[number]
    return piece if piece and piece.guarded else None


def _most_costly(observation: Observation) -> int | None:
    """Return the number of the piece that took the most CPU time."""
    rest = observation.stopped_in, observation.cpu - sum(observation.guarded.values())
    return max([rest, *observation.guarded.items()], key=lambda pair: pair[1])[0]


def _not_reached(outcome: Outcome, culprit: Piece) -> list[Piece]:
    """List the pieces to give up on, once too many have been dropped one at a time.

    They are the culprit and all that were not seen to finish, apart from definitions.
    """
    pieces, finished = enumerate(outcome.program.all_pieces), outcome.observation.guarded
    waiting = (piece for number, piece in pieces if piece.guarded and number not in finished)
    return [culprit, *(piece for piece in waiting if not all(map(_only_defines, _nodes(piece))))]


def _only_defines(node: ast.stmt) -> bool:
    runs_code = any(isinstance(part, ast.Call | ast.While | ast.For) for part in ast.walk(node))
    return isinstance(node, Function | ast.ClassDef | Import) or is_immutable(node) or not runs_code


def _fails_in_an_annotation(outcome: Outcome) -> bool:
    """Return whether Python 3.14, which does not evaluate annotations, would have gone on."""
    errors = (*outcome.errors, *outcome.observation.guarded_errors.values())
    places = {error.frames[-1] for error in errors if error.frames}
    return not outcome.program.lazy_annotations and any(
        annotation.lineno <= line <= (annotation.end_lineno or line)
        for number, line in places
        for annotation in _annotations(outcome.program.all_pieces[number])
    )


def _annotations(piece: Piece) -> Iterator[ast.expr]:
    # The text rules out most pieces, at far less cost than their trees.
    for node in all_nodes(piece.source) if _MAY_ANNOTATE.search(piece.source) else ():
        yield from filter(None, (getattr(node, "annotation", None), getattr(node, "returns", None)))


def _nodes(piece: Piece) -> list[ast.stmt]:
    nodes = parse(piece.source)
    return nodes if isinstance(nodes, list) else []


def _leave_out(reading: Reading, pieces: Collection[Piece], reason: str) -> Reading:
    """Return the reading without these pieces, which it lists as left out for `reason`."""
    gone, old = set(pieces), reading.program
    if not gone:
        return reading

    def kept(some: tuple[Piece, ...]) -> tuple[Piece, ...]:
        return tuple(piece for piece in some if piece not in gone)

    modules = {name: kept(module) for name, module in old.modules.items()}
    program = replace(old, pieces=kept(old.pieces), modules=modules)
    dropped = (piece for piece in old.all_pieces if piece in gone)
    left_out = (LeftOut(piece.origin, first_line(piece.source), reason) for piece in dropped)
    return replace(reading, program=program, left_out=(*reading.left_out, *left_out))
