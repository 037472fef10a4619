"""This package has a module for each kind of question, so grading need not ask for the kind.

`base.Kind` says what each of them does, and docs/architecture.md says how to add one.
"""

from collections.abc import Iterator
from pkgutil import resolve_name

from grader.kinds.base import Handout, Kind
from grader.rubric.model import Question

__all__ = ["Handout", "Kind", "kind_of"]

# The first that takes a question is its kind. Each is imported only once it is reached, so that
# checking a function does not wait for the code of notebooks and tests.
_KINDS = (
    "function:FunctionKind",
    "names:NamesKind",
    "program:ProgramKind",
    "notebook:NotebookKind",
    "module:ModuleKind",
    "drawn:DrawnKind",
    "student_tests:StudentTestsKind",
    "prose:ProseKind",
)


def kind_of(question: Question, handout: Handout) -> Kind:
    """Return the object that knows how to find and run the answers to a question."""
    kinds: Iterator[type[Kind]] = (resolve_name(f"{__name__}.{name}") for name in _KINDS)
    return next(kind for kind in kinds if kind.takes(question))(question, handout)
