"""This module describes a run of student code: what goes in, and what was observed."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Protocol

from grader.common.program import Program
from grader.sandbox.case import Frames, Raised, Seen, count_steps
from grader.sandbox.child.decoding import packages_needed

MB = 2**20
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_PLOT = re.compile(r"\.(plot|hist|boxplot)\b")
# The probe that runs an instructor's tests; see `pair.py`.
SUITE = "suite"


class Watched(Protocol):
    """`Watched` is as much of a channel as the sandbox needs to know."""

    name: str

    def read(self, report: Any) -> Any:
        """Check what the student's process reported of a step, which may be forged."""


@dataclass(frozen=True)
class Conditions:
    """`Conditions` fix what a run would otherwise take from chance or from the clock.

    `clock` is a fixed time in seconds since 1970, or None for the real clock.
    """

    hash_seed: int = 0
    random_seed: int = 0
    clock: float | None = None


@dataclass(frozen=True)
class JobLimits:
    """`JobLimits` are in seconds and bytes. docs/sandbox.md says what each limit counts."""

    cpu: float = 2.0
    wall: float = 8.0
    memory: int = 512 * MB
    result: int = 4 * MB
    scratch: int = 32 * MB
    scratch_files: int = 256
    recursion: int = 1000

    @property
    def too_much_output(self) -> str:
        return f"returned or printed more than {self.result / MB:.3g} MB, which is too large"


@dataclass(frozen=True)
class Job:
    """A `Job` asks for a program to be taken through each case of `inputs` (from `pack_cases`).

    `watch` has the channels that are recorded besides a step's value or exception. `fields` names
    the attributes that are reported of an object, by its class's name. Up to `allowance` seconds
    spent on reporting all that are not counted against the code. With `exact`, a value that
    would arrive as another type raises instead.
    With `probe`, that entry of `child.probes.PROBES` makes the calls instead, given `options`. A
    probe that runs tests is not among those: a subclass of `Sandbox` takes its jobs.
    `files` are put in the working folder. Jobs that differ only in `attempt` are saved apart.
    `withheld_data` are the real paths of those of the program's data files that it does not get.
    The sandbox fills in `data`, with the content of each file that is copied and not linked.
    """

    program: Program
    inputs: str = "[]"
    limits: JobLimits = JobLimits()
    files: Mapping[str, bytes] = field(default_factory=dict)
    probe: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    attempt: int = 1
    watch: tuple[Watched, ...] = ()
    fields: Mapping[str, list[str]] = field(default_factory=dict)
    conditions: Conditions = Conditions()
    allowance: float = 0.0
    exact: bool = False
    withheld_data: tuple[str, ...] = ()
    data: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def imports(self) -> list[str]:
        """List the packages that are loaded before the clock starts."""
        imports = [*self.program.imports, *packages_needed(self.inputs)]
        # A table's own methods import matplotlib, which then lists its fonts.
        plots = "pandas" in imports and any(_PLOT.search(p.source) for p in self.program.all_pieces)
        return [*imports, "matplotlib.pyplot"] if plots else imports

    @property
    def steps(self) -> int:
        return count_steps(self.inputs)

    @property
    def bytes_given(self) -> int:
        return sum(map(len, (*self.files.values(), *self.data.values())))

    @property
    def entries_given(self) -> int:
        """Return at least the number of files and folders that the job is given."""
        return sum(name.count("/") + 1 for name in (*self.files, *self.data))


class Ending(str, Enum):
    """An `Ending` says how a process ended. Where several apply, the first listed is reported."""

    MEMORY = "memory"
    CPU = "cpu"
    WALL = "wall"
    OUTPUT = "output"
    CRASHED = "crashed"
    FINISHED = "finished"


# An ending, and what more is known of it.
Halt = tuple[Ending, str]
_PRECEDENCE = tuple(Ending)


def foremost(stops: Iterable[Halt | None]) -> Halt:
    """Choose the ending that is reported, with its detail."""
    return min(filter(None, stops), key=lambda stop: _PRECEDENCE.index(stop[0]))


@dataclass(frozen=True)
class Replies:
    """`Replies` are a job's run as it is saved: any limit that it met, and its unread replies.

    `is_done` says that its last reply was `done`. Otherwise, `signal` names the signal that ended
    it, if it met no limit of ours. `tests` are the notes of a suite's own process, as JSON.
    """

    ending: Ending
    cpu: float
    detail: str
    replies: str
    printed: str
    is_done: bool
    signal: str = ""
    tests: str = ""

    @property
    def was_killed(self) -> bool:
        """Return whether it ended by a signal that someone else may have sent."""
        return self.signal in _FROM_OUTSIDE


@dataclass(frozen=True)
class Observation:
    """An `Observation` is all that is known of a job's run.

    The student's code could have forged any of it but `ending` and `cpu`.

    `seen` has each step in turn, as far as the process got. `guarded` has the CPU seconds of
    each guarded piece that ended, by number, `guarded_errors` what some raised, and `stopped_in` is
    the one that was running at the end.
    `notes` are what a probe reported, in order: JSON data of any shape, to be validated.
    `notices` are what the process saw the code do, each a kind and a detail; see `noticed`.
    `whereabouts` are the last few samples of where the unfinished step was, innermost first.
    """

    ending: Ending
    cpu: float
    detail: str = ""
    loaded: bool = False
    load_error: Raised | None = None
    seen: tuple[Seen, ...] = ()
    printed: str = ""
    guarded: Mapping[int, float] = field(default_factory=dict)
    guarded_errors: Mapping[int, Raised] = field(default_factory=dict)
    stopped_in: int | None = None
    missing_modules: tuple[str, ...] = ()
    notes: tuple[Any, ...] = ()
    notices: tuple[tuple[str, str], ...] = ()
    whereabouts: tuple[Frames, ...] = ()

    def noticed(self, kind: str) -> list[str]:
        """Return the details of one kind of notice, such as the paths that could not be read.

        The code was refused a `read`, a `write`, a `process`, the `network` or a `shell` command.
        It got an imitation of a `pool`, or of a pattern with a `backslash`. It `missed` a file,
        `listed` a folder, or `changed` something that the steps rely on. It met a `shortage`.
        """
        return [detail for its_kind, detail in self.notices if its_kind == kind]


Run = Callable[[Job], Observation]
