"""Deriving the reports in a results folder from its records and people's marks."""

from collections.abc import Callable, Container, Iterable, Iterator

from grader.marks import MarksFile, MarkSheet, strays
from grader.model.results import RESULTS_FORMAT, Results, SubmissionResult
from grader.report import grades_csv, results_json
from grader.report.feedback_text import feedback_text
from grader.storage import replacing, write_file
from grader.store import ResultsFolder


def current_submissions(folder: ResultsFolder) -> Iterator[SubmissionResult]:
    """Every submission's marks as they stand now."""
    return map(MarkSheet.load(folder).score, folder.records())


def publish(folder: ResultsFolder, watch: Callable[[SubmissionResult], None] | None = None) -> None:
    """Bring every report up to date, showing each result to `watch` on the way."""
    while True:
        sheet = MarkSheet.load(folder)
        write_reports(folder, map(sheet.score, folder.records()), watch, sheet=sheet)
        # A mark given meanwhile must not be left under reports that were begun before it.
        if MarksFile.of(folder).version() == sheet.version:
            return
        watch = None


def write_reports(
    folder: ResultsFolder,
    submissions: Iterable[SubmissionResult],
    watch: Callable[[SubmissionResult], None] | None = None,
    *,
    sheet: MarkSheet | None = None,
    unchanged: Container[str] = (),
) -> None:
    """`unchanged` names the students whose feedback files are known to be current."""
    opening = results_json.opening(_class_alone(sheet or MarkSheet.load(folder)))
    with replacing(folder.results_json) as results, replacing(folder.grades_csv) as grades:
        results.write(opening)
        grades.write(grades_csv.header(folder.rubric, folder.info.questions))
        for number, result in enumerate(submissions):
            results.write(results_json.entry(result, first=number == 0))
            grades.write(grades_csv.row(result))
            if result.id not in unchanged:
                text = feedback_text(result, folder.rubric.title)
                write_file(folder.feedback_path(result.id), text)
            if watch:
                watch(result)
        results.write(results_json.CLOSING)
        # A full disk must show before either file takes an earlier one's place.
        results.flush()


def _class_alone(sheet: MarkSheet) -> Results:
    info, title = sheet.folder.info, sheet.folder.rubric.title
    notices = info.notices + strays.notices(sheet)
    return Results(RESULTS_FORMAT, title, info.questions, notices, info.unassigned, ())
