"""The kinds of question, one module each. Grading never asks which kind a question has.

`base.Kind` says what each of them does, and docs/architecture.md says how to add one.
"""

from grader.kinds.base import Handout, Kind
from grader.kinds.drawn import DrawnKind
from grader.kinds.function import FunctionKind
from grader.kinds.module import ModuleKind
from grader.kinds.names import NamesKind
from grader.kinds.notebook import NotebookKind
from grader.kinds.program import ProgramKind
from grader.kinds.prose import ProseKind
from grader.kinds.student_tests import StudentTestsKind
from grader.rubric.model import Question

__all__ = ["Handout", "Kind", "kind_of"]

# The first that takes a question is its kind.
_KINDS: tuple[type[Kind], ...] = (
    FunctionKind,
    NamesKind,
    ProgramKind,
    NotebookKind,
    ModuleKind,
    DrawnKind,
    StudentTestsKind,
    ProseKind,
)


def kind_of(question: Question, handout: Handout) -> Kind:
    return next(kind for kind in _KINDS if kind.takes(question))(question, handout)
