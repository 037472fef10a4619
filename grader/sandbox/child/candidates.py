"""This module tries many edited copies of a program in one process, each with a budget of lines."""

from __future__ import annotations

import gc
import os
import signal
import sys
from _pickle import dumps, loads
from collections.abc import Callable, Iterator
from time import process_time
from typing import Any

from .cases import CaseRunner
from .encoding import Encoder, to_json
from .loading import PIECE_PREFIX, Loader, piece_number
from .probes_tracing import OverBudget

_STEPS_TO_LOAD = 200_000
_STEPS_BETWEEN_WEIGHINGS, _BYTES_A_STEP = 8, 200
# One line can run on by itself, as a huge power does. This is far more than any other takes.
_SPARE_SECONDS, _TIMES_THE_PROGRAM = 0.05, 10
_GROWING = (list, tuple, str, int)


class _StillAsking(BaseException):
    """This exception ends a case in which the code keeps asking for input that is not there."""


class CandidateRunner(CaseRunner):
    """A `CandidateRunner` runs the cases on a program, and then on each of its `candidates`.

    A candidate is the program with one piece rewritten. One note is sent for each run.

    A note has [replies, steps, lines run, last line] for each case, up to the first that takes
    more than its `most_steps`. A candidate is also left once it has answered the first `telling`
    cases just as the program does, or with errors only. `lines` says whether to report lines.
    """

    def __init__(
        self, request: dict[str, Any], cases: list[Any], send: Callable[..., None]
    ) -> None:
        super().__init__(request, cases, lambda *reply: self._replies.append(reply))
        self._report, self._options = send, request["options"]
        self._wants_lines: bool = self._options["lines"]
        self._kept = [(case, _pickled_arguments(case["steps"])) for case in self._cases]
        self._replies: list[Any] = []
        self._results: list[Any] = []
        self._raised: list[bool] = []
        self._unedited: list[str] = []
        self._unedited_raised: list[bool] = []
        self._lines: dict[Any, None] = {}
        self._last: Any = None
        self._steps = self._most = self._to_load = self._heaviest = 0

    def run(self, loader: Loader) -> None:
        gc.freeze()
        started = process_time()
        self._try(loader, _STEPS_TO_LOAD)
        seconds = _SPARE_SECONDS + _TIMES_THE_PROGRAM * (process_time() - started)
        self._unedited = [replies for replies, *_ in self._results]
        self._unedited_raised = self._raised
        to_load = 2 * self._to_load + max(self._options["most_steps"])
        for number, source in self._options["candidates"]:
            before = loader.rewrite(number, source)
            self._try(loader, to_load, may_swallow="except" in source, seconds=seconds)
            loader.rewrite(number, before)

    def _try(
        self, loader: Loader, to_load: int, may_swallow: bool = False, seconds: float = 0
    ) -> None:
        self._results, self._raised, self._may_swallow = [], [], may_swallow
        self._cases = self._cases_in_turn()  # type: ignore[assignment]
        self._begin(to_load)
        try:
            self._interrupt_after(seconds)
            super().run(loader)
            self._interrupt_after(0)
        except BaseException:
            self._interrupt_after(0)
        finally:
            sys.settrace(None)
        self._report("note", self._results)

    def _interrupt_after(self, seconds: float) -> None:
        """Stop the candidate once it has used this much CPU time, or never if that is 0."""
        # Elsewhere the code does not run in the main thread, and the job's own limit stops it.
        if sys.platform == "linux":
            signal.signal(signal.SIGVTALRM, self._run_out)
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)

    def _run_out(self, *_: object) -> None:
        self._steps = self._most + 1
        raise OverBudget

    def _cases_in_turn(self) -> Iterator[dict[str, Any]]:
        """Yield the cases one by one, record each result, and stop once no more are needed."""
        self._to_load, loading = self._steps, list(self._lines)
        telling, is_news = self._options["telling"], not self._unedited
        for number, (case, steps) in enumerate(self._kept):
            self._scene.encoder = Encoder(self._options["room"], fields=self._request["fields"])
            self._begin(self._options["most_steps"][number])
            yield {**case, "steps": loads(steps)} if steps else case
            sys.settrace(None)
            if self._steps > self._most:
                return
            replies = to_json(self._replies)
            self._raised.append(any(reply[0] == "raised" for reply in self._replies))
            lines = [*loading, *self._lines]
            self._results.append(
                [replies, self._steps, list(map(_place, lines)), _place(self._last)]
            )
            if number < telling and not is_news:
                is_news = self._is_news(number, replies)
                if number + 1 == telling and not is_news:
                    return

    def _begin_case(self, case: dict[str, Any]) -> None:
        # None of the student's code runs here, and tracing would slow our own.
        sys.settrace(None)
        super()._begin_case(case)
        sys.settrace(self._enter)

    def _is_news(self, number: int, replies: str) -> bool:
        """Return whether a candidate answered a case in a new way, other than with a new error."""
        if number >= len(self._unedited):
            return True
        is_new_error = self._raised[number] and not self._unedited_raised[number]
        return replies != self._unedited[number] and (self._options["raises"] or not is_new_error)

    def _leave(self, status: int | None = None) -> None:
        """End the case but not the process, which the other candidates need."""
        raise _StillAsking if status is None else SystemExit(status)

    def _begin(self, most: int) -> None:
        self._replies, self._lines, self._steps, self._most = [], {}, 0, most
        self._heaviest = 0
        sys.settrace(self._enter)

    def _enter(self, frame: Any, event: str, argument: Any) -> Any:
        return self._step if frame.f_code.co_filename.startswith(PIECE_PREFIX) else None

    def _step(self, frame: Any, event: str, argument: Any) -> Any:
        if event == "line":
            if self._wants_lines:
                self._last = frame.f_code.co_filename, frame.f_lineno
                self._lines[self._last] = None
            self._steps += 1
            if not self._steps % _STEPS_BETWEEN_WEIGHINGS:
                self._weigh(frame.f_locals.values())
            if self._steps > self._most:
                if self._may_swallow:
                    # Raising ends the tracing, and a bare `except` could then loop for ever.
                    os._exit(0)
                raise OverBudget
        return self._step

    def _weigh(self, values: Any) -> None:
        """Count the growth of values as steps, since a list that doubles soon fills the memory."""
        weight = sum([value.__sizeof__() for value in values if type(value) in _GROWING])
        if weight // _BYTES_A_STEP > self._heaviest:
            self._steps += weight // _BYTES_A_STEP - self._heaviest
            self._heaviest = weight // _BYTES_A_STEP


def _pickled_arguments(steps: list[Any]) -> bytes:
    """Pickle the arguments of calls, so that each candidate gets them unchanged.

    Other steps hold no state, and give empty bytes.
    """
    return dumps(steps) if all(isinstance(step, list) for step in steps) else b""


def _place(line: Any) -> list[int]:
    return [piece_number(line[0]), line[1] or 0] if line else [0, 0]
