"""A document's statements in order, with the look-ups that slicing needs."""

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from grader.common.program import Position
from grader.extract.bindings import Function, is_stub
from grader.extract.cells import Document, TooComplexError
from grader.extract.parsing import Parser
from grader.extract.statements import Statement

MAX_USES = 20_000
_LABEL = r"(?:q|question|ex|exercise|problem|task)[ .#]{0,2}(\d+(?:\.\d+)*[a-z]?)\b"
_QUOTED_WORD = re.compile(r"""["'](\w+)["'{%]""")
_HEADING = re.compile(rf"^(?:#|\*\*|\"\"\"|<h\d>)[-#*=_ ]{{0,80}}{_LABEL}", re.I | re.M)


class Listing:
    """`path` is the file's name, or the name that `%%writefile` gave."""

    def __init__(self, path: str, statements: list[Statement]) -> None:
        self.path = path
        self.statements = statements
        self._bindings: dict[str, list[Statement]] = defaultdict(list)
        self._steps_left = 200_000 + 20 * len(statements)
        self._is_small = len(statements) < 50 and sum(len(one.source) for one in statements) < 10**5
        self.is_plain_function = cache(self._is_plain_function)
        self.is_set_by_call = cache(self._is_set_by_call)
        for index, statement in enumerate(statements):
            statement.index = index
            for name in statement.binds:
                self._bindings[name].append(statement)

    def spend(self, steps: int) -> None:
        """Count work, so that code built to make the analysis slow is refused instead."""
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooComplexError

    def bindings(self, name: str) -> list[Statement]:
        return _not_too_many(self._bindings.get(name, []))

    def spelt_in(self, statement: Statement) -> set[str]:
        """The names that a look-up at run time may mean: its words, and what its strings begin."""
        beginnings = tuple(_QUOTED_WORD.findall(statement.source))
        self.spend(len(self._bindings) * len(beginnings) // 10)
        begun = {name for name in self._bindings if name.startswith(beginnings)}
        return begun | (statement.words & self._bindings.keys())

    def mentions(self, name: str) -> list[Statement]:
        """The statements in whose text `name` stands. Only these need a closer look."""
        if self._is_small:  # Cheaper than an index, where one cell holds long numbers.
            found = [
                one for one in self.statements if name in one.source or not one.source.isascii()
            ]
        else:
            found = _not_too_many(self._index.get(name, []))
        self.spend(1 + sum(1 + len(one.source) // 500 for one in found))
        return found

    @cached_property
    def _index(self) -> dict[str, list[Statement]]:
        index = defaultdict(list)
        for statement in self.statements:
            for word in statement.words:
                index[word].append(statement)
        return index

    def _is_plain_function(self, name: str) -> bool:
        """Whether a call of `name` is over when it returns, leaving no inner function behind."""
        bindings = self.bindings(name)
        return bool(bindings) and all(
            isinstance(one.node, Function) and one.effects.functions == 1 for one in bindings
        )

    def _is_set_by_call(self, name: str) -> bool:
        return any(name in one.effects.later.assigns for one in self.mentions(name))

    def kept_by(self, statement: Statement) -> set[str]:
        """The names that what `statement` binds may go on using after it has run."""
        now = statement.effects.now
        finished = {name for name in now.calls if self.is_plain_function(name)}
        return (now.reads - finished) | statement.effects.later.reads

    def users(self, names: Iterable[str], through: Callable[[str], bool] = bool) -> set[str]:
        """These names, and those of all that may call them, by way of names that pass `through`."""
        found = set(filter(through, names))
        waiting = list(found)
        while waiting:
            name = waiting.pop()
            for statement in self.mentions(name):
                fresh = set(filter(through, statement.binds - found))
                is_loop = isinstance(statement.node, ast.For | ast.While)
                if fresh and not is_loop and name in self.kept_by(statement):
                    found |= fresh
                    waiting += fresh
        return found


def _not_too_many(statements: list[Statement]) -> list[Statement]:
    if len(statements) > MAX_USES:
        raise TooComplexError
    return statements


def last_real(listing: Listing, name: str) -> Statement | None:
    """The binding that a module's `name` stands for."""
    return max(
        listing.bindings(name),
        key=lambda one: (not (one.node and is_stub(one.node)), one.is_valid, one.index),
        default=None,
    )


def read_statements(document: Document, parser: Parser) -> list[Statement]:
    statements = []
    question, section = "", 0
    for cell in document.cells:
        lines, labels = _headings(cell.source, cell.first_line)
        labels.insert(0, question)
        if cell.kind == "code":
            origin = Position(document.file, cell.number, cell.first_line)
            for statement in parser.cell(cell.source, origin):
                statement.question = labels[bisect_right(lines, statement.origin.line)]
                statement.section = section
                statements.append(statement)
        elif cell.source.lstrip().startswith("#"):
            section += 1
        question = labels[-1]
    return statements


def _headings(source: str, line: int) -> tuple[list[int], list[str]]:
    """The lines and numbers of headings and comments such as "## Question 4"."""
    lines, labels, position = [], [], 0
    for found in _HEADING.finditer(source):
        line += source.count("\n", position, found.start())
        position = found.start()
        lines.append(line)
        labels.append(found[1].lower())
    return lines, labels


def same_question(first: Statement, second: Statement) -> bool:
    shorter, longer = sorted((first.question, second.question), key=len)
    return shorter == longer or (bool(shorter) and longer.startswith(shorter + "."))
