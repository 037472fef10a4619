"""This module regrades the corrected copies that markers kept, so that all face the same tests."""

from dataclasses import replace

from grader.grading.pipeline import Grader
from grader.grading.recorder import has_checker, still_stands
from grader.results.folder import ResultsFolder
from grader.results.marks import MarkSheet, copies
from grader.results.marks.regraded import as_last_graded, save_regraded
from grader.results.marks.standing import copy_standing


def regrade_kept_copies(folder: ResultsFolder, grader: Grader, fresh: bool) -> None:
    """Grade again each copy that counts, wherever a submission would be graded again."""
    assignment = grader.assignment
    for kept in MarkSheet.load(folder).standing("correction"):
        record, question = folder.record(kept.key.student), kept.key.question
        if not (record and question in record.assessments and question in assignment.tasks):
            continue
        original, copy = record.assessments[question], as_last_graded(folder, record, kept)
        now = assignment.provenance(question, original.provenance.submission)
        # A student who was left out of this grading keeps the earlier tests for their copy too.
        if original.provenance != now or not copy_standing(copy, original).counts:
            continue
        of_the_copy = replace(now, submission=copy.assessment.provenance.submission)
        is_due = fresh or has_checker(assignment.tasks[question].question)
        if is_due or not still_stands(copy.assessment, of_the_copy):
            files = copies.reapply(folder.handed_in(record.student.id), copy.edits)
            save_regraded(folder, record, kept, grader.assess(files, [question])[question])
