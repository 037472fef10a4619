"""Grading again the corrected copies that markers kept, so that all are held to the same tests."""

from dataclasses import replace

from grader.grading.pipeline import Grader
from grader.results.folder import ResultsFolder
from grader.results.marks import MarkSheet, copies
from grader.results.marks.regraded import is_graded_alike, save_regraded
from grader.results.marks.standing import copy_standing


def regrade_kept_copies(folder: ResultsFolder, grader: Grader) -> None:
    """Grade each copy that counts, and whose original `grader` has since judged differently."""
    sheet = MarkSheet.load(folder)
    for change in sheet.standing("correction"):
        student, question = change.key.student, change.key.question
        record = folder.record(student)
        if not (record and question in record.assessments and question in grader.assignment.tasks):
            continue
        original, copy = record.assessments[question], sheet.copy(record, question)
        files_digest = original.provenance.submission
        is_current = original.provenance == grader.assignment.provenance(question, files_digest)
        if not (copy and is_current and copy_standing(copy, original).counts):
            continue
        if not is_graded_alike(copy, original):
            files = copies.reapply(folder.handed_in(student), copy.edits)
            assessment = grader.assess(files, [question])[question]
            save_regraded(folder, record, question, replace(copy, assessment=assessment))
