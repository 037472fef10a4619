"""This module stores what `grader fixes`, `audit` and `similar` found, beside the records."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

from grader.common.files import digest, file_stem, write_file
from grader.common.record import Flag, Provenance, QuestionRecord, Record, Verdict
from grader.common.results import Fix, SubmissionResult
from grader.results.folder import DamagedFile, ResultsFolder, read_stored, to_json
from grader.rubric.model import Question

INSIGHTS_FORMAT = 1
COMMANDS = ("fixes", "audit", "similar")


@dataclass(frozen=True)
class Insight:
    """An insight is what one command found about one answer, even if that is nothing.

    `provenance` is that of the answer's record at the time, `code` a hash of the code that had
    run, and `basis` a hash of whatever else the command went by. `fix` and `flags` join the
    results; `evidence` is for the review app.
    """

    provenance: Provenance
    basis: str = ""
    fix: Fix | None = None
    flags: tuple[Flag, ...] = ()
    evidence: dict[str, Any] = field(default_factory=dict)
    code: str = ""

    def is_about(self, answer: QuestionRecord) -> bool:
        """Return whether `answer` is still the student's same work, under whatever rubric."""
        same_files = self.provenance.submission == answer.provenance.submission
        return same_files or (bool(self.code) and self.code == code_digest(answer))


def has_full_marks(question: Question, answer: QuestionRecord) -> bool:
    """Return whether an answer passes every criterion that the grader marks, bonuses aside."""
    return all(
        finding.verdict is Verdict.PASSED
        for name, finding in answer.findings.items()
        if (criterion := question.criteria.get(name))
        and not (criterion.bonus or criterion.by_a_person)
    )


def code_digest(answer: QuestionRecord) -> str:
    return digest(*answer.sources) if answer.sources else ""


@dataclass(frozen=True)
class _InsightFile:
    questions: dict[str, Insight]
    format: int = INSIGHTS_FORMAT


@dataclass(frozen=True)
class Insights:
    """This stores one command's insights.

    Each student has a file, so that each insight is saved as it is found.
    """

    folder: ResultsFolder
    command: str

    def path(self, student_id: str) -> Path:
        return self.folder.work / self.command / f"{file_stem(student_id)}.json"

    def of(self, record: Record) -> dict[str, Insight]:
        """Return those that were made from this very grading, and need no making again."""
        now = {name: answer.provenance for name, answer in record.assessments.items()}
        saved = self.saved(record.student.id)
        return {name: found for name, found in saved.items() if found.provenance == now.get(name)}

    def standing(self, record: Record) -> dict[str, Insight]:
        """Return those that are still true of the student's work, and so are shown, by question."""
        insights = self._of_same_work(record)
        if self.command == "similar":
            return {name: self._with_true_pairs(record, found) for name, found in insights.items()}
        is_true = self._fix_is_true if self.command == "fixes" else self._audit_is_true
        return {
            name: found
            for name, found in insights.items()
            if is_true(found, name, record.assessments[name])
        }

    def _of_same_work(self, record: Record) -> dict[str, Insight]:
        return {
            name: insight
            for name, insight in self.saved(record.student.id).items()
            if name in record.assessments and insight.is_about(record.assessments[name])
        }

    def _fix_is_true(self, insight: Insight, question: str, answer: QuestionRecord) -> bool:
        """Return whether the files and the tests are still those that the fix was proved with."""
        then, now = insight.provenance, answer.provenance
        return then.submission == now.submission and then.has_same_tests(now)

    def _audit_is_true(self, insight: Insight, question: str, answer: QuestionRecord) -> bool:
        """Return whether the code still has full marks, as an audit's finding says that it has."""
        details = self.folder.rubric.questions.get(question)
        return details is not None and has_full_marks(details, answer)

    def _with_true_pairs(self, record: Record, insight: Insight) -> Insight:
        """Drop each match whose other student has since left, or handed in other code."""

        def is_true(match: Mapping[str, Any]) -> bool:
            if match["term"]:
                return True
            other = self.folder.record(match["other"])
            theirs = self._of_same_work(other).values() if other else ()
            matches = (match for found in theirs for match in found.evidence["matches"])
            return any((back["other"], back["term"]) == (record.student.id, "") for back in matches)

        kept = list(map(is_true, insight.evidence["matches"]))
        matches = list(compress(insight.evidence["matches"], kept))
        flags = tuple(compress(insight.flags, kept))
        return replace(insight, flags=flags, evidence={"matches": matches})

    def save(self, student_id: str, found: Mapping[str, Insight]) -> None:
        """Save insights by question. Those of the student's other questions stay."""
        questions = {**self.saved(student_id), **found}
        write_file(self.path(student_id), to_json(_InsightFile(dict(sorted(questions.items())))))

    def saved(self, student_id: str) -> dict[str, Insight]:
        """Return all that were ever saved for a student, whether or not they still hold."""
        path = self.path(student_id)
        try:
            return (
                read_stored(path, _InsightFile, INSIGHTS_FORMAT).questions if path.exists() else {}
            )
        except DamagedFile:
            # The command finds it again, and no mark depends on it.
            return {}


def with_insights(
    folder: ResultsFolder, record: Record, result: SubmissionResult
) -> SubmissionResult:
    """Return `result` with the fixes and flags that are true of the record it was scored from."""
    for command in (name for name in COMMANDS if os.path.isdir(f"{folder.work}/{name}")):
        for name, insight in Insights(folder, command).standing(record).items():
            if question := result.questions.get(name):
                flags = (replace(flag, question=name) for flag in insight.flags)
                if insight.fix and not question.correction:
                    fix = replace(insight.fix, shown=folder.rubric.show_fixes)
                    question = replace(question, fix=fix)
                questions = {**result.questions, name: question}
                result = replace(result, flags=(*result.flags, *flags), questions=questions)
    return result
