"""`grader export` writes the grades for a course site's gradebook."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from grader.cli.options import PATH, only_option, results_option, say
from grader.common.errors import GraderError
from grader.common.text import count, marks_text
from grader.intake.tables import TableFile
from grader.report.export.destination import require_free
from grader.report.export.filling import GradeChange
from grader.report.export.grades import SITES, Export, ExportOptions, prepare_export, write_export
from grader.report.export.pairing import IGNORE
from grader.results.folder import ResultsFolder


@click.command()
@click.argument("site", type=click.Choice(SITES, case_sensitive=False), metavar="SITE")
@click.option("--gradebook", type=PATH, metavar="FILE", help="The site's own file, to fill in.")
@click.option("--column", metavar="NAME", help="The column for the grades, by title or heading.")
@click.option("--out", type=PATH, metavar="FILE", help="[default: RESULTS/export/SITE-grades.csv]")
@only_option
@click.option("--scale", is_flag=True, help="Convert the marks to the column's maximum.")
@click.option("--allow-pending", is_flag=True, help="Export now, counting pending marks as 0.")
@click.option(
    "--allow-untimed", is_flag=True, help="Export work whose lateness is unknown, with no penalty."
)
@click.option(
    "--without-unattempted", is_flag=True, help="Leave out the questions that nobody attempted."
)
@click.option("--zero-missing", is_flag=True, help="Give 0 to those who handed in nothing.")
@click.option(
    "--assign",
    multiple=True,
    metavar="SUBMISSION=STUDENT",
    help="Say whose work a submission is. The results and feedback follow.",
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="SUBMISSION",
    help="Send no grade or feedback for this work. --assign SUBMISSION=SUBMISSION undoes it.",
)
@click.option("--no-late-penalty", is_flag=True, help="Leave late penalties to the site.")
@click.option(
    "--allow-lower/--keep-higher",
    "lower",
    default=None,
    help="Where a grade would fall, lower it or keep the earlier one.  [default: ask]",
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@results_option
def command(
    site: str,
    gradebook: Path | None,
    out: Path | None,
    assign: tuple[str, ...],
    ignore: tuple[str, ...],
    no_late_penalty: bool,
    lower: bool | None,
    dry_run: bool,
    results_path: Path,
    **flags: Any,
) -> None:
    """Write the grades for upload to SITE.

    SITE is canvas, moodle, blackboard, brightspace or csv. With --gradebook, one column of your
    own file is filled in, which is the safest way to match students.
    """
    folder = ResultsFolder.open(results_path)
    options = ExportOptions(
        **flags,
        late_penalty=not no_late_penalty,
        keep_higher=lower is False,
        assign=dict(map(_assignment, assign)) | dict.fromkeys(ignore, IGNORE),
    )
    file = TableFile.read(gradebook, "--gradebook") if gradebook else None
    export = prepare_export(folder, site, file, options, store_owners=not dry_run)
    out = out or folder.path / "export" / export.filename
    if gradebook and out.resolve() == gradebook.resolve():
        raise GraderError(
            f"{out}: is the gradebook itself, which has the grades as they were. Choose another "
            "--out."
        )
    fill = "" if gradebook else ", or give it as --gradebook to have a copy filled in"
    require_free(folder, {out: export.content}, fill)
    _describe(export)
    summary = (
        f"{count(len(export.grades), 'grade')} out of {marks_text(export.maximum)} "
        f"in “{export.column}”"
    )
    if dry_run:
        say_list(
            "Grades", (f"{grade.student}: {marks_text(grade.after)}" for grade in export.filled)
        )
        say(f"Would write {summary} to {out}.")
        return
    if not export.grades and any(doubt.choice is None for doubt in export.doubts):
        raise GraderError(
            "No submission could be matched to a row, so nothing was written. Check that this is "
            "the class's gradebook, or grade with a --roster that has both kinds of identifier."
        )
    if export.lowered and not lower:
        _ask_before_lowering(export)
    write_export(folder, export, out)
    say(f"Wrote {summary} to {out}.")


def _assignment(text: str) -> tuple[str, str]:
    submission, _, student = text.rpartition("=")
    if not (submission and student):
        raise GraderError(f"--assign {text}: write SUBMISSION=STUDENT, such as hw1_final=jdoe.")
    return submission, student


def _describe(export: Export) -> None:
    undecided = [doubt for doubt in export.doubts if doubt.choice is None]
    say_list("Submissions with no row, or in doubt", map(str, undecided))
    say_list("Settled", (str(doubt) for doubt in export.doubts if doubt.choice is not None))
    say_list("Rows with no submission, which --zero-missing gives 0", export.unmatched_rows)
    say_list("Left as they were", export.kept)
    say_list("Changes", map(_change_text, export.changes))
    for notice in export.notices:
        say(f"Note: {notice}")


def say_list(heading: str, lines: Iterable[str]) -> None:
    if shown := list(lines):
        say(f"{heading} ({len(shown)}):")
        for line in shown:
            say(f"  {line}")


def _change_text(change: GradeChange) -> str:
    if change.before is None:
        return f"{change.student}: {marks_text(change.after)} (new)"
    lower = " (lower)" if change.after < change.before else ""
    return f"{change.student}: {marks_text(change.before)} -> {marks_text(change.after)}{lower}"


def _ask_before_lowering(export: Export) -> None:
    grades = count(len(export.lowered), "grade")
    try:
        if click.confirm(f"Lower {grades}?"):
            return
    except click.Abort:
        say()
    raise GraderError(
        f"This would lower {grades}, so nothing was written. Use --allow-lower, or --keep-higher "
        "to export the rest."
    )
