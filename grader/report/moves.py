"""This module says whose marks moved in a regrade, and why."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from grader.common.results import QuestionResult, SubmissionResult
from grader.common.text import listing, marks_text
from grader.report.publish import earlier_entries

_CAUSES = {
    "submission": "handed in again",
    "fixtures": "the fixtures changed",
    "rubric": "the rubric changed",
    "python": "another Python",
    "grader": "another version of grader",
}


class EarlierMarks:
    """This keeps just enough of an earlier `results.json` to tell whose marks have moved."""

    def __init__(self, path: Path) -> None:
        self._students: dict[str, Any] = {}
        shared: dict[Any, Any] = {}
        try:
            for entry in earlier_entries(path):
                questions = {
                    name: _summarise(question, shared)
                    for name, question in entry["questions"].items()
                }
                self._students[entry["id"]] = entry["final_score"], entry["late_penalty"], questions
        except (KeyError, TypeError, AttributeError):
            self._students = {}

    def __contains__(self, student: object) -> bool:
        return student in self._students

    def move_of(self, result: SubmissionResult) -> str:
        """Return a line saying which of a student's marks moved and why, or nothing."""
        if result.id not in self._students:
            return ""
        final, penalty, questions = self._students[result.id]
        changes = [
            change
            for name, question in result.questions.items()
            for change in _changes(name, questions.get(name), question)
        ]
        changes += [
            f"{name} no longer counts" for name in questions if name not in result.questions
        ]
        if _as_decimal(penalty) != result.late_penalty:
            changes.append(f"the late penalty is now {marks_text(result.late_penalty)}")
        if _as_decimal(final) == result.final_score and not changes:
            return ""
        scores = f"{marks_text(_as_decimal(final))} → {marks_text(result.final_score)}"
        return f"{result.id}: {scores}. {'; '.join(changes)}"


def _as_decimal(number: float) -> Decimal:
    return Decimal(str(number))


def _summarise(question: dict[str, Any], shared: dict[Any, Any]) -> Any:
    criteria = tuple(
        (name, criterion["verdict"], criterion["score"])
        for name, criterion in question["criteria"].items()
    )
    made_from = question["provenance"] or {}
    return shared.setdefault(criteria, criteria), tuple(made_from.get(key) for key in _CAUSES)


def _changes(name: str, before: Any, now: QuestionResult) -> Iterator[str]:
    if before is None:
        yield f"{name} now counts"
        return
    criteria, made_from = before
    earlier = {key: (verdict, _as_decimal(score)) for key, verdict, score in criteria}
    moved = [f"{key} is gone" for key in earlier if key not in now.criteria]
    for key, criterion in now.criteria.items():
        verdict, score = earlier.get(key, (None, Decimal(0)))
        if verdict is None:
            moved.append(f"{key} is new")
        elif verdict != criterion.verdict.value:
            moved.append(f"{key} {verdict.replace('_', ' ')} → {criterion.verdict.words}")
        elif score != criterion.score:
            moved.append(f"{key} {marks_text(score)} → {marks_text(criterion.score)}")
    if moved:
        causes = [
            words
            for (key, words), was in zip(_CAUSES.items(), made_from, strict=True)
            if getattr(now.provenance, key, None) != was
        ]
        yield f"{name}: {', '.join(moved)} ({listing(causes) or _other_cause(earlier, now)})"


def _other_cause(earlier: dict[str, tuple[str, Decimal]], now: QuestionResult) -> str:
    same = all(
        earlier[key][0] == criterion.verdict
        for key, criterion in now.criteria.items()
        if key in earlier
    )
    return "the marks in the rubric changed" if same else "run again"
