"""This module drafts a starter from a solution's signatures, docstrings, prompts and given code.

The starter is built up from those parts, so whatever is not recognised stays out of it.
"""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import takewhile
from textwrap import indent

from grader.authoring.given import GIVEN, GIVEN_CELL, is_marked_given
from grader.authoring.scaffold.moving.imported import Json, Notebook
from grader.authoring.scaffold.outline import is_public, names_in, set_by
from grader.authoring.scaffold.prompts import PLACEHOLDER, prompts_in_comments, prompts_of
from grader.common.program import Position
from grader.extract.bindings import BUILTINS, Definition, Import
from grader.extract.parsing import Parser

# Shows the instructor a part's name and text, and returns whether students are given it.
Ask = Callable[[str, str], bool]

_MAIN = "__main__"
_WRITE_HERE = "# Write your code here."
_SETS_UP_JUPYTER = re.compile(r"[%!](?:matplotlib|pip|conda|load_ext|autoreload|config)\b")
# These say how a definition is used. Any other, such as `cache`, may be part of the answer.
_INTERFACE_DECORATOR = re.compile(
    r"(?:\w+\.)?(?:property|setter|deleter|staticmethod|classmethod|abstractmethod|dataclass)\b"
)


@dataclass(frozen=True)
class TopStatement:
    """A `TopStatement` is one top-level statement of the solution.

    `names` are those by which the instructor can give it, the best first. `prompt` holds the
    comments above it that set a question.
    """

    node: ast.stmt | None
    source: str
    names: tuple[str, ...]
    is_marked: bool
    prompt: str

    @property
    def binds(self) -> set[str]:
        return set_by(self.node) if self.node and _MAIN not in self.names else set()


def parts_of(source: str, cell: int | None = None) -> list[TopStatement]:
    """Split a script, or the notebook's cell of that number, into its parts."""
    lines, parts, end = source.split("\n"), [], 0
    for statement in Parser().cell(source, Position("", None, 1)):
        node, start = statement.node, statement.origin.line
        names = [_MAIN] if statement.main_only else sorted(set_by(node)) if node else []
        names.append(f"cell {cell}" if cell else f"line {start}")
        decorators = len(getattr(node, "decorator_list", ()))
        is_marked = is_marked_given(lines, start) or is_marked_given(lines, start + decorators)
        prompt = "\n".join(
            prompts_in_comments(lines[end : start - 1], isinstance(node, Definition))
        )
        parts.append(TopStatement(node, statement.source, tuple(names), is_marked, prompt))
        end = start + statement.source.rstrip("\n").count("\n")
    return parts


def _closing_prompt(source: str) -> str:
    """Return the comments that set a question below the last statement, without their answers."""
    lines = source.split("\n")
    closing = list(takewhile(lambda line: line[:1] in ("#", ""), reversed(lines)))[::-1]
    return "\n".join(prompts_in_comments(closing, is_above_a_definition=False))


def is_given_cell(cell: Json) -> bool:
    """Return whether a notebook's cell has the tag `given`, or that word in an HTML comment."""
    tags = cell["metadata"].get("tags")
    tagged = isinstance(tags, list) and "given" in tags
    return tagged or bool(re.search(r"<!--\s*given\s*-->", cell["source"], re.IGNORECASE))


