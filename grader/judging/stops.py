"""This module tells a student what stopped their code: a limit, an exception or a failed test."""

import builtins
from collections.abc import Iterable, Iterator

from grader.common.feedback import Remark, hint
from grader.common.program import Program
from grader.common.text import clip, one_line, without_addresses
from grader.judging import exceptions
from grader.judging.loops import loop_remarks
from grader.sandbox.case import Raised
from grader.sandbox.job import MB, Ending, JobLimits, Observation
from grader.values.text_diff import INDENT

_ADVICE = {
    Ending.MEMORY: "Look for a collection that grows without end, or recursion that never stops.",
    Ending.CPU: "Look for a loop that never ends, or for work that is done again and again.",
    Ending.WALL: "Look for a sleep, or for a wait on something that never happens.",
}


def stop_remarks(
    observation: Observation, limits: JobLimits, when: str, program: Program | None = None
) -> Iterator[Remark]:
    """Say which limit the process met, if it met one, and in which of the `program`'s loops."""
    if observation.ending is Ending.FINISHED:
        return
    what = observation.detail or {
        Ending.MEMORY: f"used more than {limits.memory / MB:g} MB of memory",
        Ending.CPU: f"used more than this group's {limits.cpu:g} s of CPU time",
        Ending.WALL: f"waited for more than {limits.wall:g} s",
    }.get(observation.ending, "stopped")
    yield Remark(f"The code {one_line(what)}, {when}.")
    loop = loop_remarks(observation.whereabouts, program) if program else ()
    yield from loop
    if any(remark.topic == "hint" for remark in loop):
        return
    if observation.ending is Ending.OUTPUT:
        yield from hint("Look for a loop that never ends.")
    elif not observation.detail:
        yield from hint(_ADVICE.get(observation.ending, ""))


def error_remarks(who: str, raised: Raised, program: Program, hidden: bool) -> Iterator[Remark]:
    """Say what was raised, and at which of the student's lines."""
    if hidden:
        known = (name for name in raised.types if isinstance(getattr(builtins, name, None), type))
        yield Remark(f"{who} raised {next(known, 'an exception')} (a hidden case).")
    else:
        yield Remark(f"{who} raised {exceptions.describe(raised)}")
    if line := exceptions.failing_line(raised, program):
        position, text = line
        file = f" of {one_line(position.file)}" if program.modules else ""
        yield Remark(f"At {position}{file}{'.' if hidden else f': {text}'}", "position")


def quoted_remarks(lines: Iterable[str], most: int = 10) -> Iterator[Remark]:
    """Quote the first lines of what a failed test said, leaving out the blank ones."""
    kept = [line for line in map(without_addresses, lines) if line.strip()]
    return (Remark(INDENT + clip(one_line(line), 300), "case") for line in kept[:most])
