"""This module lists the edits to a whole program, with the likeliest first."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.common.scopes import bound_names
from grader.insight.fixes.alignment import Neighbours
from grader.insight.fixes.bench import Line
from grader.insight.fixes.mends import mends
from grader.insight.fixes.phrases import Phrasebook
from grader.insight.fixes.sources import Mend, Sources
from grader.mutation.edits import EditableSource

_NAMED = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class RankedMend(NamedTuple):
    """A `RankedMend` is an edit to one piece. Its cost allows for how suspect its lines are."""

    cost: float
    piece: int
    mend: Mend


@dataclass(frozen=True)
class Lender:
    """A `Lender` offers edits from one question's right answers.

    `given` are the names that the rubric's `setup` defines.
    """

    given: frozenset[str]
    book: Phrasebook = field(default_factory=lambda: Phrasebook([]))
    neighbours: Neighbours = field(default_factory=lambda: Neighbours([]))

    def candidates(
        self, sources: Sources, suspicion: Mapping[Line, float] | None, most: float
    ) -> list[RankedMend]:
        """Return the edits that cost at most `most`, cheapest first.

        `suspicion` has the lines that may be edited, each with what it adds to the cost.
        """
        parsed = {}
        for number, text in enumerate(sources):
            with suppress(SyntaxError, ValueError, RecursionError):
                parsed[number] = EditableSource(text)
        trees = [source.tree for source in parsed.values()]
        named = [node for tree in trees for node in ast.walk(tree) if isinstance(node, _NAMED)]
        defined = self.given | bound_names(*named, *(node for tree in trees for node in tree.body))
        found = []
        for number, source in parsed.items():
            if suspicion is None:
                extras = dict.fromkeys(range(1, len(source.lines) + 1), 0.0)
            else:
                extras = {
                    line: cost for (piece, line), cost in suspicion.items() if piece == number
                }
            for mend in self._mends(source, defined, extras, most) if extras else ():
                costs = [extras[line] for line in mend.lines if line in extras]
                if mend.cost <= most and (costs or mend.is_certain):
                    found.append(RankedMend(mend.cost + min(costs, default=0), number, mend))
        return sorted(found, key=lambda candidate: candidate.cost)

    def _mends(
        self,
        source: EditableSource,
        defined: frozenset[str],
        lines: Mapping[int, float],
        most: float,
    ) -> Iterator[Mend]:
        yield from mends(source, self.book, defined, lines, most)
        yield from self.neighbours.mends(source)
