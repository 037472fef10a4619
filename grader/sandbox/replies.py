"""This module reads what a student's process sent back, any of which may be forged."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grader.common.program import Program
from grader.sandbox.case import Frames, Raised, Seen
from grader.sandbox.child.decoding import Malformed, decode
from grader.sandbox.child.encoding import MAX_CELLS, TOO_DEEP, TOO_MANY_CELLS
from grader.sandbox.job import Ending, Halt, Job, JobLimits, Observation, Replies, Watched, foremost

_MOST_FRAMES = 20
_SAMPLES = 8
_LONGEST_TEXT = 1000
_LAST_LINE = 10**7
_TOO_LARGE = {
    TOO_DEEP: "returned a value that holds itself or is nested too deeply",
    TOO_MANY_CELLS: f"returned an array or table of more than {MAX_CELLS:,} cells",
}


@dataclass
class _ReplyReader:
    """A `_ReplyReader` checks a process's replies one by one, and gathers what they say."""

    pieces: int
    limits: JobLimits
    channels: Mapping[str, Watched] = field(default_factory=dict)
    has_left: bool = False
    loaded: bool = False
    done: bool = False
    load_error: Raised | None = None
    stop: Halt | None = None
    stopped_in: int | None = None
    seen: list[Seen] = field(default_factory=list)
    guarded: dict[int, float] = field(default_factory=dict)
    guarded_errors: dict[int, Raised] = field(default_factory=dict)
    notes: list[Any] = field(default_factory=list)
    notices: list[tuple[str, str]] = field(default_factory=list)
    samples: list[tuple[int, Frames]] = field(default_factory=list)

    def hear(self, reply: Any) -> None:
        match reply:
            case ["value", encoded, list(numpy_types), *effects] if self.loaded:
                seen = Seen(decode(encoded), encoded, None, _texts(numpy_types))
                self.seen.append(self._with(seen, *effects) if effects else seen)
            case ["raised", raised, *effects] if self.loaded:
                seen = Seen(raised=self._raised(raised))
                self.seen.append(self._with(seen, *effects) if effects else seen)
            case ["overhead", float()]:
                pass
            case ["at", list(frames)]:
                self.samples.append(
                    (len(self.seen), tuple(map(self._frame, frames[:_MOST_FRAMES])))
                )
            case ["note", note]:
                self.notes.append(note)
            case ["notice", str(kind), str(detail)]:
                self.notices.append((kind, detail[:_LONGEST_TEXT]))
            case ["loaded"]:
                self.loaded = True
            case ["load_error", raised]:
                self.load_error = self._raised(raised)
            case ["guard", int(number)] if 0 <= number < self.pieces:
                self.stopped_in = number
            case ["guarded", int(number), float(cpu)] if 0 <= number < self.pieces:
                self.guarded[number], self.stopped_in = cpu, None
            case ["dropped", int(number), raised] if 0 <= number < self.pieces and not self.loaded:
                self.guarded_errors[number] = self._raised(raised)
            case ["dropped", *_]:
                pass  # In a module that a case imported, so its words could carry an input out.
            case ["too_large", str(cause)]:
                # Its own words could carry a hidden input out.
                self.stop = Ending.OUTPUT, _TOO_LARGE.get(cause, self.limits.too_much_output)
            case ["memory"]:
                self.stop = Ending.MEMORY, ""
            case ["left"] if self.seen:
                self.has_left = True
            case ["done"]:
                self.done = True
            case _:
                raise Malformed("unknown reply")

    def _with(self, seen: Seen, reports: Any, *more: Any) -> Seen:
        if more or not isinstance(reports, dict) or not reports.keys() <= self.channels.keys():
            raise Malformed("unknown effects")
        effects = {name: self.channels[name].read(report) for name, report in reports.items()}
        return replace(seen, effects=effects)

    def _raised(self, data: Any) -> Raised:
        match data:
            case [[_, *_] as types, str(message), list(frames), str() | None as module]:
                places = tuple(map(self._frame, frames[:_MOST_FRAMES]))
                return Raised(_texts(types), message[:_LONGEST_TEXT], places, module)
        raise Malformed("unknown exception")

    def _frame(self, data: Any) -> tuple[int, int]:
        match data:
            case [int(piece), int(line)] if 0 <= piece < self.pieces and 0 < line < _LAST_LINE:
                return piece, line
        raise Malformed("unknown frame")


def _texts(items: list[Any]) -> tuple[str, ...]:
    if not all(type(item) is str for item in items):
        raise Malformed("not text")
    return tuple(item[:100] for item in items[:_MOST_FRAMES])


def read_reply(line: str | bytes | bytearray) -> Any:
    """Return the data of one line of replies, or None if it is not JSON."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def shortages_in(replies: Iterable[Any]) -> set[str]:
    """Name what a process said that it ran short of. `child/refusals.py` has the names."""
    shortages = set()
    for reply in replies:
        match reply:
            case ["notice", "shortage", str(name)] | ["memory" as name]:
                shortages.add(name)
    return shortages


def read_raised(data: Any, program: Program) -> Raised:
    """Read an exception that reached a suite's process, as the student's process described it."""
    try:
        return _ReplyReader(len(program.all_pieces), JobLimits())._raised(data)
    except Malformed:
        return Raised(("Exception",), "")


def read_steps(replies: str, pieces: int, channels: Iterable[Watched]) -> list[Seen]:
    """Read a JSON list of the replies to some steps, which a probe has gathered in a note."""
    reader = _ReplyReader(
        pieces, JobLimits(), {channel.name: channel for channel in channels}, loaded=True
    )
    try:
        for reply in json.loads(replies):
            reader.hear(reply)
    except (ValueError, TypeError, RecursionError):
        raise Malformed("not a list of replies") from None
    return reader.seen


def observe(raw: Replies, job: Job) -> Observation:
    """Read a job's replies into an observation. Replies that make no sense count as a crash."""
    reader = _ReplyReader(
        len(job.program.all_pieces), job.limits, {channel.name: channel for channel in job.watch}
    )
    # What follows the last newline was cut short.
    ready, *lines = raw.replies.split("\n")[:-1]
    crash = None
    try:
        for line in lines:
            reader.hear(json.loads(line))
    except (Malformed, ValueError, RecursionError):
        crash = "sent back something that is not a result"
    if not reader.done:
        crash = crash or raw.detail
    elif not (job.probe or reader.load_error or reader.stop) and (
        not reader.loaded or not (len(reader.seen) == job.steps or reader.has_left)
    ):
        crash = crash or "did not answer each step once"

    stops = [(raw.ending, raw.detail), reader.stop, (Ending.CRASHED, crash) if crash else None]
    ending, detail = foremost(stops)
    return Observation(
        ending=ending,
        cpu=raw.cpu,
        detail="" if ending is Ending.FINISHED else detail,
        loaded=reader.loaded,
        load_error=reader.load_error,
        seen=tuple(reader.seen[: job.steps]),
        printed=raw.printed,
        guarded=reader.guarded,
        guarded_errors=reader.guarded_errors,
        stopped_in=reader.stopped_in,
        missing_modules=tuple(json.loads(ready)[2]),
        notes=tuple(json.loads(raw.tests) if raw.tests else reader.notes),
        notices=tuple(reader.notices),
        whereabouts=tuple(
            at for step, at in reader.samples[-_SAMPLES:] if step == len(reader.seen)
        ),
    )
