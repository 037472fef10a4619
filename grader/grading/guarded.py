"""Finding out, at a bounded cost, which guarded pieces hang, crash or are slow."""

import ast
from collections.abc import Container
from dataclasses import replace

from grader.common.program import LeftOut, Piece, Position
from grader.extract import Reading
from grader.extract.syntax import parse
from grader.grading.assignment import Task
from grader.grading.runs import Runs
from grader.sandbox.job import Ending, Job, JobLimits, Observation

_MOST_DROPS = 4
_SLOW_SECONDS = 0.05
_LONGEST_WAIT = 1.0


class Survey:
    """What it learns from one reading it keeps for the next."""

    def __init__(self, task: Task, runs: Runs) -> None:
        self._runs = runs
        # Set-up runs before every group, so it has to fit the tightest of them.
        limits = (group.limits for group in task.groups.values())
        tightest = min(limits, key=lambda one: one.cpu, default=JobLimits())
        self._limits = replace(tightest, wall=min(tightest.wall, _LONGEST_WAIT))
        self._stuck: set[Position] = set()
        self._slow: set[Position] = set()
        self._drops = 0

    def prune(self, reading: Reading) -> Reading:
        """`reading` without the guarded pieces that keep it from loading."""
        while True:
            reading = _without(reading, self._stuck, "it does not finish")
            pieces = reading.program.all_pieces
            if not any(piece.guarded for piece in pieces):
                return reading
            observation = self._runs.fairly(Job(reading.program, limits=self._limits))
            times = observation.guarded
            self._slow |= {pieces[at].origin for at, cpu in times.items() if cpu > _SLOW_SECONDS}
            culprit = _culprit(observation)
            if culprit is None or not pieces[culprit].guarded:
                return reading
            self._stuck.add(pieces[culprit].origin)
            self._drops += 1
            if self._drops >= _MOST_DROPS:
                # No more looking: what has not been seen to finish goes too, definitions apart.
                self._stuck |= {
                    piece.origin
                    for at, piece in enumerate(pieces)
                    if at not in times and not _only_defines(piece)
                }
            if self._drops > _MOST_DROPS:
                return _without(reading, self._stuck, "it does not finish")

    def without_slow(self, reading: Reading) -> Reading | None:
        lighter = _without(reading, self._slow, "it is slow, and changes no answer")
        return None if lighter is reading else lighter


def forgiving(reading: Reading) -> Reading:
    """`reading` with all but its functions guarded."""

    def eased(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
        return tuple(
            one if one.source.startswith(("def ", "@")) else replace(one, guarded=True)
            for one in pieces
        )

    program = reading.program
    modules = {name: eased(pieces) for name, pieces in program.modules.items()}
    return replace(reading, program=replace(program, pieces=eased(program.pieces), modules=modules))


def _culprit(observation: Observation) -> int | None:
    if observation.ending is Ending.FINISHED:
        return None
    if observation.ending is not Ending.CPU:
        return observation.stopped_in
    rest = observation.stopped_in, observation.cpu - sum(observation.guarded.values())
    return max([rest, *observation.guarded.items()], key=lambda pair: pair[1])[0]


def _only_defines(piece: Piece) -> bool:
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Import, ast.ImportFrom)
    nodes = parse(piece.source)
    return isinstance(nodes, list) and all(isinstance(one, definitions) for one in nodes)


def _without(reading: Reading, origins: Container[Position], reason: str) -> Reading:
    def goes(piece: Piece) -> bool:
        return piece.guarded and piece.origin in origins

    def kept(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
        return tuple(piece for piece in pieces if not goes(piece))

    program = reading.program
    dropped = tuple(
        LeftOut(piece.origin, piece.source.strip().partition("\n")[0][:100], reason)
        for piece in program.all_pieces
        if goes(piece)
    )
    if not dropped:
        return reading
    modules = {name: kept(pieces) for name, pieces in program.modules.items()}
    program = replace(program, pieces=kept(program.pieces), modules=modules)
    return replace(reading, program=program, left_out=(*reading.left_out, *dropped))
