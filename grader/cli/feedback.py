"""`grader feedback`: a page for each student."""

from pathlib import Path

import click

from grader.cli.export import say_list
from grader.cli.options import PATH, only_option, results_option, say
from grader.common.files import write_file
from grader.common.text import count
from grader.report.export.feedback import FEEDBACK_SITES, prepare_feedback
from grader.report.export.returned import check_feedback_destination
from grader.results.folder import ResultsFolder

_NEXT_STEP = {
    "moodle": "In the assignment, choose “Upload multiple feedback files in a zip”.",
    "canvas": "In the assignment, choose “Re-Upload Submissions”. Canvas shows each page under the "
    "name of the student's own file, so tell them to rename it to end in .html.",
}


@click.command()
@click.argument(
    "site",
    type=click.Choice(FEEDBACK_SITES, case_sensitive=False),
    default="plain",
    metavar="[SITE]",
)
@click.option(
    "--out",
    type=PATH,
    metavar="PATH",
    help="[default: RESULTS/export/feedback/, or RESULTS/export/SITE-feedback.zip; with --reveal, "
    "the name ends in -revealed]",
)
@click.option("--reveal", is_flag=True, help="Show a failing hidden case, with its answer.")
@only_option
@click.option("--no-late-penalty", is_flag=True, help="Leave lateness to the site.")
@results_option
def command(
    site: str,
    out: Path | None,
    reveal: bool,
    only: tuple[str, ...],
    no_late_penalty: bool,
    results_path: Path,
) -> None:
    """Write a self-contained HTML page of feedback for each student.

    With moodle or canvas as SITE, the pages are zipped for that site's bulk upload.
    """
    folder = ResultsFolder.open(results_path)
    feedback = prepare_feedback(folder, site, reveal, only=only, late_penalty=not no_late_penalty)
    out = out or folder.path / "export" / (feedback.name + ("" if site == "plain" else ".zip"))
    check_feedback_destination(folder, out)
    if site == "plain" and out.suffix.lower() != ".zip":
        for name, page in feedback.pages.items():
            write_file(out / name, page)
    else:
        write_file(out, feedback.zipped())

    say_list("The upload cannot reach these, but `grader feedback` can", feedback.left_out)
    say_list("Handed in nothing, and have no page", feedback.absent)
    for notice in feedback.notices:
        say(f"Note: {notice}")
    say(f"Wrote {count(len(feedback.pages), 'page')} to {out}.")
    if site in _NEXT_STEP:
        say(_NEXT_STEP[site])
