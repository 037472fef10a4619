"""This module tells a changed rubric from another assignment's.

Another assignment must not replace a folder's results.
"""

from pathlib import Path

from grader.common.errors import GraderError
from grader.common.text import listing
from grader.results.folder import ResultsFolder
from grader.rubric.model import Criterion, Question, Rubric


def require_same_assignment(folder: ResultsFolder, rubric: Rubric) -> None:
    """Refuse a rubric that differs from the folder's in two ways. Any one may be a correction."""
    earlier = folder.rubric
    subjects = {_subject(question) for question in earlier.questions.values()}
    has_other_code = subjects.isdisjoint(map(_subject, rubric.questions.values()))
    differences = {
        "another file": _is_another_file(earlier.path, rubric.path, folder.path),
        "another title": rubric.title != earlier.title and bool(earlier.title),
        "other names for its questions": earlier.questions.keys().isdisjoint(rubric.questions),
        "other code to write": has_other_code,
        # Criteria are often reworked, but seldom all at once and with the code that is asked for.
        "other criteria": has_other_code
        and not any(criterion in _criteria(earlier) for criterion in _criteria(rubric)),
    }
    found = [words for words, differs in differences.items() if differs]
    if len(found) >= 2:
        raise GraderError(
            f"{folder.path}: holds the results of {earlier.title or listing(earlier.questions)}, "
            f"and {rubric.path} looks like another assignment, with {listing(found)}. Give it a "
            "folder of its own with --out. If it is the same assignment, add --same-assignment."
        )


def _subject(question: Question) -> str:
    """Return what a question asks for: the code to write, or else its criteria."""
    return question.handed_in if question.has_code else " ".join(sorted(question.criteria))


def _criteria(rubric: Rubric) -> list[Criterion]:
    return [
        criterion
        for question in rubric.questions.values()
        for criterion in question.criteria.values()
    ]


def _is_another_file(earlier: Path, now: Path, results: Path) -> bool:
    """Return whether the rubric is another, and not the same one moved or copied with results."""
    if not earlier.exists() or earlier.resolve() == now.resolve():
        return False
    beside_earlier, beside_now = (
        results.resolve().is_relative_to(path.resolve().parent) for path in (earlier, now)
    )
    return earlier.name != now.name or beside_earlier or not beside_now
