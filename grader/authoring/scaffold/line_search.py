"""This module searches for inputs that run the lines of a solution which its examples miss."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from grader.authoring.coverage import Coverage, Move, lines_of, moves_in
from grader.authoring.scaffold.outline import constants_in
from grader.channels.exit import end_of
from grader.fixtures.derived import Relatives, size_of, spread, with_one_literal_changed
from grader.sandbox.case import Case, Seen, Tried
from grader.sandbox.job import JobLimits
from grader.values.parts import first_object

_MOST_CANDIDATES, _BATCH = 400, 20
_MOST_STOPS, _MOST_ADDED, _MOST_MODELS = 4, 12, 3
_FOR_THE_EXAMPLES = JobLimits(cpu=60, wall=60)
_FOR_A_BATCH = JobLimits(cpu=1, wall=3)
_USUAL_SUSPECTS = (0, 1, -1, -5, 1000, "", " ", "x", "X", "7", "?")


@dataclass
class LineSearch:
    """A `LineSearch` collects cases that run more of `statements`.

    `attempt` runs cases, and records the lines that they reach.
    """

    coverage: Coverage
    statements: list[ast.stmt]
    attempt: Callable[[list[Case], JobLimits], Tried]
    _moves: set[Move] = field(default_factory=set)
    _is_blind: bool = False

    def start_from(self, cases: list[Case]) -> None:
        """Note what the examples run. If they are too slow to follow, nothing is searched for."""
        tried = self.attempt(cases, _FOR_THE_EXAMPLES)
        self._moves = moves_in(seen for _, all_seen in tried for seen in all_seen)
        self._is_blind = len(tried) < len(cases)

    @property
    def unreached(self) -> list[ast.stmt]:
        return [] if self._is_blind else self.coverage.not_run(self.statements, self._moves)

    def reach_lines(self, candidates: Iterable[Case]) -> Tried:
        """Return those of `candidates` that each run a line which was not yet run."""
        found: Tried = []
        for case, all_seen in self._answered(candidates) if self.unreached else ():
            before, moves = self.unreached, moves_in(all_seen)
            if self.coverage.not_run(self.statements, self._moves | moves) != before:
                self._moves |= moves
                found.append((case, all_seen))
            if not self.unreached:
                break
        return found

    def reach_moves(self, candidates: Iterable[Case]) -> Tried:
        """Return runs that each go from some line to another as none did yet.

        A loop that asks again may have no line of its own for the invalid answer.
        """
        found: Tried = []
        for case, all_seen in () if self._is_blind else self._answered(candidates):
            if not moves_in(all_seen) <= self._moves and not all_seen[0].raised:
                self._moves |= moves_in(all_seen)
                found.append((case, all_seen))
            if len(found) == _MOST_ADDED:
                break
        return found

    def unusual(self, models: list[Case]) -> Iterator[Case]:
        """Yield cases that go beyond the models, above all to the numbers that the code names."""
        values = self._values()
        for model in sorted(models, key=size_of)[:_MOST_MODELS]:
            yield from islice(with_one_literal_changed(model, values), _MOST_CANDIDATES // 4)
        yield from Relatives(models, bold=True).draws(0)

    def retyped(self, models: list[Case], words: Sequence[str]) -> list[Case]:
        """Return runs with another line typed before one of a model's, or in its place."""
        typed = dict.fromkeys((*map(str, self._values()), *words))
        texts = []
        for model in spread(sorted(models, key=size_of), _MOST_MODELS):
            lines = model.stdin.splitlines(keepends=True)
            for at in range(min(len(lines), _MOST_MODELS)):
                head = "".join(lines[:at])
                for tail in ("".join(lines[at + 1 :]), "".join(lines[at:])):
                    texts += [f"{head}{word}\n{tail}" for word in typed]
        return [replace(models[0], stdin=text) for text in dict.fromkeys(texts)]

    def _values(self) -> list[Any]:
        constants = [value for statement in self.statements for value in constants_in(statement)]
        numbers = [value for value in constants if type(value) in (int, float) and value < 1e9]
        words = [value for value in constants if type(value) is str and value.isalnum()]
        near = [number + step for number in numbers for step in (0, 1, -1)]
        return list(dict.fromkeys((*_USUAL_SUSPECTS, *near[:45], *words[:15])))

    def _answered(self, candidates: Iterable[Case]) -> Iterator[tuple[Case, tuple[Seen, ...]]]:
        """Yield the candidates that the solution answers on purpose. Skip any that never ends."""
        waiting, stops = list(islice(candidates, _MOST_CANDIDATES)), 0
        while waiting and stops < _MOST_STOPS:
            batch = waiting[:_BATCH]
            tried = self.attempt(batch, _FOR_A_BATCH)
            has_stopped = len(tried) < len(batch)
            stops += has_stopped
            del waiting[: len(tried) + has_stopped]
            yield from (pair for pair in tried if all(map(self._is_meant, pair[1])))

    def _is_meant(self, seen: Seen) -> bool:
        """Return whether a step gave an answer that can be compared, or ran a `raise`."""
        if not seen.raised:
            return not (end_of(seen).ran_out or first_object(seen.value, unseen=True))
        where = self.coverage.lines_run((piece, 0, line) for piece, line in seen.raised.frames[-1:])
        raises = (node for node in ast.walk(self.coverage.tree) if isinstance(node, ast.Raise))
        return any(where.intersection(lines_of(statement)) for statement in raises)
