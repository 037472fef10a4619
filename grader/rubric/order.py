"""Which questions are graded, and in what order their criteria are judged."""

from collections.abc import Sequence

from grader.errors import GraderError
from grader.rubric.model import Question, Rubric
from grader.rubric.values import suggestion


def select_questions(rubric: Rubric, only: Sequence[str]) -> list[str]:
    """The questions in `only`, in the rubric's order; all of them when it is empty."""
    for name in only:
        if name not in rubric.questions:
            raise GraderError(f"{rubric.path}: has no question `{name}`; {_advice(rubric, name)}")
    return [name for name in rubric.questions if not only or name in only]


def _advice(rubric: Rubric, unknown: str) -> str:
    for name, question in rubric.questions.items():
        if unknown in (question.function, *question.aliases):
            return f"did you mean `{name}`?"
    return suggestion(unknown, rubric.questions)


def in_dependency_order(question: Question) -> list[str]:
    """The criteria in the rubric's order, except that each comes after those that it needs."""
    ordered: list[str] = []

    def place(name: str) -> None:
        if name not in ordered:
            for needed in question.criteria:
                if needed in question.criteria[name].needs:
                    place(needed)
            ordered.append(name)

    for name in question.criteria:
        place(name)
    return ordered
