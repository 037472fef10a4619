"""This module judges whether an edited program is still the student's, with a small change."""

import ast
import re
from collections import Counter
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from grader.insight.fixes.bench import Line
from grader.insight.fixes.sources import MOST_LINES, Sources, differences, is_only_indented
from grader.mutation.edits import tokens

_LAST_RETURN = re.compile(r"\n( {1,4}|\t)return\b(?=.*\s*\Z)")


class ChangeSize(NamedTuple):
    """A `ChangeSize` says how large a change is. Sizes compare by lines, and then by new tokens."""

    lines: int
    new_tokens: int


@dataclass(frozen=True)
class Original:
    """An `Original` is the student's code, once it can be run.

    That took a change of `lines_spent` lines, among them the `repaired` ones, which can change
    again at no further cost.
    """

    sources: Sources
    repaired: frozenset[Line] = frozenset()
    lines_spent: int = 0

    def lines_changed(self, sources: Sources) -> int:
        total = self.lines_spent
        for number, (old, new) in enumerate(zip(self.sources, sources, strict=True)):
            for before, after in differences(old, new):
                free = sum((number, row + 1) in self.repaired for row in before)
                total += max(len(before), len(after)) - free
        return total

    def has_few_lines_changed(self, sources: Sources) -> bool:
        """Return whether a change is small enough. A block of any length may be indented anew."""
        return self.lines_changed(sources) <= MOST_LINES or all(
            map(is_only_indented, self.sources, sources)
        )

    def places_changed(self, sources: Sources) -> set[Line]:
        """Return the lines of `sources` that are not as the student handed them in."""
        places: set[Line] = set()
        for number, (old, new) in enumerate(zip(self.sources, sources, strict=True)):
            old_lines = old.split("\n")
            repaired = {old_lines[line - 1] for piece, line in self.repaired if piece == number}
            rows = [row for _, after in differences(old, new) for row in after]
            rows += [row for row, text in enumerate(new.split("\n")) if text in repaired]
            places.update((number, row + 1) for row in rows)
        return places

    def size_of(self, sources: Sources) -> ChangeSize:
        return ChangeSize(
            self.lines_changed(sources), (_tokens(sources) - self._own_tokens).total()
        )

    def is_recognisable_in(self, sources: Sources) -> bool:
        """Return whether a version adds no more than the student wrote, and keeps most of that."""
        now = _tokens(sources)
        added, removed = (now - self._own_tokens).total(), (self._own_tokens - now).total()
        return added <= self._own_work and 2 * removed <= self._own_tokens.total()

    def is_bypassed_in(self, sources: Sources, reached: Set[Line]) -> bool:
        """Return whether a new `return` has taken the place of the student's own last one."""
        for number, (old, new) in enumerate(zip(self.sources, sources, strict=True)):
            ending = _LAST_RETURN.search(new)
            is_added = new.count("return") > old.count("return") and _LAST_RETURN.search(old)
            if (
                ending
                and is_added
                and (number, new.count("\n", 0, ending.end()) + 1) not in reached
            ):
                return True
        return False

    def is_hard_coded_in(self, sources: Sources) -> bool:
        """Return whether a version has a bare value where the student worked something out."""
        return sum(map(_bare_values, sources)) > sum(map(_bare_values, self.sources))

    @cached_property
    def _own_tokens(self) -> Counter[str]:
        return _tokens(self.sources)

    @cached_property
    def _own_work(self) -> int:
        """Count the student's expressions, which leaves out a given `def` line and docstring."""
        parts = (
            node for text in self.sources for node in _nodes(text) if isinstance(node, ast.expr)
        )
        return sum(not isinstance(getattr(node, "value", None), str) for node in parts)


def _tokens(sources: Sources) -> Counter[str]:
    return Counter(tokens(re.sub(r"#[^'\"\n]*$", "", "\n".join(sources), flags=re.M)))


def _nodes(text: str) -> list[ast.AST]:
    with suppress(SyntaxError, ValueError):
        return list(ast.walk(ast.parse(text)))
    return []


def _bare_values(text: str) -> int:
    """Count the assignments and returns whose value depends on no name."""
    statements = (node for node in _nodes(text) if isinstance(node, ast.Assign | ast.Return))
    values = filter(None, (statement.value for statement in statements))
    return sum(ast.Name not in map(type, ast.walk(value)) for value in values)
