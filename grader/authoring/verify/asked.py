"""This module tells the code that students are asked to write from the rest of the reference."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress

from grader.authoring.given import Given, is_marked_given
from grader.authoring.scaffold.outline import names_in
from grader.authoring.verify.check import Subject
from grader.common.scopes import bound_names
from grader.extract import read_documents
from grader.extract.bindings import start_line
from grader.extract.cells import Cell
from grader.mutation.edits import is_remark
from grader.mutation.mutants import used_by


def asked_for(subject: Subject, tree: ast.Module) -> list[ast.stmt]:
    """Return the statements of the reference, and the methods, that this question's students write.

    That leaves out what they are given, other questions' code, and the generators of cases.
    """
    program, lines = subject.reference.program, subject.reference.solution.source.split("\n")
    handed_out = {ast.dump(statement) for statement in _handed_out(subject)}
    not_theirs = Given.of(subject.rubric).names | _generators_only(subject, tree)

    def is_asked_for(statement: ast.stmt) -> bool:
        is_main_block = isinstance(statement, ast.If) and "__name__" in names_in(statement.test)
        return not (
            ast.dump(statement) in handed_out
            or is_marked_given(lines, start_line(statement))
            or bound_names(statement) & not_theirs
            or (is_main_block and not program.script)
        )

    graded = filter(is_asked_for, used_by(_graded_names(subject), tree))
    return list(filter(is_asked_for, _with_classes_opened(graded)))


def _graded_names(subject: Subject) -> set[str]:
    """Name what the question grades, or nothing if that is the whole file."""
    if subject.task.kind.shares_its_file and not subject.task.groups:
        return {name for test in subject.task.tests.values() for name in test.uses}
    return set(subject.question.graded_names)


def _generators_only(subject: Subject, tree: ast.Module) -> frozenset[str]:
    """Name the functions that make the cases, and those that nothing else uses."""
    question = subject.question
    sources = [source for group in question.groups.values() for source in group.cases or ()]
    wanted = {source.generator for source in (*sources, question.size) if source}
    making = used_by(set(filter(None, wanted)), tree) if any(wanted) else []
    others = {name for other in tree.body if other not in making for name in names_in(other)}
    in_steps = {
        name
        for group in subject.task.groups.values()
        for answered in group.cases
        for step in answered.case.steps
        if isinstance(step, str)
        for name in names_in(ast.parse(step))
    }
    needed = others | in_steps | _graded_names(subject)
    return bound_names(*making) - bound_names(*(used_by(needed, tree) if needed else ()))


def _handed_out(subject: Subject) -> Iterator[ast.stmt]:
    """Yield the statements of the starter, and of the reference's locked cells."""
    starter, own = subject.task.starter, read_documents(subject.reference.solution.files())
    cells: list[Cell] = [cell for file in own.documents for cell in file.cells if cell.is_locked]
    cells += [cell for file in (starter.documents if starter else ()) for cell in file.cells]
    for cell in (cell for cell in cells if cell.kind == "code"):
        python = (line for line in cell.source.split("\n") if not line.startswith(("%", "!")))
        with suppress(SyntaxError, ValueError):
            yield from _with_classes_opened(ast.parse("\n".join(python)).body)


def _with_classes_opened(statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Put each class's members in its place, since students may be given only some of them."""
    for statement in statements:
        members = statement.body if isinstance(statement, ast.ClassDef) else [statement]
        yield from (member for member in members if not is_remark(member))
