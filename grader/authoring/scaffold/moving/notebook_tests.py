"""This module writes a notebook's tests to files, with the names they share with its cells.

In their own tool, tests and answers have one set of names. Here the tests have their own process,
and the instructor's notebook shows which names must pass between the two.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import yaml

from grader.authoring.scaffold.moving.imported import Imported, Json, unused_name
from grader.common.program import Position
from grader.extract.bindings import BUILTINS, Definition, Function, Import
from grader.extract.parsing import Parser
from grader.extract.statements import Statement
from grader.rubric.criterion import NOTEBOOK_TESTS

# What became of a statement when the notebook was handed out.
Role = Literal["solution", "open", "locked"]
_CHECKERS = {"testing", "nose", "unittest", "pytest", "isclose", "allclose", "array_equal"}
_LAST_VALUES = {"_", "__", "___"}
# The time that nbgrader allows a cell, and room for the tables that pass between the processes.
LIMITS = {"cpu": 30, "result_mb": 64}


def statements(source: str) -> list[Statement]:
    return Parser().cell(source, Position("", None, 1))


@dataclass
class NotebookNames:
    """`NotebookNames` tracks the names that a notebook's cells bind and use, outside its tests.

    `is_solved` says that the notebook holds the instructor's answers.
    """

    is_solved: bool = True
    _roles: dict[Statement, Role] = field(default_factory=dict)

    @property
    def place(self) -> int:
        """Return how many statements have been added, which is where a test now stands."""
        return len(self._roles)

    def add_cell(self, source: str, handed_out: str, is_locked: bool = False) -> None:
        kept = {statement.gist for statement in statements(handed_out)}
        for statement in statements(source):
            role: Role = "locked" if is_locked else "open"
            self._roles[statement] = role if statement.gist in kept else "solution"

    def keys_for(self, place: int, source: str) -> Json:
        """Return the keys `given` and `answers` for a test that stands at this place."""
        words, given = set(re.findall(r"\w+", source)), list[str]()
        for statement in reversed(list(self._roles)[:place]):
            if statement.binds & {*words, "*"} and self._is_the_tests_own(statement):
                given.insert(0, statement.source)
                words |= set() if isinstance(statement.node, Import) else statement.words
        theirs = (statement for statement in self._roles if not self._is_the_tests_own(statement))
        answers = _names_stored_by(theirs) | _LAST_VALUES
        return {"given": given, "answers": sorted(words & answers)}

    def keys_for_cell(self, place: int, source: str, visible: str) -> Json:
        """Return the keys for a test cell of nbgrader's, whose names later cells can also use."""
        keys, body = self.keys_for(place, source), statements(source)
        shown = {statement.gist for statement in statements(visible)}
        bound = _names_stored_by(body)
        if not self.is_solved:
            # Nothing shows which of these a later answer is meant to bind again.
            data = (
                statement
                for statement in body
                if not isinstance(statement.node, Definition | Import)
            )
            keys["answers"] = sorted({*keys["answers"], *_names_stored_by(data)})
        words = set(re.findall(r"\w+", source))
        by_text = words if words & {"__main__", "globals"} else set()
        looked_up = BUILTINS.union(
            *(statement.uses.later | statement.uses.changes_later for statement in self._roles),
            *(
                statement.binds
                for statement in self._roles
                if isinstance(statement.node, Definition)
            ),
        )
        patches = (bound | by_text) & looked_up - _LAST_VALUES
        # Any other name that a hidden line binds may hold an expected answer.
        secret = _names_stored_by(statement for statement in body if statement.gist not in shown)
        below = list(self._roles)[place:]
        used_below = set[str]().union(*(statement.uses.now for statement in below))
        leaves = (bound - secret) | (bound & used_below)
        return {**keys, "patches": sorted(patches), "leaves": sorted(leaves - patches - {"*"})}

    def _is_the_tests_own(self, statement: Statement) -> bool:
        """Return whether a statement defines a tool of the tests, which no answer may replace."""
        node, role = statement.node, self._roles[statement]
        if isinstance(node, Import):
            is_a_tool = isinstance(node, ast.Import) or bool(statement.words & _CHECKERS)
            return role != "solution" or is_a_tool
        is_helper = isinstance(node, Function) and not statement.uses.changes_later
        is_constant = isinstance(node, ast.Assign) and not statement.uses.now
        is_fixed = role == "locked" or (
            role == "open" and is_helper and "assert" in statement.words
        )
        return (
            is_fixed
            and (is_helper or is_constant)
            and not any(other.words & statement.binds for other in self._others(statement))
        )

    def _others(self, statement: Statement) -> Iterator[Statement]:
        return (other for other in self._roles if other is not statement)


def _names_stored_by(body: Iterable[Statement]) -> set[str]:
    return set[str]().union(*(statement.binds | statement.uses.stores for statement in body))


def add_tests_file(imported: Imported, name: str, keys: Json) -> str:
    """Add a file of tests with those of `keys` that say anything, and return its path."""
    taken = {Path(file).stem.lower() for file in imported.files}
    content = {"format": 1, **{key: value for key, value in keys.items() if value}}
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    return imported.add_file(f"tests/{unused_name(name.lower(), taken)}{NOTEBOOK_TESTS}", text)


class _Dumper(yaml.SafeDumper):
    """This dumper writes code as a block of lines, and a list of names on one line."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[object]) -> yaml.SequenceNode:
        are_names = all(isinstance(item, str) and item.isidentifier() for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, are_names)

    def analyze_scalar(self, scalar: str) -> "yaml.emitter.ScalarAnalysis":
        """Allow a block whose lines end in spaces. PyYAML avoids that, but keeps them exactly."""
        analysis = super().analyze_scalar(scalar)
        if "\n" in scalar and scalar.replace("\n", "").isprintable():
            analysis.allow_block = True
        return analysis


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
