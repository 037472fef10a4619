"""One submission's runs: each job is run once and saved, and a close call is run again."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from grader.common.files import digest, write_file
from grader.common.program import Piece
from grader.sandbox import Sandbox
from grader.sandbox.job import Ending, Job, JobLimits, Observation, Replies
from grader.sandbox.replies import observe
from grader.sandbox.watch import OVERRUN

OBSERVATIONS_FORMAT = 1
NEAR = 0.8


class NeedsQuiet(Exception):
    """A close call must be repeated with nothing else being graded."""


def is_near(cpu: float, limit: float) -> bool:
    return NEAR * limit <= cpu < OVERRUN * limit


@dataclass(frozen=True)
class Stop:
    """How a guarded statement ended the process that ran it."""

    observation: Observation
    limits: JobLimits


class Runs:
    """Called with a job, gives its observation. `alone` says that nothing else is being graded."""

    def __init__(self, sandbox: Sandbox, alone: bool = True) -> None:
        self._sandbox = sandbox
        self._alone = alone
        self._files: Mapping[str, bytes] = {}
        self._files_digest = ""
        self._earlier: dict[str, Replies] = {}
        self._used: dict[str, Replies] = {}
        self._observed: dict[str, Observation] = {}
        self.stops: dict[Piece, Stop] = {}

    def give(self, files: Mapping[str, bytes]) -> None:
        """Every job from now on finds these in its working folder."""
        self._files = files
        self._files_digest = digest(*(part for pair in files.items() for part in pair))

    def __call__(self, job: Job) -> Observation:
        job = replace(job, files=self._files)
        key = digest(
            repr((job.program, job.limits, job.probe, job.attempt, job.watch)),
            job.inputs,
            dict(job.options),
            self._files_digest,
        )
        if key in self._observed:
            return self._observed[key]
        trace = self._earlier.get(key)
        if trace is None:
            if job.attempt > 1 and not self._alone:
                raise NeedsQuiet
            trace = self._sandbox.trace(job)
        observation = self._observed[key] = observe(trace, job)
        if not (observation.lacks_a_package or trace.was_killed):
            self._used[key] = trace
        return observation

    def fairly(self, job: Job) -> Observation:
        first = self(job)
        return self.faster_of_two(job) if is_near(first.cpu, job.limits.cpu) else first

    def faster_of_two(self, job: Job) -> Observation:
        """Neighbours can only add to a run's CPU time, so the lower figure is the truer."""
        return min(self(job), self(replace(job, attempt=2)), key=lambda one: one.cpu)

    def load(self, path: Path, surroundings: str) -> None:
        """A file that is damaged or from other surroundings only means running again."""
        try:
            saved = json.loads(path.read_bytes())
            if (saved["format"], saved["surroundings"]) == (OBSERVATIONS_FORMAT, surroundings):
                self._earlier = {
                    key: Replies(**{**trace, "ending": Ending(trace["ending"])})
                    for key, trace in saved["jobs"].items()
                }
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            self._earlier = {}

    def save(self, path: Path, surroundings: str, keep_unused: bool) -> None:
        traces = {**self._earlier, **self._used} if keep_unused else self._used
        jobs = {key: vars(trace) for key, trace in traces.items()}
        saved = {"format": OBSERVATIONS_FORMAT, "surroundings": surroundings, "jobs": jobs}
        write_file(path, json.dumps(saved, separators=(",", ":")))
