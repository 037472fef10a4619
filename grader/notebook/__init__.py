"""`check(function)`, for a notebook or a script that is running.

The function is not copied out of the kernel, since its memos would go with it. The statements
that made it are picked from what has run, and graded like a file.
"""

import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from grader.common.errors import GraderError
from grader.common.record import QuestionRecord, Student, Verdict
from grader.common.text import listing
from grader.grading import Grader
from grader.grading.single import checked
from grader.notebook.display import show, show_error
from grader.notebook.live import live_steps
from grader.notebook.session import Session
from grader.report.check import Check
from grader.rubric import load_rubric
from grader.rubric.files import nearby_rubrics, origin_notices
from grader.rubric.model import Question, Rubric

Namespace = dict[str, Any]

_IN_A_KERNEL = (
    "This ran in a fresh process, as grading does, so memos started empty. Cells are numbered as "
    "they ran: cell 3 is the one marked [3]."
)


def check(function: Callable[..., object]) -> None:
    """Test `function`, as it is now, on the assignment's public cases, and show the result."""
    try:
        show(_outcome(function, sys._getframe(1).f_globals))
    except GraderError as error:
        show_error(str(error))
    except KeyboardInterrupt:
        # It still stops "Run all", but without a page of our frames.
        raise KeyboardInterrupt from None


def _outcome(function: object, caller: Namespace) -> Check:
    if not callable(function):
        raise GraderError(
            "Give the function itself, with no call or quotes: check(f), not check(f(5))."
        )
    rubric, name, namespace = _identify(function, caller)
    session = Session(namespace, name, function)
    files = session.files(live_steps(session, name))
    questions = [key for key, one in rubric.questions.items() if name in _names(one)]
    with Grader(rubric, questions) as grader:
        assessments = {
            key: _of_code_alone(rubric.questions[key], assessment)
            for key, assessment in grader.assess(files).items()
        }
        found = checked(grader, Student(name), assessments, named=True)
    notices = (*found.notices, *[_IN_A_KERNEL] * session.is_kernel, *origin_notices(rubric.path))
    return Check(session.file, rubric, replace(found, notices=notices))


def _identify(function: Callable[..., object], caller: Namespace) -> tuple[Rubric, str, Namespace]:
    """The first rubric that asks for this function, the name it asks by, and where it was made."""
    home = getattr(inspect.unwrap(function), "__globals__", caller)
    own_name = getattr(function, "__name__", "this")
    asked: list[str] = []
    for rubric in map(load_rubric, nearby_rubrics()):
        wanted = [name for question in rubric.questions.values() for name in _names(question)]
        # A decorator may have given it another `__name__`.
        for namespace in (home, caller):
            for name in wanted:
                if namespace.get(name) is function:
                    return rubric, name, namespace
        if own_name in wanted:
            return rubric, own_name, home
        asked += [f"`{question.function}`" for question in rubric.questions.values()]
    raise GraderError(
        f"The assignment does not ask for `{own_name}`. Grading finds a function by its name, so "
        f"call it {listing(dict.fromkeys(asked), 'or')}."
    )


def _names(question: Question) -> tuple[str, ...]:
    return (question.function, *question.aliases)


def _of_code_alone(question: Question, assessment: QuestionRecord) -> QuestionRecord:
    """A kernel knows nothing of Markdown cells, and the notes tell how a file was read."""
    findings = dict(assessment.findings)
    for name, criterion in question.criteria.items():
        if criterion.written:
            findings[name] = replace(findings[name], verdict=Verdict.PENDING, message="")
    return replace(assessment, findings=findings, notes=())
