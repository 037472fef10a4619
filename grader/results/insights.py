"""What `grader fixes`, `audit` and `similar` found, kept beside the records that it is about."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.common.files import file_stem, write_file
from grader.common.record import Flag, Provenance, Record
from grader.common.results import Fix, SubmissionResult
from grader.results.folder import DamagedFile, ResultsFolder, read_stored, to_json

INSIGHTS_FORMAT = 1
COMMANDS = ("fixes", "audit", "similar")


@dataclass(frozen=True)
class Insight:
    """What one command found about one answer, even if that is nothing.

    It holds while the answer's record has this `provenance`. `basis` is a hash of whatever else
    the command went by. `fix` and `flags` join the results; `evidence` is for the review app.
    """

    provenance: Provenance
    basis: str = ""
    fix: Fix | None = None
    flags: tuple[Flag, ...] = ()
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _InsightFile:
    questions: dict[str, Insight]
    format: int = INSIGHTS_FORMAT


@dataclass(frozen=True)
class Insights:
    """One command's insights: a file for each student, so that each is saved as it is found."""

    folder: ResultsFolder
    command: str

    def path(self, student_id: str) -> Path:
        return self.folder.work / self.command / f"{file_stem(student_id)}.json"

    def of(self, record: Record) -> dict[str, Insight]:
        """Those that still hold, by question."""
        now = {name: one.provenance for name, one in record.assessments.items()}
        saved = self._saved(record.student.id)
        return {name: one for name, one in saved.items() if one.provenance == now.get(name)}

    def save(self, student_id: str, found: Mapping[str, Insight]) -> None:
        """Those of the student's other questions stay."""
        questions = {**self._saved(student_id), **found}
        write_file(self.path(student_id), to_json(_InsightFile(dict(sorted(questions.items())))))

    def _saved(self, student_id: str) -> dict[str, Insight]:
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
    """`result`, with the fixes and flags that hold for the record that it was scored from."""
    for command in (one for one in COMMANDS if os.path.isdir(f"{folder.work}/{one}")):
        for name, insight in Insights(folder, command).of(record).items():
            if question := result.questions.get(name):
                flags = (replace(flag, question=name) for flag in insight.flags)
                if insight.fix and not question.correction:
                    fix = replace(insight.fix, shown=folder.rubric.show_fixes)
                    question = replace(question, fix=fix)
                questions = {**result.questions, name: question}
                result = replace(result, flags=(*result.flags, *flags), questions=questions)
    return result
