"""This module lets the identical programs of a class run only once, whichever core meets them."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from grader.sandbox.job import SUITE, Ending, Job, Replies

_LARGEST_REPLIES = 20_000


@dataclass(frozen=True)
class IdenticalRuns:
    """`IdenticalRuns` keeps runs for classmates' identical jobs, in a folder that cores share."""

    folder: Path

    def find(self, key: str) -> Replies | None:
        """Return the kept run of the job with this key, if there is one."""
        try:
            with open(os.path.join(self.folder, key), "rb") as stream:
                return Replies(Ending.FINISHED, **json.load(stream))
        except (FileNotFoundError, ValueError):
            # Nobody has run it, or another core is still writing it down.
            return None

    def offer(self, key: str, job: Job, raw: Replies) -> None:
        """Keep a run, unless the machine's load or the moment may have decided it."""
        # What comes from no file times the machine, and a suite has timeouts of its own.
        is_handed_in = any(piece.origin.file for piece in job.program.pieces)
        is_usual = is_handed_in and job.probe != SUITE and job.attempt == 1
        is_clear = raw.ending is Ending.FINISHED and raw.cpu < job.limits.cpu / 10
        if is_usual and is_clear and raw.is_done and len(raw.replies) < _LARGEST_REPLIES:
            fields = {name: value for name, value in vars(raw).items() if name != "ending"}
            # If it is there already or cannot be written, the worst is that a job runs again.
            with suppress(OSError), open(os.path.join(self.folder, key), "xb") as stream:
                stream.write(json.dumps(fields).encode())


@contextmanager
def identical_runs_in(folder: Path) -> Iterator[IdenticalRuns]:
    """Share runs through `folder` for one grading, and never with the next."""
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.mkdir()
    try:
        yield IdenticalRuns(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
