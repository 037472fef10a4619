"""This module stores what a later grading made of each corrected copy.

Grading never writes the file of marks, so what it makes of a kept copy is saved with its own work.
"""

from dataclasses import replace

from grader.common.files import digest
from grader.common.record import QuestionRecord, Record
from grader.results.folder import ResultsFolder, adapter
from grader.results.insights import Insight, Insights
from grader.results.marks.model import Change, CorrectedCopy

REGRADED_COPIES = "copies"


def as_last_graded(folder: ResultsFolder, record: Record, kept: Change) -> CorrectedCopy:
    """Return the copy that was `kept`, with any assessment that the latest grading made of it."""
    copy: CorrectedCopy = kept.value
    saved = Insights(folder, REGRADED_COPIES).of(record).get(kept.key.question)
    if saved is None or saved.basis != digest(kept.text):
        return copy
    return replace(copy, assessment=adapter(QuestionRecord).validate_python(saved.evidence))


def save_regraded(
    folder: ResultsFolder, record: Record, kept: Change, assessment: QuestionRecord
) -> None:
    """Save a new assessment of the copy that was `kept`."""
    question = kept.key.question
    evidence = adapter(QuestionRecord).dump_python(assessment, mode="json")
    insight = Insight(record.assessments[question].provenance, digest(kept.text), evidence=evidence)
    Insights(folder, REGRADED_COPIES).save(record.student.id, {question: insight})
