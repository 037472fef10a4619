"""Choosing, by running them, which reading of a submission counts, and why a group failed."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from grader.common.program import Piece
from grader.common.record import Flag, Verdict
from grader.common.text import one_line
from grader.extract import Extraction, NameFound, Reading
from grader.extract.absence import in_a_text_cell
from grader.extract.extraction import DOUBT
from grader.extract.readings import first_line
from grader.extract.syntax import parse
from grader.grading.assignment import Task
from grader.grading.groups import AnyComparison, Cause, TriedReading
from grader.grading.guarded import MOST_DROPS, run_reading, without_idle_work
from grader.grading.runs import Runs
from grader.judging.exceptions import (
    failing_line,
    missing_package,
    near_name_left_out,
    newer_library,
)
from grader.judging.feedback import error_lines, stop_lines
from grader.judging.group import VERDICT_OF, Comparison
from grader.judging.suite import SuiteComparison
from grader.sandbox.case import Raised

_UNDEFINED = re.compile(r"name '(\w{1,80})' is not defined")
_LACKING = {"NameError", "LookupError", "AttributeError"}
_WHOLE_FILE = "The whole file was run, from top to bottom."


def choose_reading(found: Extraction, task: Task, runs: Runs) -> TriedReading:
    """The reading that earns most, for all groups together. The search ends when one passes."""

    def try_reading(reading: Reading) -> TriedReading:
        equipped = replace(reading, program=task.equip(reading.program))
        tried = without_idle_work(run_reading(equipped, task, runs), task, runs)
        causes = {name: _cause(found, tried, run) for name, run in tried.groups.items()}
        return replace(tried, causes={name: one for name, one in causes.items() if one})

    readings = found.readings()
    best = first = try_reading(next(readings))
    while not _cannot_be_bettered(best) and (reading := next(readings, None)):
        if reading.may_differ or not all(one.observation.loaded for one in first.groups.values()):
            other = try_reading(reading)
            best = other if _replaces(other, best, task) else best
    if doubt := best.reading.doubt:
        return replace(best, notes=(doubt,), flags=(Flag(DOUBT, doubt),))
    return best if best is first else replace(best, notes=(_WHOLE_FILE,))


def _cannot_be_bettered(tried: TriedReading) -> bool:
    """Whether each group has passed, or lacks a name in every reading."""
    return all(
        run.verdict is Verdict.PASSED or (name in tried.causes and tried.causes[name].is_final)
        for name, run in tried.groups.items()
    )


def _replaces(new: TriedReading, old: TriedReading, task: Task) -> bool:
    if old.is_held:
        return _cannot_be_bettered(new)
    if new.reading.doubt:
        return new.earned(task) > old.earned(task)
    if new.is_held or new.earned(task) != old.earned(task):
        return new.is_held or new.earned(task) > old.earned(task)
    if new.stops.keys() - old.stops.keys() and any(map(_lacks_something, old.groups.values())):
        return True
    # An error that only the smaller reading has came from what we left out.
    return bool(_errors(old) - _errors(new))


def _lacks_something(run: AnyComparison) -> bool:
    """Whether it fails as it would if a statement that sets something up never ended."""
    return any(_LACKING.intersection(one.types) for one in run.errors)


def _errors(tried: TriedReading) -> set[object]:
    return {
        (raised.types[0], failing_line(raised, run.program))
        for run in tried.groups.values()
        for raised in (*run.errors, *run.observation.guarded_errors.values())
    }


def _cause(found: Extraction, tried: TriedReading, run: AnyComparison) -> Cause | None:
    """What went wrong before the group's cases ran, with the names that they use."""
    used = run.expectation.uses or found.names.keys() & set(re.findall(r"\w+", run.job.inputs))
    named = [one for name, one in found.names.items() if name in used or run.program.function]
    passed = run.verdict is Verdict.PASSED
    for problem in (one.problem for one in named if one.problem):
        # Nothing says which of a module's names are asked for, so there a stub may be right.
        if not passed or run.program.name == "__main__":
            # A suite's other tests have their own feedback, and may pass in another reading.
            is_final = passed or not isinstance(run, SuiteComparison)
            return Cause((problem.message,), problem.verdict, problem.position, is_final=is_final)
    if passed:
        return None
    for problem in (one.unsound for one in named if one.unsound):
        return Cause((problem.message,), problem.verdict, problem.position)
    remarks = [one.repetition for one in named]
    undefined = (_UNDEFINED.match(one.message) for one in run.errors)
    for name in dict.fromkeys(one[1] for one in undefined if one):
        remarks += [in_a_text_cell(found.document, name)] if found.document else []
    for raised in islice(run.errors, 1):
        remarks.append(near_name_left_out(raised, run.program, tried.reading.left_out))
    setbacks = list(_setbacks(named, tried, run))
    for held in (one for one in setbacks if one.verdict is Verdict.PENDING):
        return held
    if not setbacks and _lacks_something(run):
        remarks += [
            f"{_spelt(one)} does not finish, so whatever it sets is missing."
            for one in islice(tried.stops, 2)
        ]
    if not setbacks and isinstance(run, SuiteComparison):
        setbacks = _failed_assignments(run)
    # The first is the likeliest root, and the last is nearest to the answer.
    lines = tuple(line for one in setbacks[:1] + setbacks[1:][-1:] for line in one.lines)
    deciding = next((one for one in setbacks if one.verdict), Cause())
    says_all = bool(deciding.verdict and run.raised and "NameError" in run.raised.types)
    return replace(deciding, lines=lines, remarks=tuple(filter(None, remarks)), says_all=says_all)


