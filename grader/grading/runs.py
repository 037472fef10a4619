"""This module runs one submission's jobs. Each is run once and saved, and a close call is rerun."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.common.files import digest, write_file
from grader.common.program import Piece, Program
from grader.sandbox import Sandbox
from grader.sandbox.job import Ending, Job, JobLimits, Observation, Replies
from grader.sandbox.processes import run_to_the_end
from grader.sandbox.replies import observe
from grader.sandbox.watch import OVERRUN

if TYPE_CHECKING:
    from grader.grading.identical import IdenticalRuns

OBSERVATIONS_FORMAT = 2
NEAR = 0.8
# The ways in which code can learn the name of its file.
_LOOKS_AROUND = re.compile(r"import|__(?!init__)|globals|locals|vars|eval|exec|getattr")

Announce = Callable[[str], None]


class NeedsQuiet(Exception):
    """`NeedsQuiet` is raised when a close call must be repeated with nothing else being graded."""


def is_near(cpu: float, limit: float) -> bool:
    """Return whether a time is so close to its limit that the machine's load could decide it."""
    return NEAR * limit <= cpu < OVERRUN * limit


def _describe_without_place(program: Program) -> str:
    """Describe a program without its place in a student's file, unless it could notice that."""
    code = [(piece.source, piece.guarded) for piece in program.pieces]
    if program.modules or _LOOKS_AROUND.search(repr((code, program.setup))):
        return ""
    return repr((code, replace(program, pieces=())))


@dataclass(frozen=True)
class Stop:
    """A `Stop` records how a guarded statement ended the process that ran it."""

    observation: Observation
    limits: JobLimits


class Runs:
    """`Runs` is called with a job and returns its observation, running it only if it must.

    `alone` says that nothing else is being graded. `identical` has classmates' runs, since a class
    holds many identical programs. `announce` is given the name of each criterion as it starts to
    run.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        alone: bool = True,
        identical: "IdenticalRuns | None" = None,
        announce: Announce | None = None,
    ) -> None:
        self.announce = announce or (lambda _: None)
        self._identical = identical
        self._sandbox = sandbox
        self._alone = alone
        self._files: Mapping[str, bytes] = {}
        self._files_digest = ""
        self._earlier: dict[str, Replies] = {}
        self._used: dict[str, Replies] = {}
        self._observed: dict[str, Observation] = {}
        self.stops: dict[Piece, Stop] = {}

    def give(self, files: Mapping[str, bytes]) -> None:
        """Put these files in the working folder of every job from now on."""
        if files is not self._files:
            self._files = files
            self._files_digest = digest(*(part for pair in files.items() for part in pair))

    def __call__(self, job: Job) -> Observation:
        return run_to_the_end(replace(job, files=self._files), self._run_process)

    def _run_process(self, job: Job) -> Observation:
        settings = repr((job.limits, job.probe, job.attempt, job.watch, job.fields, job.conditions))
        work = digest(
            settings, job.inputs, dict(job.options), self._files_digest, job.withheld_data
        )
        key = digest(repr(job.program), work)
        if key in self._observed:
            return self._observed[key]
        raw = self._earlier.get(key)
        if raw is None:
            if job.attempt > 1 and not self._alone:
                raise NeedsQuiet
            nameless = _describe_without_place(job.program)
            raw = self._replies_to(job, digest(nameless, work) if nameless else key)
        observation = self._observed[key] = observe(raw, job)
        if not (observation.missing_modules or raw.was_killed):
            self._used[key] = raw
        return observation

    def _replies_to(self, job: Job, key: str) -> Replies:
        """Reuse a classmate's run of the same job, or else run it."""
        if self._identical is None:
            return self._sandbox.replies_to(job)
        raw = self._identical.find(key)
        if raw is None:
            raw = self._sandbox.replies_to(job)
            self._identical.offer(key, job, raw)
        return raw

    def fairly(self, job: Job) -> Observation:
        """Run a job, and repeat it if it came near its CPU limit, so that load decides nothing."""
        first = self(job)
        return self.faster_of_two(job) if is_near(first.cpu, job.limits.cpu) else first

    def faster_of_two(self, job: Job) -> Observation:
        """Run a job twice, and return the run that took less CPU time.

        Neighbours can only add to a run's CPU time, so the lower figure is the truer.
        """
        return min(
            self(job), self(replace(job, attempt=2)), key=lambda observation: observation.cpu
        )

    def load(self, path: Path, surroundings: str) -> None:
        """Take in the saved runs, unless the file is damaged or from other surroundings."""
        try:
            saved = json.loads(path.read_bytes())
            if (saved["format"], saved["surroundings"]) == (OBSERVATIONS_FORMAT, surroundings):
                self._earlier = {
                    key: Replies(**{**raw, "ending": Ending(raw["ending"])})
                    for key, raw in saved["jobs"].items()
                }
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            self._earlier = {}

    def save(self, path: Path, surroundings: str, keep_unused: bool) -> None:
        """Save the runs that were used and, with `keep_unused`, the other loaded ones too."""
        kept = {**self._earlier, **self._used} if keep_unused else self._used
        jobs = {key: vars(raw) for key, raw in kept.items()}
        saved = {"format": OBSERVATIONS_FORMAT, "surroundings": surroundings, "jobs": jobs}
        write_file(path, json.dumps(saved, separators=(",", ":")))
