"""`grader feedback` writes a page for each student."""

from pathlib import Path

import click

from grader.cli.export import say_list
from grader.cli.options import PATH, only_option, results_option, say
from grader.common.text import count
from grader.report.export.destination import require_free
from grader.report.export.feedback import FEEDBACK_SITES, prepare_feedback
from grader.results.folder import ResultsFolder
from grader.results.written import writing

_NEXT_STEP = {
    "plain": "These are the pages to send: give each student the one that has their id.",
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
    """Write the feedback to send: one self-contained web page for each student.

    The text files in RESULTS/feedback/ are working copies for you, which change with every mark.

    With moodle or canvas as SITE, the pages are zipped for that site's bulk upload.
    """
    folder = ResultsFolder.open(results_path)
    feedback = prepare_feedback(folder, site, reveal, only=only, late_penalty=not no_late_penalty)
    out = out or folder.path / "export" / (feedback.name + ("" if site == "plain" else ".zip"))
    zipped = site != "plain" or out.suffix.lower() == ".zip"
    pages = {out / name: page for name, page in feedback.pages.items()}
    files = {out: feedback.zipped()} if zipped else pages
    require_free(folder, files)
    with writing(folder) as written:
        for path, content in files.items():
            written.write(path, content)
        if not zipped:
            written.remove_others(pages, out, ".html")

    say_list("The upload cannot reach these, but `grader feedback` can", feedback.left_out)
    say_list("Handed in nothing, and have no page", feedback.absent)
    for notice in feedback.notices:
        say(f"Note: {notice}")
    say(f"Wrote {count(len(feedback.pages), 'page')} to {out}.")
    say(_NEXT_STEP[site])
