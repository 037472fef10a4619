"""Failures that may come from the grading machine, and not from the code. A person decides."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from grader.common.record import Flag
from grader.common.text import clip, one_line
from grader.extract.documents import MAX_DATA_BYTES, MAX_DATA_FILES
from grader.grading.groups import AnyComparison, Cause
from grader.grading.limits import SLOW_MACHINE, slowness
from grader.grading.runs import Runs
from grader.sandbox.job import MB, Ending

SLOW_CLOCK = "slow_machine"
# Long enough to meet a busy host's other work.
_ROUNDS = 8
_MOST_SLOWNESS = 10
_WAITS = "The marks wait for a person."
_NOT_PROVIDED = (
    f"it was not there: the code gets at most {MAX_DATA_FILES} files and {MAX_DATA_BYTES // MB} MB "
    "of what was handed in, and no pictures or documents"
)


@dataclass
class Doubts:
    """`provided` names the files in the working folder; `withheld`, those that were left out."""

    runs: Runs
    provided: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    flags: list[Flag] = field(default_factory=list)

    def about(self, run: AnyComparison, cause: Cause) -> str:
        """Why the group's failure should wait, if it should."""
        if run.observation.ending is Ending.CPU and self._slowness >= SLOW_MACHINE:
            limits = replace(run.job.limits, cpu=run.job.limits.cpu * self._slowness)
            if self.runs(replace(run.job, limits=limits)).ending is not Ending.CPU:
                return self._slow_clock()
        return self._about_files(run, cause)

    def about_time(self, cpu: float, limit: float) -> str:
        """Why going past a budget should wait, if it should."""
        is_slow = self._slowness >= SLOW_MACHINE
        return self._slow_clock() if is_slow and cpu <= limit * self._slowness else ""

    @cached_property
    def _slowness(self) -> float:
        """Under gVisor, waiting for a busy host counts as CPU time."""
        return min(slowness(self.runs, _ROUNDS), _MOST_SLOWNESS)

    def _slow_clock(self) -> str:
        slow = f"The grading machine ran about {self._slowness:.0f} times slower than a usual one"
        advice = "Grade it again with --fresh when the machine is quiet, or on another."
        self.flags = [Flag(SLOW_CLOCK, f"{slow}. {advice}")]
        return f"{slow}, and at the usual speed this might have been in time. {_WAITS}"

    def _about_files(self, run: AnyComparison, cause: Cause) -> str:
        errors = [f"{one.types[0]}: {one.message}" for one in run.errors if "OSError" in one.types]
        said = "\n".join(one for one in (*errors, *cause.lines) if "FileNotFoundError" in one)
        # The code may have caught the error, so a file that we left out need only be named.
        source = "\n".join(piece.source for piece in run.program.all_pieces)
        for names, text, why in (
            (self.withheld, f"{said}\n{source}", _NOT_PROVIDED),
            (self.provided, said, "it looked in a place where that file was not"),
        ):
            if name := next((one for one in names if _is_named(one, text)), None):
                # A name could spell out a hidden input.
                shown = "a file" if run.expectation.hidden else f"`{clip(one_line(name), 100)}`"
                return f"The code wants {shown}, which was handed in or out, but {why}. {_WAITS}"
        return ""


def _is_named(path: str, text: str) -> bool:
    name = re.escape(path.rpartition("/")[2])
    return re.search(rf"(?<![\w.-]){name}(?![\w-]|\.\w)", text, re.IGNORECASE) is not None
