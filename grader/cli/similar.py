"""`grader similar` finds pairs of submissions that share unusual code."""

from pathlib import Path

import click

from grader.cli.options import PATH, results_option, say
from grader.common.errors import GraderError
from grader.common.text import count

_PAIRS_LISTED = 10


@click.command("similar")
@results_option
@click.option(
    "--earlier",
    type=PATH,
    multiple=True,
    metavar="DIR",
    help="An earlier term's results, to compare with too. May be repeated.",
)
def command(results_path: Path, earlier: tuple[Path, ...]) -> None:
    """Find pairs of submissions that share unusual code.

    No code is run, no mark changes, and students see none of it. If it is interrupted, the same
    command goes on from where it stopped.
    """
    from grader.insight.similar import find_similar, handouts
    from grader.report.publish import publish
    from grader.report.terminal import progress_bar
    from grader.results.folder import ResultsFolder
    from grader.results.insights import Insights

    folder = ResultsFolder.open(results_path)
    terms = [ResultsFolder.open(path) for path in dict.fromkeys(map(Path.resolve, earlier))]
    if any(term.path == results_path.resolve() for term in terms):
        raise GraderError(f"{results_path}: is this term's folder. Give --earlier another.")
    for path in (
        handout for term in (folder, *terms) for handout in handouts(term) if not handout.exists()
    ):
        say(f"{path} is gone, so code that came from it may be taken for students' own.")
    try:
        with progress_bar("Reading") as progress:
            pairs = find_similar(Insights(folder, "similar"), terms, progress)
    finally:
        publish(folder)
    say(f"Found {count(len(pairs), 'pair')} with unusual code in common.")
    for pair in pairs[:_PAIRS_LISTED]:
        say(f"  `{pair['student']}` and {pair['name']}: weight {pair['weight']:,.0f}")
    if pairs:
        say('Likeness is for a person to judge. `grader review` shows each pair under "Similar".')
