"""This module writes the reports in a results folder, from its records and people's marks."""

import json
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.common.files import replacing
from grader.common.record import Flag
from grader.common.results import RESULTS_FORMAT, Results, SubmissionResult
from grader.report.feedback_text import feedback_text
from grader.results import grades_table
from grader.results.folder import ResultsFolder, read_stored, to_json
from grader.results.marks import MarksFile, MarkSheet, strays
from grader.results.written import writing

_UNFINISHED = Flag("unfinished", "A grading of this submission was begun and not finished.")


def current_submissions(folder: ResultsFolder) -> Iterator[SubmissionResult]:
    """Return every submission's marks as they stand now."""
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
    sheet: MarkSheet,
    unchanged: Container[str] = (),
) -> None:
    """Write the reports. `unchanged` names the students whose feedback is already current."""
    folder.remember_marks()
    unfinished, copies = folder.unfinished(), []
    with writing(folder) as written:
        grades_table.keep_if_edited(folder, written)
        written.keep_if_changed(folder.results_json)
        with replacing(folder.results_json) as results, replacing(folder.grades_csv) as grades:
            results.write(_json_opening(folder, sheet))
            grades.write(grades_table.header_line(folder.rubric, folder.info.questions))
            for number, result in enumerate(submissions):
                if result.id in unfinished:
                    result = replace(result, flags=(*result.flags, _UNFINISHED))
                results.write((b",\n" if number else b"\n") + to_json(result))
                grades.write(grades_table.row_line(result))
                copies.append(folder.feedback_path(result.id))
                if result.id not in unchanged:
                    written.write(copies[-1], feedback_text(result, folder.rubric.title).encode())
                if watch:
                    watch(result)
            results.write(b"\n]}\n")
            # A full disk must show before either file takes an earlier one's place.
            results.flush()
        written.note(folder.results_json)
        written.note(folder.grades_csv)
        written.remove_others(copies, folder.feedback, ".txt")


def _json_opening(folder: ResultsFolder, sheet: MarkSheet) -> bytes:
    """Return the start of `results.json`, up to the submissions, which follow one to a line."""
    info, title = folder.info, folder.rubric.title
    notices = folder.alarms() + info.notices + strays.notices(sheet)
    results = Results(RESULTS_FORMAT, title, info.questions, notices, info.unassigned, ())
    return to_json(results).removesuffix(b"]}")


def read_results_json(path: Path) -> Results:
    return read_stored(path, Results, RESULTS_FORMAT)


def earlier_entries(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the submissions in an earlier `results.json`, or none if it is gone or was edited."""
    try:
        with path.open("rb") as lines:
            for line in lines:
                if line.startswith(b'{"id":'):
                    yield json.loads(line.rstrip(b",\r\n"))
    except (OSError, ValueError):
        return
