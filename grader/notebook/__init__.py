"""This package provides `check(answer)`, for a notebook or a script that is running.

The answer is not copied out of the kernel, since what it remembers would go with it. The code
that has run is graded like a file.
"""

import inspect
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.common.errors import GraderError
from grader.common.record import QuestionRecord, Student, Verdict
from grader.common.text import listing
from grader.extract.documents import HISTORY
from grader.grading import Grader
from grader.grading.single import score_one
from grader.kinds import Handout, kind_of
from grader.notebook.display import show, show_error
from grader.notebook.history import Namespace, files_so_far, ipython_shell
from grader.report.check import Check
from grader.rubric import load_rubric
from grader.rubric.files import nearby_rubrics, origin_notices
from grader.rubric.model import Question, Rubric

_IN_A_KERNEL = (
    "Your cells were run again from the start, as grading does. Cell 3 is the one marked [3]."
)


def check(function: object = None) -> None:
    """Test an answer, as it is now, on the assignment's public cases, and show the result.

    Give a function or a class itself, as in `check(Stack)`; the name of a variable or a question,
    as in `check("q2")`; or nothing, for every question.
    """
    try:
        show(_outcome(function, sys._getframe(1).f_globals))
    except GraderError as error:
        show_error(str(error))
    except KeyboardInterrupt:
        # It still stops "Run all", but without a page of our frames.
        raise KeyboardInterrupt from None


def _outcome(answer: object, caller: Namespace) -> Check:
    """Grade the questions that ask for `answer`, on the code that has run so far."""
    rubric, keys, namespace = _identify(answer, caller)
    questions = {key: rubric.questions[key] for key in keys}
    functions = [name for asked in questions.values() if asked.function for name in _names(asked)]
    live = [name for name in functions if name in namespace]
    files = files_so_far(namespace, live[0] if len(keys) == 1 and live else "")
    if not files:
        raise GraderError(
            "The source of your answer cannot be found. Write it in a cell or in a file, and check "
            "again; or save it, and run `grader check FILE`."
        )
    for question in questions.values():
        named = Path(kind_of(question, Handout(rubric)).file_name)
        if named.is_file():
            files.setdefault(named.as_posix(), named.read_bytes())
    file = next(iter(files))
    with Grader(rubric, keys) as grader:
        question_records = {
            key: _of_code_alone(questions[key], question_record)
            for key, question_record in grader.assess(files).items()
        }
        found = score_one(grader, Student(file), question_records, named=answer is not None)
    notices = (*found.notices, *[_IN_A_KERNEL] * (file == HISTORY), *origin_notices(rubric.path))
    return Check(file, rubric, replace(found, notices=notices))


def _identify(answer: object, caller: Namespace) -> tuple[Rubric, list[str], Namespace]:
    """Return the first rubric that asks for this answer, those questions, and its namespace."""
    home = getattr(inspect.unwrap(answer), "__globals__", caller) if callable(answer) else caller
    label = answer if isinstance(answer, str) else getattr(answer, "__name__", None)
    asked: list[str] = []
    for rubric in map(load_rubric, nearby_rubrics()):
        questions = {
            key: question for key, question in rubric.questions.items() if question.has_code
        }
        # A decorator may have given a function another `__name__`.
        for namespace in (caller, home):
            keys = [
                key
                for key, question in questions.items()
                if answer is None
                or any(namespace.get(name) is answer for name in _names(question))
                or (
                    namespace is home
                    and label in (key, *_names(question), question.program, question.module)
                )
            ]
            if keys:
                return rubric, keys, namespace
        asked += [name for question in questions.values() for name in question.graded_names]
        asked += [key for key, question in questions.items() if not question.graded_names]
    names = listing((f"`{name}`" for name in dict.fromkeys(asked)), "or")
    if not isinstance(label, str):
        raise GraderError(
            "Give a function or a class itself, with no call: check(f), not check(f(5)). For "
            f"anything else, give its name in quotes. This assignment has {names}."
        )
    raise GraderError(
        f"The assignment does not ask for `{label}`. Grading finds an answer by its name, so "
        f"call it {names}."
    )


def _names(question: Question) -> tuple[str, ...]:
    return (*question.graded_names, *question.aliases)


def _of_code_alone(question: Question, question_record: QuestionRecord) -> QuestionRecord:
    """Take out of a record what needs the saved file: written answers, and notes on its reading."""
    findings = dict(question_record.findings)
    for name, criterion in question.criteria.items():
        if criterion.written:
            findings[name] = replace(findings[name].reworded(""), verdict=Verdict.PENDING)
    return replace(question_record, findings=findings, notes=())


def _check_by_name(result: Any) -> None:
    """Answer `check(f)` where the cell that defines `f` failed, so that we were never called."""
    error, cell = result.error_in_exec, result.info.raw_cell if result.info else ""
    name = getattr(error, "name", None) if isinstance(error, NameError) else None
    if name and re.search(rf"\bcheck\(\s*{re.escape(name)}\s*\)", cell):
        try:
            show(_outcome(name, ipython_shell().user_global_ns))
        except GraderError as refusal:
            show_error(str(refusal))


if shell := ipython_shell():
    shell.events.register("post_run_cell", _check_by_name)
