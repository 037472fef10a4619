"""This module handles questions that ask for several functions, classes or variables, by name."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from grader.channels import Answered
from grader.common.program import Program
from grader.extract import Bundle, Extraction
from grader.extract.extraction import extract_names
from grader.extract.statements import Statement
from grader.judging.group import GroupExpectation
from grader.kinds.base import Kind
from grader.rubric.model import Question
from grader.sandbox.child.standins import Yielded

_MOST_EARLIER_VALUES = 3


class NamesKind(Kind):
    @staticmethod
    def takes(question: Question) -> bool:
        return bool(question.names)

    def find(self, bundle: Bundle) -> Extraction:
        # A name whose value is all that a case asks for is a variable, however it is defined.
        sources = (
            source for group in self.question.groups.values() for source in group.cases or ()
        )
        variables = {case.strip() for source in sources for case in source.steps or ()}
        starter, reserved = self.handout.starter, self.handout.rubric.file_stems
        return extract_names(bundle, self.question.names, variables, starter, reserved)

    def names_used(self, cases: Sequence[Answered]) -> frozenset[str]:
        named = {node.id for node in _nodes(cases) if isinstance(node, ast.Name)}
        return frozenset(self.question.names) & named

    def can_share_a_run(self, group: GroupExpectation) -> bool:
        """Return whether the group leaves everything as it was for other questions' groups.

        Calling a student's function, using up an iterator or using a file changes things.
        """
        cases = [answered.case for answered in group.cases]
        called = (node.func for node in _nodes(group.cases) if isinstance(node, ast.Call))
        return not (
            any(answered.odds for answered in group.cases)
            or any(case.files or case.writes or case.stdin for case in cases)
            or any(getattr(function, "id", "") in group.uses for function in called)
            or any(isinstance(answer.value, Yielded) for answer in group.rules.answers)
        )

    def earlier_programs(
        self, found: Extraction, program: Program, names: frozenset[str]
    ) -> list[Program]:
        """Cut the file at the end of each section whose variable a later one changes."""
        programs = []
        for name in sorted(names):
            variable = found.names.get(name)
            if not (variable and variable.is_variable and variable.plan):
                continue
            listing = variable.plan.listing
            changing = [other.section for other in listing.mentions(name) if _changes(other, name)]
            for section in sorted({binding.section for binding in listing.bindings(name)}):
                if any(later > section for later in changing):
                    below = {
                        other.origin for other in listing.statements if other.section > section
                    }
                    pieces = tuple(piece for piece in program.pieces if piece.origin not in below)
                    programs.append(replace(program, pieces=pieces))
        return programs[:_MOST_EARLIER_VALUES]


def _nodes(cases: Iterable[Answered]) -> Iterator[ast.AST]:
    steps = {step for answered in cases for step in answered.case.steps if isinstance(step, str)}
    return (node for step in steps for node in ast.walk(ast.parse(step)))


def _changes(statement: Statement, name: str) -> bool:
    """Return whether a statement sets `name`, stores into it, or calls its method for effect."""
    if name in statement.binds or name in statement.uses.stores:
        return True
    nodes = ast.walk(statement.node) if statement.node else ()
    calls = (node.value for node in nodes if isinstance(node, ast.Expr))
    methods = (call.func for call in calls if isinstance(call, ast.Call))
    return any(getattr(getattr(method, "value", None), "id", "") == name for method in methods)
