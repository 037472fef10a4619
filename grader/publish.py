"""Deriving the reports in a results folder from its records and people's marks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from grader.model.results import RESULTS_FORMAT, Results, SubmissionResult
from grader.report import grades_csv, results_json
from grader.report.feedback_text import feedback_text
from grader.score import score_submission
from grader.storage import replacing, write_file
from grader.store import ResultsFolder


def current_submissions(folder: ResultsFolder) -> Iterator[SubmissionResult]:
    """Every submission's marks as they stand now."""
    for record in folder.records():
        yield score_submission(record, folder.rubric, folder.info.questions)


def current_results(folder: ResultsFolder) -> Results:
    return replace(_class_alone(folder), submissions=tuple(current_submissions(folder)))


def publish(folder: ResultsFolder, watch: Callable[[SubmissionResult], None] | None = None) -> None:
    """Bring every report up to date, showing each result to `watch` on the way."""
    write_reports(folder, current_submissions(folder), watch)


def write_reports(
    folder: ResultsFolder,
    submissions: Iterable[SubmissionResult],
    watch: Callable[[SubmissionResult], None] | None = None,
) -> None:
    with replacing(folder.results_json) as results, replacing(folder.grades_csv) as grades:
        results.write(results_json.opening(_class_alone(folder)))
        grades.write(grades_csv.header(folder.rubric, folder.info.questions))
        for number, result in enumerate(submissions):
            results.write(results_json.entry(result, first=number == 0))
            grades.write(grades_csv.row(result))
            write_file(folder.feedback_path(result.id), feedback_text(result, folder.rubric.title))
            if watch:
                watch(result)
        results.write(results_json.CLOSING)
        # A full disk must show before either file takes an earlier one's place.
        results.flush()


def _class_alone(folder: ResultsFolder) -> Results:
    info = folder.info
    return Results(
        RESULTS_FORMAT, folder.rubric.title, info.questions, info.notices, info.unassigned, ()
    )