def _setbacks(named: list[NameFound], tried: TriedReading, run: AnyComparison) -> Iterator[Cause]:
    """The dropped statements that the names use."""
    needs = {origin for one in named for origin in one.needs}
    # A function that runs without it, and is wrong, keeps that verdict.
    decides = any(one.is_variable for one in named) or run.verdict is Verdict.EXCEPTION
    errors = {run.program.all_pieces[at]: one for at, one in run.observation.guarded_errors.items()}
    dropped = {one for one in (*errors, *tried.stops, *tried.unseen) if one.origin in needs}
    for piece in sorted(dropped, key=_in_order):
        if stop := tried.stops.get(piece):
            lines = stop_lines(stop.observation, stop.limits, f"in {_spelt(piece).rstrip(',')}")
            verdict = VERDICT_OF[stop.observation.ending] if decides else None
            yield Cause(tuple(lines), verdict, piece.origin)
        elif piece in errors:
            yield _failure(piece, run, errors[piece], decides)
        else:
            words = f"{_spelt(piece)} was not tried, since {MOST_DROPS} others do not finish."
            yield Cause((f"{words} The marks wait for a person.",), Verdict.PENDING, piece.origin)


def _failed_assignments(run: SuiteComparison) -> list[Cause]:
    """Why a module lacks a variable that its tests use. Only running shows which it has."""
    secret = run.expectation.hidden or run.has_hidden_tests
    undefined = (_UNDEFINED.match(one.message) for one in run.errors)
    wanted, found = {*run.expectation.uses, *(one[1] for one in undefined if one)}, []
    for number, raised in sorted(run.observation.guarded_errors.items(), reverse=True):
        body = parse(run.program.all_pieces[number].source)
        nodes = ast.walk(ast.Module(body if isinstance(body, list) else [], []))
        names = [one for one in nodes if isinstance(one, ast.Name)]
        if any(one.id in wanted and isinstance(one.ctx, ast.Store) for one in names):
            wanted.update(one.id for one in names)
            found.append(Cause(tuple(error_lines("Your code", raised, run.program, secret))))
    return found[::-1]


def _spelt(piece: Piece) -> str:
    return f"`{one_line(first_line(piece.source))}`, at {piece.origin},"


def _failure(piece: Piece, run: AnyComparison, raised: Raised, decides: bool) -> Cause:
    package = missing_package(raised, run.observation.missing_modules)
    if package and package not in run.expectation.off_limits:
        return Cause((), Verdict.PENDING, piece.origin, package)
    # The inputs are in the process from the start, so even this error could carry them out.
    hidden = isinstance(run, Comparison) and run.expectation.has_secret_inputs
    lines = tuple(error_lines("Your code", raised, run.program, hidden))
    if newer := newer_library(raised):
        words = f"That came with Python {newer}, so the marks wait for a person."
        return Cause((*lines, words), Verdict.PENDING, piece.origin)
    line = failing_line(raised, run.program)
    return Cause(lines, Verdict.EXCEPTION if decides else None, line[0] if line else piece.origin)


def _in_order(piece: Piece) -> tuple[str, int, int, str]:
    return piece.origin.file, piece.origin.cell or 0, piece.origin.line, piece.source
