"""This module proposes edits that bring a student's code nearer to the right answers like it.

Each function is laid out as rows, one for each simple statement or header. A right answer's rows
are put into the student's own variables, and the rows that then differ are the candidates. Several
can be taken at once, which mends slips that hide each other. Clara (arXiv 1603.03165) and
Refactory get their reach in a similar way.
"""

import ast
import heapq
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import combinations, zip_longest
from typing import NamedTuple

from grader.extract.lexing import margin
from grader.extract.mending.lines import CodeLine
from grader.insight.fixes.phrases import NAME, FunctionOrModule, variables
from grader.insight.fixes.sources import MOST_LINES, Mend, Sources
from grader.mutation.edits import EditableSource, in_the_layout_of, is_remark, spelt, tokens

_NEIGHBOURS, _LEAST_LIKENESS = 10, 0.1
_MOST_ROWS, _MOST_CHANGES_TO_COMBINE = 80, 6
_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")


class _Row(NamedTuple):
    """A `_Row` is a simple statement or a header, in standard spelling. `lines` count from 0."""

    depth: int
    text: str
    lines: range


# Rows are paired by their whole text, and those that are left by their first word.
_KEYS: tuple[Callable[[_Row], str], ...] = (lambda row: row.text, lambda row: tokens(row.text)[0])


@dataclass(frozen=True)
class _Outline:
    """An `_Outline` is a function or a top level as rows, with each variable's role in `roles`."""

    rows: tuple[_Row, ...]
    roles: dict[str, str]

    @cached_property
    def words(self) -> list[str]:
        return [word for row in self.rows for word in (*tokens(row.text), "\n")]

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """Return the outline's words, without the names that its author chose."""
        return tuple("_" if word in self.roles else word for word in self.words)

    @cached_property
    def features(self) -> frozenset[tuple[tuple[str, ...], int]]:
        runs = Counter(self.shape[k : k + size] for size in (1, 3) for k in range(len(self.shape)))
        return frozenset((run, k) for run, times in runs.items() for k in range(times))

    def likeness(self, other: "_Outline") -> float:
        shared = len(self.features & other.features)
        return shared / (len(self.features) + len(other.features) - shared)


class _Change(NamedTuple):
    """A `_Change` puts `new` in place of the student's row at `place`, or before it if `is_added`.

    With no `new`, the row is taken out.
    """

    place: int
    new: _Row | None
    is_added: bool = False


class Neighbours:
    """`Neighbours` holds the right answers to one question, as an outline of each function."""

    def __init__(self, programs: Iterable[Sources], reference: Sources = ()) -> None:
        # A classmate's own strings are never lent, since they may hold a name.
        self._public = {text for source in reference for text in _strings(source)}
        self._outlines: dict[str, dict[object, _Outline]] = defaultdict(dict)
        for source in dict.fromkeys(text for program in programs for text in program):
            with suppress(SyntaxError, ValueError, RecursionError):
                for name, outline in _outlines(EditableSource(source)):
                    key = outline.shape, tuple(row.depth for row in outline.rows)
                    self._outlines[name].setdefault(key, outline)

    def mends(self, source: EditableSource) -> Iterator[Mend]:
        """Yield edits that bring each function nearer to the right ones that are most like it."""
        allowed = self._public | _strings(source.text)
        for name, own in _outlines(source):
            nearest = heapq.nlargest(_NEIGHBOURS, self._outlines[name].values(), key=own.likeness)
            for rank, other in enumerate(nearest):
                if own.likeness(other) >= _LEAST_LIKENESS:
                    changes = _changes(own.rows, _in_the_words_of(own, other))
                    for cost, chosen in _selections(changes):
                        new = "\n".join(change.new.text for change in chosen if change.new)
                        if _strings(new) <= allowed:
                            yield _mend(source, own.rows, chosen, cost + rank / 8, new)


def _strings(text: str) -> set[str]:
    """Return the strings in some code, leaving out those too short to say anything of a person."""
    return {found[1:-1] for found in _STRING.findall(text) if re.search(r"\w\w", found)}


def _outlines(source: EditableSource) -> Iterator[tuple[str, _Outline]]:
    for scope in (source.tree, *source.parents):
        if isinstance(scope, FunctionOrModule):
            rows: list[_Row] = []
            for row in _rows(source, scope.body, 0):
                if rows and row.lines.start < rows[-1].lines.stop:  # As in `if done: break`.
                    depth, text, lines = rows.pop()
                    joined = f"{text}{' ' if text.endswith(':') else '; '}{row.text}"
                    row = _Row(depth, joined, range(lines.start, row.lines.stop))
                rows.append(row)
            if 0 < len(rows) <= _MOST_ROWS:
                roles = {name: variable.role for name, variable in variables(scope).items()}
                yield getattr(scope, "name", ""), _Outline(tuple(rows), roles)


def _rows(source: EditableSource, block: list[ast.stmt], depth: int) -> Iterator[_Row]:
    for node in block:
        first = node.lineno - 1
        if isinstance(node, ast.If | ast.While | ast.For):
            if isinstance(node, ast.For):
                last, header = node.iter, f"for {spelt(node.target).strip('()')} in"
            else:
                last, header = node.test, tokens(source.lines[first])[0]
            yield _Row(depth, f"{header} {spelt(last)}:", range(first, last.end_lineno or 0))
            yield from _rows(source, node.body, depth + 1)
            between = range(
                node.body[-1].end_lineno or 0, node.orelse[0].lineno if node.orelse else 0
            )
            else_lines = [k for k in between if source.lines[k].lstrip().startswith("else")][:1]
            yield from (_Row(depth, "else:", range(k, k + 1)) for k in else_lines)
            yield from _rows(source, node.orelse, depth + len(else_lines))
        elif not (is_remark(node) or isinstance(node, ast.Pass | ast.ClassDef | FunctionOrModule)):
            yield _Row(depth, spelt(node), range(first, node.end_lineno or 0))


