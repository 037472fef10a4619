"""This module explains why there is no definition to grade."""

import ast
import re
from dataclasses import dataclass

from grader.common.program import Position
from grader.common.record import Verdict
from grader.common.text import clip, listing
from grader.extract.cells import Cell, Document, Obstacle
from grader.extract.documents import Bundle, ReadFailure
from grader.extract.statements import Statement

FUNCTION, ANY_NAME = "function", "function, class or variable"
_DEFINED = re.compile(r"^[ \t]*def +(\w{1,80})", re.M)
_BOUND = re.compile(r"^(?:[ \t]*(?:def|class) +|(?=\w+ *=[^=]))(\w{1,80})", re.M)


@dataclass(frozen=True)
class Problem:
    """A `Problem` explains why nothing can be run.

    Its verdict is `missing`, `syntax_error`, `unreadable` or `pending`.
    """

    verdict: Verdict
    message: str
    position: Position | None = None


def place(position: Position) -> str:
    """Write a position with its file, such as "line 3 of work.py"."""
    return f"{position} of {position.file}"


def misplaced(bundle: Bundle, names: tuple[str, ...]) -> Problem | None:
    """Look for a definition that stands where it cannot run: in prose, a comment or a class."""
    either = "|".join(map(re.escape, names))
    pattern = re.compile(rf"^(.{{0,40}}?)\b(?:def|class) +({either}) *[(:]", re.M)
    for document in bundle.documents:
        for cell in document.cells:
            for found in pattern.finditer(cell.source):
                if where := _misplacement(cell, found[1]):
                    position = _position_at(document, cell, found.start())
                    message = f"{found[2]} is defined only at {place(position)}, {where}."
                    return Problem(Verdict.MISSING, message, position)
    for file, text in bundle.prose.items():
        if quoted := pattern.search(text):
            message = (
                f"{quoted[2]} is defined only in {file}, as Markdown or other text, which is not "
                "run. Put it in a notebook's code cell or in a .py file."
            )
            return Problem(Verdict.MISSING, message)
    return None


def in_a_text_cell(document: Document, name: str) -> str:
    """Say where a missing name is defined in a cell that is not run, or return ""."""
    name = re.escape(name)
    pattern = re.compile(
        rf"^[ \t`]*(?:(?:def|class) +{name}\b|{name} *=(?!=)|(?:from \S+ )?import .*\b{name}\b)",
        re.M,
    )
    for cell in document.cells:
        if cell.kind != "code" and (found := pattern.search(cell.source)):
            position = _position_at(document, cell, found.start())
            return f"`{name}` is defined at {position}, {_misplacement(cell, '')}."
    return ""


def _misplacement(cell: Cell, before: str) -> str | None:
    """Say where a definition stands and how to mend that, given the text `before` it."""
    if cell.kind != "code":
        kind = "Markdown" if cell.kind == "markdown" else "raw"
        return f"in a {kind} cell, which is not run. Make it a code cell"
    if "#" in before:
        return "in a comment. Take away the # signs"
    if cell.source.lstrip().startswith("%%") and not before:
        return "under a cell magic that does not run it as Python. Take away the %% line"
    if before:
        return "inside a class, a function or a string. Define it at the left margin"
    return None


def near_miss(
    documents: list[Document], function: str, handed_out: set[str], noun: str
) -> Problem | None:
    """Look for a name that seems to be a misspelling of the right one."""
    from difflib import SequenceMatcher

    best: tuple[float, str, Document, Cell, int] | None = None
    pattern = _DEFINED if noun == FUNCTION else _BOUND
    matcher = SequenceMatcher(b=_letters(function))
    for document in documents:
        for cell in document.cells:
            for found in pattern.finditer(cell.source if cell.kind == "code" else ""):
                name = found[1]
                if name == function or name in handed_out or name.lower().startswith("test"):
                    continue
                matcher.set_seq1(_letters(name))
                if matcher.quick_ratio() < 0.72:
                    continue
                likeness = matcher.ratio()
                if likeness >= 0.72 and (best is None or likeness > best[0]):
                    best = likeness, name, document, cell, found.start()
    if best is None:
        return None
    position = _position_at(*best[2:])
    message = (
        f"There is no {noun} called {function}, but there is {best[1]} at {place(position)}. "
        "The name must match exactly: rename it."
    )
    return Problem(Verdict.MISSING, message, position)


