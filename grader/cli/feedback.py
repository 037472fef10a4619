"""`grader feedback`: a page for each student."""

from pathlib import Path

import click

from grader.cli.options import PATH, only_option, results_option
from grader.common.files import write_file
from grader.common.text import count, one_line
from grader.report.export import FEEDBACK_SITES, prepare_feedback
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
    help="[default: RESULTS/export/feedback/, or RESULTS/export/SITE-feedback.zip]",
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
    out = out or folder.path / "export" / (
        "feedback" if site == "plain" else f"{site}-feedback.zip"
    )
    check_feedback_destination(folder, out)
    feedback = prepare_feedback(folder, site, reveal, only=only, late_penalty=not no_late_penalty)
    if site == "plain" and out.suffix.lower() != ".zip":
        for name, page in feedback.pages.items():
            write_file(out / name, page)
    else:
        write_file(out, feedback.zipped())

    if feedback.left_out:
        click.echo("The upload cannot reach these; `grader feedback` writes their pages too:")
        click.echo("\n".join(f"  {one_line(who)}" for who in feedback.left_out))
    if feedback.pending:
        click.echo(f"Note: marks are still pending on {count(feedback.pending, 'page')}.")
    click.echo(one_line(f"Wrote {count(len(feedback.pages), 'page')} to {out}."))
    if site in _NEXT_STEP:
        click.echo(_NEXT_STEP[site])