def _in_the_words_of(own: _Outline, other: _Outline) -> list[_Row]:
    """Return the rows of `other`, with each variable named as the one that `own` uses alike."""
    votes: Counter[tuple[str, str]] = Counter()
    blocks = SequenceMatcher(None, other.shape, own.shape, False).get_matching_blocks()
    for theirs, ours, size in blocks:
        for k in range(size):
            if other.shape[theirs + k] == "_":
                votes[other.words[theirs + k], own.words[ours + k]] += 2 * min(size, 4)
    for their_name, their_role in other.roles.items():
        for our_name, our_role in own.roles.items():
            if their_role == our_role:
                votes[their_name, our_name] += 1000 if our_role.isdigit() else 3
    names: dict[str, str] = {}
    for (their_name, our_name), _ in votes.most_common():
        if their_name not in names and our_name not in names.values():
            names[their_name] = our_name
    # A classmate's own names are not lent either.
    spare = (name for name in ("temp", "other", "extra", "k", "m", "n") if name not in own.words)
    for their_name in other.roles:
        if their_name not in names:
            names[their_name] = next(spare, "_")
    return [
        row._replace(text=NAME.sub(lambda found: names.get(found[0], found[0]), row.text))
        for row in other.rows
    ]


def _changes(own: Sequence[_Row], other: Sequence[_Row]) -> list[_Change]:
    """Return the changes of one row each that together turn `own` into `other`."""
    changes = []
    for places, rows in _pair_runs(own, other, range(len(own)), _KEYS):
        for place, new in zip_longest(places, rows):
            if place is None:
                changes.append(_Change(places.stop, new, is_added=True))
            elif new is None or (new.depth, new.text) != (own[place].depth, own[place].text):
                changes.append(_Change(place, new))
    return changes


def _pair_runs(
    own: Sequence[_Row], other: Sequence[_Row], places: range, keys: Sequence[Callable[[_Row], str]]
) -> Iterator[tuple[range, Sequence[_Row]]]:
    """Pair runs of the rows at `places` with runs of `other`, by each of `keys` in turn."""
    if not (keys and places and other):
        yield places, other
        return
    ours, theirs = [keys[0](own[place]) for place in places], list(map(keys[0], other))
    for kind, start, end, first, last in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        later_keys = () if kind == "equal" else keys[1:]
        yield from _pair_runs(own, other[first:last], places[start:end], later_keys)


def _selections(changes: list[_Change]) -> Iterator[tuple[float, Sequence[_Change]]]:
    """Yield some of the changes, with a cost. All of them together are nearly sure to be right."""
    if 0 < len(changes) <= MOST_LINES:
        yield 0.4 * len(changes), changes
    for size in range(1, min(MOST_LINES + 1, len(changes))):
        if len(changes) <= _MOST_CHANGES_TO_COMBINE:
            choices: Iterable[Sequence[_Change]] = combinations(changes, size)
        else:
            choices = (changes[k : k + size] for k in range(len(changes) - size + 1))
        cost = 1.0 + 0.5 * size + 0.25 * min(len(changes), 8)
        yield from ((cost, chosen) for chosen in choices)


def _mend(
    source: EditableSource, rows: Sequence[_Row], chosen: Sequence[_Change], cost: float, new: str
) -> Mend:
    near = [row for change in chosen for row in rows[max(0, change.place - 1) : change.place + 1]]
    lines = tuple(row.lines.start + 1 for row in near)
    old = "\n".join(row.text for row in near)
    return Mend(cost, lines, (old, new), partial(_with_changes, source, rows, chosen))


def _with_changes(source: EditableSource, rows: Sequence[_Row], chosen: Sequence[_Change]) -> str:
    """Return the whole text with the changes made, in the student's own layout."""
    lines = list(source.lines)
    for change in reversed(chosen):
        if change.is_added:
            start = rows[change.place - 1].lines.stop if change.place else rows[0].lines.start
            taken = range(start, start)
        else:
            taken = rows[change.place].lines
        new = []
        if change.new:
            indent = _margin_at(source, rows, change.place, change.new.depth)
            new = [textwrap.indent(_as_typed(source, rows, taken, change.new.text), indent)]
        lines[taken.start : taken.stop] = new
    return "\n".join(lines)


def _as_typed(source: EditableSource, rows: Sequence[_Row], replaced: range, text: str) -> str:
    """Return `text` laid out like the lines that it replaces, and with their comment."""
    same = [row.lines for row in rows if row.text == text]
    lines = replaced if replaced in same or not same else same[0]
    old = textwrap.dedent("\n".join(source.lines[lines.start : lines.stop]))
    if same:
        return old
    last = CodeLine(old.rpartition("\n")[2], 0)
    comment = last.text[len(last.code) :]
    return in_the_layout_of(old.removesuffix(comment), text) + comment


def _margin_at(source: EditableSource, rows: Sequence[_Row], place: int, depth: int) -> str:
    """Return the indentation that the student gives to rows of this depth near `place`."""
    for row in (*reversed(rows[: place + 1]), *rows[place + 1 :]):
        if row.depth == depth:
            return margin(source.lines[row.lines.start])
    outer = _margin_at(source, rows, place, depth - 1) if depth else ""
    return outer + ("\t" if "\t" in outer else "    ")
