"""Corrected copies as a later grading judged them.

Grading never writes the file of marks, so what it makes of a kept copy is saved with its own work.
"""

from dataclasses import astuple, replace

from grader.common.files import digest
from grader.common.record import QuestionRecord, Record
from grader.results.folder import ResultsFolder, adapter
from grader.results.insights import Insight, Insights
from grader.results.marks.model import CorrectedCopy

REGRADED_COPIES = "copies"


def is_graded_alike(copy: CorrectedCopy, original: QuestionRecord) -> bool:
    """Return whether a copy was judged by the same rubric, fixtures and grader as the original."""
    files = original.provenance.submission
    return replace(copy.assessment.provenance, submission=files) == original.provenance


def as_last_graded(
    folder: ResultsFolder, record: Record, question: str, copy: CorrectedCopy
) -> CorrectedCopy:
    """Return `copy`, with the assessment that was made of it when `record` was last graded."""
    original = record.assessments.get(question)
    if original is None or is_graded_alike(copy, original):
        return copy
    saved = Insights(folder, REGRADED_COPIES).of(record).get(question)
    if saved is None or saved.basis != _edits_digest(copy):
        return copy
    return replace(copy, assessment=adapter(QuestionRecord).validate_python(saved.evidence))


def save_regraded(
    folder: ResultsFolder, record: Record, question: str, copy: CorrectedCopy
) -> None:
    """Save the new assessment that `copy` has been given."""
    assessment = adapter(QuestionRecord).dump_python(copy.assessment, mode="json")
    provenance = record.assessments[question].provenance
    insight = Insight(provenance, _edits_digest(copy), evidence=assessment)
    Insights(folder, REGRADED_COPIES).save(record.student.id, {question: insight})


def _edits_digest(copy: CorrectedCopy) -> str:
    return digest(*map(astuple, copy.edits))