def defined_names(bundle: Bundle) -> set[str]:
    """Return the names that the files seem to define, going by their text alone."""
    return {name for document in bundle.documents for name in _BOUND.findall(document.code)}


def unreadable(bundle: Bundle) -> Problem | None:
    """Return a problem naming the files that might have held the answer, had they been readable."""
    failures = list(bundle.failures.values())
    if bundle.documents:
        failures = [failure for failure in failures if failure.obstacle is not Obstacle.EMPTY]
    elif not failures:
        failures = list(bundle.foreign.values())
    return cannot_read(failures) if failures else None


def cannot_read(failures: list[ReadFailure]) -> Problem:
    """Return the problem that these files make. A merge conflict leaves the marks to a person."""
    conflicts = [failure for failure in failures if failure.obstacle is Obstacle.MERGE_CONFLICT]
    shown = list(dict.fromkeys([*conflicts, *failures]))[:3]
    message = " ".join(failure.message for failure in shown)
    return Problem(Verdict.PENDING if conflicts else Verdict.UNREADABLE, message)


def not_found(bundle: Bundle, function: str, noun: str) -> Problem:
    """Explain that no file defines the name, and say which files were searched."""
    files = [clip(document.file, 80) for document in bundle.documents]
    if not files:
        return Problem(
            Verdict.MISSING, f"No notebook or Python file was handed in, so {function} is missing."
        )
    searched = listing(files if len(files) < 5 else [*files[:3], "the other files"], "or")
    return Problem(Verdict.MISSING, f"There is no {noun} called {function} in {searched}.")


def no_file(bundle: Bundle, file: str) -> Problem:
    """Explain that the file which the question asks for was not handed in."""
    files = [clip(document.file, 80) for document in bundle.documents]
    message = f"No notebook or Python file was handed in, so {file} is missing."
    if files:
        others = listing(files if len(files) < 5 else [*files[:3], "others"])
        message = f"There is no {file}, only {others}. Give your answer's file that name."
    return unreadable(bundle) or Problem(Verdict.MISSING, message)


def which_file(documents: list[Document], file: str) -> Problem:
    """Leave it to a person to say which of several programs is the one that was asked for."""
    names = listing((clip(document.file, 80) for document in documents[:4]), "or")
    message = (
        f"There is no {file}, and it might be {names}. Give your answer's file that name; until "
        "then the marks wait for a person."
    )
    return Problem(Verdict.PENDING, message)


def imported_only(node: ast.stmt | None, function: str, position: Position) -> Problem:
    """Explain that the answer is imported from a file that was not handed in."""
    module = getattr(node, "module", None) or "another file"
    message = (
        f"{function} is imported from {module} at {place(position)}, but no file that was handed "
        "in defines it. Hand that file in too."
    )
    return Problem(Verdict.MISSING, message, position)


def unsound(culprit: Statement, name: str, is_own: bool) -> Problem:
    """Explain why a statement that `name` needs cannot run.

    `is_own` says that it is the definition.
    """
    where = "in" if is_own else "in code needed by"
    if position := culprit.conflict:
        message = (
            f"There is an unresolved Git merge conflict {where} {name}, at {place(position)}. Keep "
            "one side, and remove the lines of <, = and > signs. The marks wait for a person."
        )
        return Problem(Verdict.PENDING, message, position)
    assert culprit.fault
    position = culprit.position(culprit.fault.line)
    if version := culprit.newer_python:
        message = (
            f"The code at {place(position)} seems to need Python {version}, which is newer than "
            "the grader's. The marks wait until grader is run on that version or a person looks."
        )
        return Problem(Verdict.PENDING, message, position)
    from grader.extract.mending.explanation import explain

    line, words, display = explain(culprit, culprit.fault)
    position = Position(position.file, position.cell, line)
    headline = f"Syntax error {where} {name}, at {place(position)}: {words}"
    message = "\n".join([headline if words.endswith("?") else f"{headline}.", *display])
    return Problem(Verdict.SYNTAX_ERROR, message, position)


def _letters(name: str) -> str:
    """Return a name in lower case and without underscores, to compare it with others."""
    return name.lower().replace("_", "")


def _position_at(document: Document, cell: Cell, offset: int) -> Position:
    return Position(
        document.file, cell.number, cell.first_line + cell.source.count("\n", 0, offset)
    )
