"""This module reads what a student's tests did on one version of the code.

It trusts nothing in the notes that it reads, since those tests could forge them.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from grader.common.program import Program
from grader.sandbox.case import Raised
from grader.sandbox.job import Ending, Observation
from grader.sandbox.replies import read_raised

# The number that stands for importing the file, before any test has begun.
LOADING = -1
_LONGEST_TEXT = 600


@dataclass(frozen=True)
class TestFailure:
    """A `TestFailure` says why one of a student's tests failed.

    `lines` are the lines of the test file that the failure came through, outermost first. If the
    run ended in this test, `ending` says how. A test `was_refused` if it tried to start a program,
    which the sandbox does not allow.
    """

    text: str = ""
    lines: tuple[int, ...] = ()
    raised: Raised | None = None
    ending: Ending | None = None
    was_refused: bool = False


@dataclass
class TestRun:
    """A `TestRun` is one run of a student's tests on one version of the code.

    `failures` and `passed` give tests by their places in `names`. `lines` are the lines of the
    version that ran, if the run was traced.
    """

    __test__ = False

    observation: Observation
    names: list[str] = field(default_factory=list)
    failures: dict[int, TestFailure] = field(default_factory=dict)
    passed: set[int] = field(default_factory=set)
    lines: frozenset[int] = frozenset()
    has_ended: bool = False
    _running: int | None = LOADING
    _was_refused: bool = False

    @classmethod
    def read(cls, observation: Observation) -> "TestRun":
        """Read a run from its notes. If it was cut short, the last test to begin has failed."""
        run = cls(observation)
        for kind, content in observation.notes:
            if kind == "lines":
                run.lines = frozenset(content)
            elif not run.has_ended:
                with suppress(ValueError, RecursionError):
                    run._read_note(json.loads(content))
        if not run.has_ended:
            ending = Ending.CRASHED if observation.ending is Ending.FINISHED else observation.ending
            last = max(run.passed | run.failures.keys(), default=LOADING)
            culprit = last if run._running is None else run._running
            run.passed.discard(culprit)
            run.failures[culprit] = TestFailure(ending=ending)
        return run

    @property
    def stopped_in(self) -> int | None:
        """Return the test in which the run met a limit or exited, if it did."""
        return next((number for number, failure in self.failures.items() if failure.ending), None)

    def _read_note(self, reply: Any) -> None:
        """Take in one note, unless it is malformed or out of turn."""
        match reply:
            case ["note", ["collected", list(names)]] if self._running == LOADING:
                self.names = [str(name)[:200] for name in names]
                self._running = None
            case ["note", ["began", int(number)]] if 0 <= number < len(self.names):
                self._running, self._was_refused = number, False
            case ["note", ["tested", None]] if self._running not in (None, LOADING):
                self.passed.add(self._running)
                self._running = None
            case ["note", ["tested", dict(failure)]] if self._running is not None:
                self.failures[self._running] = self._failure(failure)
                self._running = None
            case ["note", ["unloaded", dict(failure)]]:
                self.failures[LOADING], self.has_ended = self._failure(failure), True
            case ["notice", "process" | "pool", _]:
                self._was_refused = True
            case ["note", ["ended"]]:
                self.has_ended = True

    def _failure(self, told: dict[str, Any]) -> TestFailure:
        lines = told.get("lines")
        numbers = [line for line in lines if type(line) is int] if isinstance(lines, list) else []
        raised = read_raised(told["raised"], Program("", ())) if told.get("raised") else None
        text = str(told.get("text"))[:_LONGEST_TEXT]
        return TestFailure(text, tuple(numbers[:2]), raised, was_refused=self._was_refused)