@dataclass
class StarterDraft:
    """A `StarterDraft` builds a starter, and keeps account of what went into it.

    `asked_for` are the names that questions grade, and `in_cases` all those that cases use.
    `helpers` are the modules beside the solution. `given` starts as the names that the instructor
    gave, and grows by their answers to `ask`. `kept` and `left_out` name the parts that were
    given whole, and those that were not. `written` names the cells that ask for words.
    """

    asked_for: frozenset[str]
    in_cases: frozenset[str] = frozenset()
    helpers: frozenset[str] = frozenset()
    given: set[str] = field(default_factory=set)
    ask: Ask | None = None
    kept: list[TopStatement] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    _bound: set[str] = field(default_factory=set)

    def script(self, source: str) -> str:
        parts = parts_of(source)
        docstring = ast.get_docstring(ast.parse(source), clean=False) is not None
        opening = [parts.pop(0).source] if docstring else []
        code = self._code(parts, self._outlined(parts))
        return _joined([*opening, *code, _closing_prompt(source)]) + "\n"

    def notebook(self, solved: Notebook) -> str:
        code = {
            number: parts_of(cell["source"], number)
            for number, cell in enumerate(solved.cells, 1)
            if cell["cell_type"] == "code"
        }
        outlined = self._outlined([part for parts in code.values() for part in parts])
        cells = []
        pairs = zip(solved.cells, prompts_of(solved.cells), strict=True)
        for number, (cell, prompt) in enumerate(pairs, 1):
            name, source = f"cell {number}", cell["source"]
            if is_given_cell(cell) or name in self.given:
                self.kept += code.get(number, ())
                self._bound.update(*(part.binds for part in code.get(number, ())))
                # The mark tells `grader release` that this much of the solution is meant to go out.
                is_movable = number in code and not source.lstrip().startswith("%%")
                source = f"{GIVEN_CELL}\n{source}" if is_movable else source
            elif number in code:
                source = _joined([*self._code(code[number], outlined), _closing_prompt(source)])
                source = source or (_WRITE_HERE if code[number] else "")
            elif prompt != source.strip() and not self._is_given([name], source):
                source = prompt
                self.written += [name] if PLACEHOLDER in prompt else []
            cells.append({**cell, "source": source, "metadata": {}})
        return solved.with_cells(cells)

    def _outlined(self, parts: Sequence[TopStatement]) -> set[str]:
        """Return the names that keep a signature or a blank, with those that signatures use."""
        nodes = [part.node for part in parts if part.node and _MAIN not in part.names]
        definitions = {node.name: node for node in nodes if isinstance(node, Definition)}
        outlined = {*self.asked_for, *self.in_cases}
        for name, node in definitions.items():
            is_helper = any(name in names_in(other) for other in nodes if other is not node)
            if is_public(name) and not is_helper:
                outlined.add(name)
        waiting = list(outlined)
        for name in waiting:
            used = names_in(_outline(definitions[name])) if name in definitions else set()
            waiting += used - outlined - BUILTINS
            outlined |= used - BUILTINS
        return outlined

    def _code(self, parts: Sequence[TopStatement], outlined: set[str]) -> Iterator[str]:
        under_main, blanked = list[str](), set[str]()
        for part in parts:
            yield part.prompt
            if self._is_harmless(part):
                yield part.source
            elif self._is_given_whole(part):
                self.kept.append(part)
                if _MAIN in part.names:
                    under_main.append(part.source)
                else:
                    yield f"{GIVEN}\n{part.source}"
            elif isinstance(part.node, Definition) and part.binds & outlined:
                yield ast.unparse(_outline(part.node))
                blanked |= part.binds
            else:
                yield from (f"{name} = ..." for name in sorted(part.binds & outlined - blanked))
                blanked |= part.binds
            self._bound |= part.binds
        if under_main:
            yield f'{GIVEN}\nif __name__ == "__main__":\n' + indent("\n".join(under_main), "    ")

    def _is_harmless(self, part: TopStatement) -> bool:
        """Return whether a part only imports a package, or shows a student's own answer."""
        match part.node:
            case None:
                return bool(_SETS_UP_JUPYTER.match(part.source))
            case ast.Import() | ast.ImportFrom() if _MAIN not in part.names:
                return not imported_modules(part.node) & self.helpers
            case ast.Expr(ast.Name(name)):
                return name in self.asked_for
        return False

    def _is_given_whole(self, part: TopStatement) -> bool:
        if part.binds & self.asked_for:
            return False
        modules = sorted(imported_modules(part.node)) if isinstance(part.node, Import) else []
        # To give a name is to give its first value. What is done to it later may be the answer.
        names = [name for name in part.names if name not in self._bound]
        return part.is_marked or self._is_given([*modules, *names], part.source)

    def _is_given(self, names: Sequence[str], text: str) -> bool:
        """Return whether the instructor gives this part. They are asked about each name once."""
        if self.given.intersection(names):
            return True
        if names[0] not in self.left_out:
            if self.ask and self.ask(names[0], text):
                # The last name is the part's place, and they have not seen the rest of that cell.
                self.given.update(names[:-1][:1])
                return True
            self.left_out.append(names[0])
        return False


def imported_modules(node: Import) -> set[str]:
    """Return the top-level modules that an import statement loads."""
    dotted = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
    return {name.partition(".")[0] for name in dotted or (alias.name for alias in node.names)}


def _outline(definition: Definition) -> Definition:
    """Return a function or class with only its signatures and docstrings."""
    outline = deepcopy(definition)
    outline.decorator_list = [
        decorator
        for decorator in definition.decorator_list
        if _INTERFACE_DECORATOR.match(ast.unparse(decorator))
    ]
    outline.body = definition.body[: ast.get_docstring(definition) is not None]
    if isinstance(definition, ast.ClassDef):
        outline.body += [line for member in definition.body for line in _outline_member(member)]
        outline.body = outline.body or [ast.Pass()]
    else:
        outline.body += ast.parse("raise NotImplementedError").body
    return outline


def _outline_member(member: ast.stmt) -> list[ast.stmt]:
    if isinstance(member, Definition):
        return [] if re.match("_[^_]", member.name) else [_outline(member)]
    if isinstance(member, ast.AnnAssign):
        blank = member.value and ast.Constant(...)
        return [ast.AnnAssign(member.target, member.annotation, blank, member.simple)]
    names = sorted(name for name in set_by(member) if not name.startswith("_"))
    return ast.parse("\n".join(f"{name} = ..." for name in names)).body


def _joined(pieces: Sequence[str]) -> str:
    """Join pieces of code, with blank lines around each that is a block."""
    text, after_block = "", False
    for piece in filter(None, pieces):
        is_block = "\n" in piece.strip()
        gap = "\n\n\n" if is_block or after_block else "\n"
        text, after_block = text + gap + piece.rstrip("\n"), is_block
    return text.lstrip("\n")
