"""A run of student code: what goes in, and what was observed."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from grader.common.program import Program
from grader.sandbox.child.encoding import encode

MB = 2**20


@dataclass(frozen=True)
class JobLimits:
    """Seconds and bytes. docs/sandbox.md says what each counts."""

    cpu: float = 2.0
    wall: float = 8.0
    memory: int = 512 * MB
    result: int = 4 * MB
    scratch: int = 32 * MB
    scratch_files: int = 256
    recursion: int = 1000


@dataclass(frozen=True)
class Job:
    """Call the program's function on each of `inputs` (from `pack_inputs`), in one process.

    With `probe`, that entry of `child.probes.PROBES` makes the calls instead, given `options`.
    `files` are put in the working folder. Jobs that differ only in `attempt` are saved apart.
    """

    program: Program
    inputs: str = "[]"
    limits: JobLimits = JobLimits()
    files: Mapping[str, bytes] = field(default_factory=dict)
    probe: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    attempt: int = 1

    @cached_property
    def calls(self) -> int:
        return len(json.loads(self.inputs))

    @property
    def bytes_given(self) -> int:
        return sum(map(len, self.files.values()))

    @property
    def entries_given(self) -> int:
        """At least as many as the files and folders that `files` make."""
        return sum(name.count("/") + 1 for name in self.files)


def pack_inputs(calls: Iterable[Iterable[Any]]) -> str:
    """The arguments of each call, as the text that a job carries."""
    return json.dumps([encode(list(arguments)) for arguments in calls], separators=(",", ":"))


class Ending(str, Enum):
    """How the process ended. Where several apply, the first in this order is reported."""

    MEMORY = "memory"
    CPU = "cpu"
    WALL = "wall"
    OUTPUT = "output"
    CRASHED = "crashed"
    FINISHED = "finished"


@dataclass(frozen=True)
class Replies:
    """A job's run as it is saved: the limit that it met, if any, and its replies, still unread."""

    ending: Ending
    cpu: float
    detail: str
    replies: str
    printed: str


@dataclass(frozen=True)
class Raised:
    """An exception. `frames` are (piece number, line in it), outermost first.

    `types` are its class and that class's bases, by name. `module` is set on an import error.
    """

    types: tuple[str, ...]
    message: str
    frames: tuple[tuple[int, int], ...] = ()
    module: str | None = None


@dataclass(frozen=True)
class Seen:
    """What one call did. `encoded` is `value` as tagged data."""

    value: Any = None
    encoded: Any = None
    raised: Raised | None = None
    numpy_types: tuple[str, ...] = ()


@dataclass(frozen=True)
class Observation:
    """All that is known of a job. Only `ending` and `cpu` are beyond the student's reach.

    `outcomes` stop short where the process did. `guarded` has the CPU seconds of each guarded
    piece that ended, by number, and `stopped_in` is the one that was running at the end.
    `notes` are what a probe reported, in order: JSON data of any shape, to be validated.
    """

    ending: Ending
    cpu: float
    detail: str = ""
    loaded: bool = False
    load_error: Raised | None = None
    outcomes: tuple[Seen, ...] = ()
    printed: str = ""
    guarded: Mapping[int, float] = field(default_factory=dict)
    stopped_in: int | None = None
    missing_modules: tuple[str, ...] = ()
    notes: tuple[Any, ...] = ()


Run = Callable[[Job], Observation]
