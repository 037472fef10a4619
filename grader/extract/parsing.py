"""This module splits a cell into statements, so that one which is not Python spoils no other."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from grader.common.program import Position
from grader.extract import magics
from grader.extract.bindings import Definition, Function
from grader.extract.cells import TooComplexError
from grader.extract.formats import tidy
from grader.extract.lexing import (
    dedent,
    is_code,
    leaves_bracket_open,
    lines_in_strings,
    logical_lines,
    margin,
)
from grader.extract.statements import Statement, split
from grader.extract.syntax import Fault, parse

MAX_STATEMENTS = 100_000
_MAX_NESTING = 8
_MAX_TRANSFORMED = 2_000  # Lines in a file; IPython's transformer is slow.
# Whatever begins like this belongs to the statement above. `\s` covers no-break spaces.
_CONTINUES = re.compile(r"[^\S\f]|[)\]}\u200b]|(?:else|elif|except|finally)\b|\.\.\. |>>>  ")
_MAIN_GUARD = re.compile(r"if\W+__name__\W+__main__\W*(#.*)?$")
_OPENS_DEFINITION = re.compile(r"(?:>>> )?(?:@|def |class |async )")
_CONFLICT = re.compile(r"^<{7}(?: .*)?\n((?s:.*?))(?:^>{7}(?: |$)|\Z)", re.M)
_RETURN = re.compile(r"^[^\S\n]*return\b", re.M)


@dataclass(eq=False, repr=False)
class Parser:
    """A `Parser` splits the cells of one file into statements.

    It also collects the modules that `%%writefile` makes and the files that `%run` names.
    """

    written: dict[str, list[Statement]] = field(default_factory=dict)
    runs: dict[Statement, str] = field(default_factory=dict)
    _count: int = 0
    _transformed: int = 0

    def _spend(self, statements: int) -> None:
        self._count += statements
        if self._count > MAX_STATEMENTS:
            raise TooComplexError(
                f"a file has over {MAX_STATEMENTS:,} statements, or as much in pasted data"
            )

    def cell(self, source: str, origin: Position, depth: int = 0) -> list[Statement]:
        """Return a cell's statements. `depth` counts the magics and broken blocks around it."""
        if depth > _MAX_NESTING:
            return [Statement(source, origin, parse_fault=Fault(1, "it is nested too deeply"))]
        if magic := magics.cell_magic(source):
            return self._read_magic(magic, source.lstrip(), origin, depth)
        if not depth:
            self._spend(source.count(",") // 5)  # Pasted data takes as much memory as statements.
        nodes = parse(source)
        if isinstance(nodes, Fault):
            lines = source.split("\n")
            indent = margin(next(filter(is_code, lines), ""))
            statements = list(self._split_broken(dedent(source, indent), origin, depth))
            if not depth:
                _mark_conflicts(source, origin, statements)
        else:
            statements = self._split_valid(source, nodes, origin, depth)
        _blame_cut_functions(statements)
        for statement in statements if not depth else ():
            if fault := statement.parse_fault:
                # The slip may lie outside the statement, so its explanation needs the whole cell.
                statement.parse_fault = fault._replace(cell=source, cell_line=origin.line)
        return statements

    def _split_valid(
        self, source: str, nodes: list[ast.stmt], origin: Position, depth: int
    ) -> list[Statement]:
        self._spend(sum(map(_size, nodes)))
        statements = []
        for statement in split(source, nodes, origin):
            if statement.node and (magic := magics.exported_magic(statement.node)):
                statements += self._read_magic(magic, statement.source, statement.origin, depth)
            else:
                statements.append(statement)
        return statements

    def _read_magic(
        self, magic: magics.Magic, source: str, origin: Position, depth: int
    ) -> list[Statement]:
        """Return the statements of the Python within a magic, or else one that is not run."""
        if magic.body is not None and magic.holds_python:
            body = self.cell(tidy(magic.body), _below(origin, magic.offset), depth + 1)
            for statement in body:
                statement.aside |= not magic.keeps_definitions
            if magic.writes_module:
                appended = "-a" in magic.arguments.split() or "--append" in magic.arguments
                earlier = self.written.get(magic.file, []) if appended else []
                self.written[magic.file] = earlier + [replace(written) for written in body]
            return body
        if magic.name == "time":
            return self.cell(tidy(magic.arguments), origin, depth + 1)
        statement = Statement(source, origin, why_not_run="a command for IPython or the shell")
        if magic.name in ("run", "load"):
            self.runs[statement] = magic.file
        return [statement]

    def _split_broken(self, source: str, origin: Position, depth: int) -> Iterator[Statement]:
        """Split source that does not parse at the left margin, and read each part by itself."""
        lines = source.split("\n")
        starts: list[int] = []
        decorated = False
        for index in logical_lines(source):
            line = lines[index]
            if not is_code(line) or (starts and _CONTINUES.match(line)):
                continue
            if not (decorated and _OPENS_DEFINITION.match(line)):
                starts.append(index)
                self._spend(1)
            decorated = line.startswith(("@", ">>> @"))
        for start, end in pairwise([*starts, len(lines)]):
            while not is_code(lines[end - 1]):
                end -= 1
            yield from self._read_chunk(lines[start:end], _below(origin, start), depth)

    def _without_magics(self, source: str, fault: Fault) -> str | None:
        may_transform = self._transformed < _MAX_TRANSFORMED
        plain = magics.transformed(source, fault.line) if may_transform else None
        self._transformed += plain.count("\n") + 1 if plain else 0
        return plain

    def _read_chunk(self, lines: list[str], origin: Position, depth: int) -> list[Statement]:
        """Read the lines of one statement, setting apart whatever in them is not Python."""
        source = "\n".join(lines)
        if magic := magics.whole_line_magic(source):
            return self._read_magic(magic, source, origin, depth)
        nodes = parse(source)
        if isinstance(nodes, Fault) and not depth:
            self._spend(len(lines) - 1)
        if isinstance(nodes, Fault) and (plain := self._without_magics(source, nodes)):
            again = parse(plain)
            # The transformer can mistake a broken line for a magic; the first fault is then truer.
            if not isinstance(again, Fault) or again.line > nodes.line or source[:3] == ">>>":
                source, nodes = plain, again
        if not isinstance(nodes, Fault):
            self._spend(-1)  # It was counted when it was cut out.
            return self._split_valid(source, nodes, origin, depth)
        if _MAIN_GUARD.match(lines[0]) and len(lines) > 1:
            body = self.cell("\n".join(lines[1:]), _below(origin, 1), depth + 1)
            for statement in body:
                statement.main_only = True
            return body
        if cut := _end_of_sound_part(lines, nodes):
            rest = self.cell("\n".join(lines[cut:]), _below(origin, cut), depth + 1)
            return self.cell("\n".join(lines[:cut]), origin, depth + 1) + rest
        if cuts := _swallowed_lines(lines, nodes):
            # Reading all the rest afresh each time would take the square of its length.
            ends = [cuts[0], len(lines)] if depth < 3 else [*cuts, len(lines)]
            statements = [Statement("\n".join(lines[: cuts[0]]), origin, parse_fault=nodes)]
            for start, end in pairwise(ends):
                part = "\n".join(lines[start:end])
                statements += self.cell(part, _below(origin, start), depth + 1)
            return statements
        return [Statement(source, origin, parse_fault=nodes)]


def _size(node: ast.stmt) -> int:
    """Count a statement, or each line of a block, towards the limit on a file's size."""
    return (node.end_lineno or node.lineno) - node.lineno + 1 if hasattr(node, "body") else 1


def _below(origin: Position, lines: int) -> Position:
    return Position(origin.file, origin.cell, origin.line + lines)


def _end_of_sound_part(lines: list[str], fault: Fault) -> int:
    """Find a stray indented line after a statement that was complete without it, or return 0."""
    cut = fault.line - 1
    if not 0 < cut < len(lines) or _RETURN.search("\n".join(lines[cut:])):
        return 0
    nodes = parse("\n".join(lines[:cut]))
    if isinstance(nodes, Fault) or not nodes:
        return 0
    last = nodes[-1]
    if isinstance(last, Function):
        outside = len(margin(lines[cut])) < last.body[0].col_offset and "\t" not in lines[cut]
        blank = not "".join(lines[cut:]).strip()
        return cut if isinstance(last.body[-1], ast.Return) and (outside or blank) else 0
    return 0 if hasattr(last, "body") else cut


def _swallowed_lines(lines: list[str], fault: Fault) -> list[int]:
    """List the lines at the margin that an unclosed bracket took into its statement."""
    later = range(fault.line, len(lines))
    starts = [i for i in later if is_code(lines[i]) and not _CONTINUES.match(lines[i])]
    return starts if starts and leaves_bracket_open("\n".join(lines)) else []


def _mark_conflicts(source: str, origin: Position, statements: list[Statement]) -> None:
    """Mark the statements on both sides of a Git conflict, since either side may be meant."""
    quoted = lines_in_strings(source) if "<<<<<<<" in source else set()
    line = position = 0
    for found in _CONFLICT.finditer(source):
        line, position = line + source.count("\n", position, found.start()), found.start()
        if line in quoted:
            continue
        start = _below(origin, line)
        first = bisect_left(statements, start.line, key=_line_of)
        end = bisect_right(statements, start.line + found[0].count("\n"), key=_line_of)
        sides = re.split(r"(?m)^={7}$", found[1])
        # Where a side is indented, or a bracket is open, the conflict is in the statement above.
        indented = any(margin(next(filter(is_code, side.split("\n")), "")) for side in sides)
        within = first and (indented or statements[first - 1].covers(start))
        for statement in statements[first - bool(within) : end]:
            statement.conflict = start


def _line_of(statement: Statement) -> int:
    return statement.origin.line


def _blame_cut_functions(statements: list[Statement]) -> None:
    """Mark as faulty each function that was ended early by a line that slipped to the margin.

    Its `return` is left outside. What remains of the function parses, but to grade it would be to
    report the wrong mistake.
    """
    unfinished: Statement | None = None
    for statement in statements:
        node = statement.node
        if isinstance(node, Function) and not isinstance(node.body[-1], ast.Return):
            unfinished = statement
        elif isinstance(node, Definition) or _OPENS_DEFINITION.match(statement.source):
            unfinished = None
        elif unfinished and _RETURN.search(statement.source) and (fault := statement.fault):
            if statement.parse_fault and statement.binds and "(" in statement.source.split("\n")[0]:
                unfinished = None  # Another function, whose `def` is misspelt.
                continue
            line = statement.origin.line - unfinished.origin.line + fault.line
            cause = f"{fault.cause}. A line at the left margin ends the function too early"
            unfinished.node, unfinished.parse_fault = None, Fault(line, cause)
            unfinished = None
