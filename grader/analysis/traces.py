"""This module runs the job that counts steps in the sandbox, and validates what it reports."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.common.program import Program
from grader.fixtures import Fixtures
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import Ending, Job, JobLimits, Run

# Only a backstop: the probe's own budgets are in steps. Tracing needs frames of its own.
LIMITS = JobLimits(cpu=5.0, wall=20.0, recursion=5000)
# Code that passes no group may be stuck where no step is counted, such as inside a built-in.
IMPATIENT = JobLimits(cpu=0.5, wall=1.0, recursion=5000)
_ENDS = ("returned", "nothing", "raised", "budget")
_LARGEST_COUNT = 10**15


class Calls(NamedTuple):
    """`Calls` counts what one function did during a call of the graded one.

    `leaves` are calls with no recursion beneath them. Of the calls whose arguments had led to
    recursion before, `repeated` recursed again and `reused` did not. `hits` are those of its
    functools cache, or -1 if it has none.
    """

    name: str
    piece: int
    line: int
    calls: int
    outermost: int
    leaves: int
    distinct: int
    repeated: int
    reused: int
    hits: int

    @property
    def recursive(self) -> bool:
        return self.calls > self.outermost

    @property
    def branches(self) -> bool:
        return self.leaves > self.outermost


class ItemCounts(NamedTuple):
    """`ItemCounts` says how many items built-ins went through in one call; see `built_in_work`."""

    examined: int = 0
    estimated: int = 0
    busiest_site: int = -1


class Trace(NamedTuple):
    """A `Trace` is what happened during one call, or during the set-up.

    `lines` says how often each (piece, line) ran. `functions` is empty once shorter traces have
    shown all that there is to see of a recursion. `answer` is the `fingerprint` of what the call
    returned.
    """

    end: str
    steps: int
    lines: dict[tuple[int, int], int]
    functions: tuple[Calls, ...]
    answer: object = None
    items: ItemCounts = ItemCounts()
    arguments: Sequence[Any] = ()

    @property
    def finished(self) -> bool:
        return self.end in ("returned", "nothing")


class Traces(NamedTuple):
    """`Traces` holds all the traces of a program.

    `ladder` is by ascending n, and `samples` by their index among those sent.
    """

    set_up: Trace | None
    ladder: dict[int, Trace]
    samples: dict[int, Trace]
    cpu: float = 0.0
    out_of_time: bool = False


def trace(
    program: Program,
    fixtures: Fixtures,
    samples: Sequence[Sequence[Any]],
    run: Run,
    limits: JobLimits = LIMITS,
) -> Traces:
    """Run the program on each of the question's sizes and on the `samples`, counting its steps."""
    sizes = [rung.n for rung in fixtures.sizes]
    inputs = pack_inputs([*(rung.arguments for rung in fixtures.sizes), *samples])
    observation = run(Job(program, inputs, limits, probe="steps", options={"sizes": sizes}))
    set_up, ladder, sampled = None, {}, {}
    for note in observation.notes:
        try:
            index, call = note["input"], _read_trace(note, len(program.all_pieces))
        except (KeyError, TypeError, ValueError):
            continue
        if index is None:
            set_up = call
        elif type(index) is int and 0 <= index < len(sizes):
            ladder[sizes[index]] = call._replace(arguments=fixtures.sizes[index].arguments)
        elif type(index) is int and 0 <= index - len(sizes) < len(samples):
            sampled[index - len(sizes)] = call._replace(arguments=samples[index - len(sizes)])
    return Traces(
        set_up,
        dict(sorted(ladder.items())),
        sampled,
        observation.cpu,
        observation.ending is Ending.CPU,
    )


def _read_trace(note: Any, pieces: int) -> Trace:
    """Read one note as a trace.

    Student code can write notes too, so nothing about their shape is assumed.
    """
    lines: dict[tuple[int, int], int] = {}
    for piece, line, times in map(_check_counts, note["lines"]):
        lines[piece, line] = max(times, lines.get((piece, line), 0))
    functions = tuple(
        Calls(str(name)[:60], *_check_counts(counts)) for name, *counts in note["functions"]
    )
    if note["end"] not in _ENDS or any(not 0 <= function.piece < pieces for function in functions):
        raise ValueError("not a trace")
    steps, items = (
        max(1, *_check_counts([note["steps"]])),
        ItemCounts(*_check_counts(note.get("items", ()))),
    )
    return Trace(note["end"], steps, lines, functions, note.get("answer"), items)


def _check_counts(values: Any) -> Any:
    for value in values:
        if type(value) is not int or not -1 <= value <= _LARGEST_COUNT:
            raise ValueError("not a count")
    return values
