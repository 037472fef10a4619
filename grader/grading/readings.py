"""This module runs the readings of a submission, and chooses the one that counts."""

from dataclasses import replace

from grader.common.record import Flag
from grader.extract import Bundle, Extraction, Reading
from grader.extract.extraction import DOUBT
from grader.grading.causes import find_cause, lacks_something
from grader.grading.guarded import run_reading, without_idle_work
from grader.grading.runs import Runs
from grader.grading.task import Task
from grader.grading.trial import Trial
from grader.judging.exceptions import failing_line

_WHOLE_FILE = "The whole file was run, from top to bottom."


def choose_reading(found: Extraction, bundle: Bundle, task: Task, runs: Runs) -> Trial:
    """Try the readings in turn until one passes, and return the one that got furthest."""

    def try_reading(reading: Reading) -> Trial:
        equipped = replace(reading, program=task.equip(reading.program, bundle))
        trial = without_idle_work(run_reading(equipped, task, runs), task, runs)
        causes = ((name, find_cause(found, trial, trial.outcomes[name])) for name in trial.outcomes)
        return replace(trial, causes={name: cause for name, cause in causes if cause})

    readings = found.readings()
    best = first = try_reading(next(readings))
    has_loaded = all(outcome.observation.loaded for outcome in first.outcomes.values())
    while not _cannot_be_bettered(best) and (reading := next(readings, None)):
        if reading.may_differ or not has_loaded:
            other = try_reading(reading)
            best = other if _replaces(other, best) else best
    if doubt := best.reading.doubt:
        return replace(best, notes=(doubt,), flags=(Flag(DOUBT, doubt),))
    return best if best is first else replace(best, notes=(_WHOLE_FILE,))


def _cannot_be_bettered(trial: Trial) -> bool:
    """Return whether each criterion has passed, or lacks a name in every reading."""
    return all(
        outcome.passed or (name in trial.causes and trial.causes[name].is_final)
        for name, outcome in trial.outcomes.items()
    )


def _replaces(new: Trial, old: Trial) -> bool:
    """Return whether a new trial should count in place of the best one so far."""
    if old.is_held:
        return _cannot_be_bettered(new)
    if new.reading.doubt:
        return new.progress > old.progress
    if new.is_held or new.progress != old.progress:
        return new.is_held or new.progress > old.progress
    if new.stops.keys() - old.stops.keys() and any(map(lacks_something, old.outcomes.values())):
        return True
    if _noticed(old, "missed") and _noticed(new, "process", "network", "write"):
        return True  # What we refused may have been meant to make the file.
    # An error that only the smaller reading has came from what we left out.
    return bool(_errors(old) - _errors(new))


def _noticed(trial: Trial, *kinds: str) -> bool:
    outcomes = trial.outcomes.values()
    return any(outcome.observation.noticed(kind) for outcome in outcomes for kind in kinds)


def _errors(trial: Trial) -> set[object]:
    return {
        (raised.types[0], failing_line(raised, outcome.program))
        for outcome in trial.outcomes.values()
        for raised in (*outcome.errors, *outcome.observation.guarded_errors.values())
    }
