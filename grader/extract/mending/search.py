"""This module searches for a few small edits that make a text valid Python. It runs no code."""

import builtins
import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from grader.extract.lexing import is_code, lines_in_strings
from grader.extract.mending.indentation import indentation_slips
from grader.extract.mending.lines import CodeLine, Slip
from grader.extract.mending.slips import slips_in, slips_throughout, unclosed_above
from grader.extract.syntax import Fault, first_fault

_MOST_SLIPS, _LEAST_TRIES = 5, 80
# The search is bounded by the characters that it gives the parser, so it ends alike on any machine.
_MOST_CHARACTERS, _CHARACTERS_A_TRY, _TRIES_FOR_GUESSING = 600_000, 300, 12
_LONGEST_TEXT, _LONGEST_LINE = 20_000, 300
# Python often notices a slip a line or more below it.
_COST_BY_LINES_ABOVE = (0.0, 0.6, 1.2, 1.8, 2.2)
_COST_OF_ANOTHER_SLIP, _COST_OF_STAYING_ON_THE_LINE = 0.5, 1.0
_MAGIC = re.compile(r"^([ \t]*)(?:%%?|!)[A-Za-z].*", re.M)


class Step(NamedTuple):
    """A `Step` is a slip that was undone, with the lines of the text as they were `before`."""

    slip: Slip
    before: list[str]


class Mending(NamedTuple):
    """A `Mending` is a text after some edits. The lower its cost, the likelier it was meant."""

    cost: float
    text: str
    steps: tuple[Step, ...] = ()


def fault_in(text: str) -> Fault | None:
    """Return the first error in a script or a cell, which may hold IPython's commands."""
    fault = first_fault(text)
    return first_fault(_MAGIC.sub(r"\1pass", text)) if fault and _MAGIC.search(text) else fault


def mendings(
    text: str, context: str = "", slack: float = 0.0, below: float = math.inf
) -> list[Mending]:
    """Return valid versions of a broken text, the likeliest first.

    `context` is the code around it, which tells which words are names. Versions that cost up to
    `slack` more than the best are looked for too. Only slips that cost less than `below` are tried.
    """
    if len(text) > _LONGEST_TEXT:
        return []
    known = _known_words(context if 0 < len(context) <= _LONGEST_TEXT else text)
    order, seen = count(), {text}
    found: list[Mending] = []
    # Each entry has the fault that its last edit was meant to remove.
    queue: list[tuple[float, int, Mending, Fault | None]] = [(0, 0, Mending(0, text), None)]
    tries = max(_LEAST_TRIES, _MOST_CHARACTERS // (len(text) + _CHARACTERS_A_TRY))
    enough = math.inf
    while queue and tries > 0 and queue[0][0] <= enough:
        _, _, version, earlier = heapq.heappop(queue)
        if version.cost > enough:
            continue
        tries -= 1
        fault = fault_in(version.text)
        if fault is None:
            found.append(version)
            enough = min(enough, version.cost + slack)
        elif len(version.steps) < _MOST_SLIPS and _has_moved(fault, earlier):
            has_stayed = earlier is not None and fault.line == earlier.line
            cost = version.cost + _COST_OF_ANOTHER_SLIP + _COST_OF_STAYING_ON_THE_LINE * has_stayed
            # Slips that are already undone count for less, so that the search goes on to the next.
            urgency = cost if has_stayed or (earlier and fault.line < earlier.line) else cost / 2
            lines = version.text.split("\n")
            tries -= _TRIES_FOR_GUESSING
            guesses = sorted(_guesses(lines, fault, known), key=lambda pair: pair[0] + pair[1].cost)
            for extra, slip in guesses:
                edited = "\n".join(slip.edit.get(row, line) for row, line in enumerate(lines))
                if slip.cost < below and edited not in seen:
                    seen.add(edited)
                    price, steps = slip.cost + extra, (*version.steps, Step(slip, lines))
                    child = Mending(cost + price, edited, steps)
                    heapq.heappush(queue, (urgency + price, next(order), child, fault))
    return sorted(found, key=lambda version: version.cost)


def _has_moved(fault: Fault, earlier: Fault | None) -> bool:
    """Return whether the last edit got past the `earlier` fault."""
    if earlier is None or fault.line != earlier.line:
        return True
    return fault.cause != earlier.cause or fault.column > earlier.column + 3


def _known_words(text: str) -> set[str]:
    """Return the words that are likely to be names: the built-in ones, and those that recur."""
    code = "\n".join(CodeLine(line[:_LONGEST_LINE], 0).code for line in text.split("\n"))
    words = Counter(re.findall(r"\w+", code))
    return {word for word, times in words.items() if times > 1} | set(vars(builtins))


def _guesses(texts: list[str], fault: Fault, known: set[str]) -> Iterator[tuple[float, Slip]]:
    """Yield slips near a fault, each after what it costs to be that far from it."""
    quoted = lines_in_strings("\n".join(texts))
    lines = [
        CodeLine(text, row) for row, text in enumerate(texts) if is_code(text) and row not in quoted
    ]
    reached = [place for place, line in enumerate(lines) if line.row < fault.line]
    for place, extra in zip(reversed(reached), _COST_BY_LINES_ABOVE, strict=False):
        line = lines[place]
        if len(line.text) <= _LONGEST_LINE:
            slips = [*slips_in(line, known), *indentation_slips(lines, place)]
            slips += [*unclosed_above(lines, place), *slips_throughout(lines, line)]
            yield from ((extra, slip) for slip in slips)
    # A bracket that opens on the faulty line may be meant to close on a later one.
    if reached and lines[reached[-1]].open_brackets(_LONGEST_LINE):
        for place, line in enumerate(lines[len(reached) :][:10], len(reached)):
            if len(line.text) <= _LONGEST_LINE:
                slips = [*slips_in(line, known), *unclosed_above(lines, place)]
                yield from ((0.3, slip) for slip in slips)
