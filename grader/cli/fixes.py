"""`grader fixes`."""

from collections import Counter
from pathlib import Path

import click

from grader.cli.options import jobs_option, only_option, results_option, say, unconfined_option
from grader.common.text import count


@click.command("fixes")
@results_option
@only_option
@jobs_option("Answers to search")
@unconfined_option
@click.option("--fresh", is_flag=True, help="Search again, even where that has been done.")
def command(
    results_path: Path, only: tuple[str, ...], jobs: int | None, allow_unconfined: bool, fresh: bool
) -> None:
    """Find small changes that make failing answers right.

    No mark changes: `grader review` shows each fix under "Near misses", for a person to keep.
    If it is interrupted, the same command goes on from where it stopped.
    """
    from grader.insight.fixes.answers import find_fixes, is_failing
    from grader.insight.survey import answers_in, grader_of
    from grader.report.publish import publish
    from grader.report.terminal import progress_bar
    from grader.results.folder import ResultsFolder
    from grader.results.insights import Insights
    from grader.rubric import select_questions

    folder = ResultsFolder.open(results_path)
    store, rubric = Insights(folder, "fixes"), folder.rubric
    questions = [name for name in select_questions(rubric, only) if name in folder.info.questions]
    with grader_of(folder, questions, allow_unconfined) as grader:
        try:
            with progress_bar("Searching") as progress:
                find_fixes(store, grader, jobs, fresh, progress)
        finally:
            publish(folder)

    failing: Counter[str] = Counter()
    fixed: Counter[str] = Counter()
    undone = []
    for answer in answers_in(store, questions):
        if is_failing(rubric.questions[answer.question], answer.record):
            failing[answer.question] += 1
            fixed[answer.question] += bool(answer.insight and answer.insight.fix)
            undone += [] if answer.insight else [answer.student]
    for name in questions:
        found = f"a fix for {fixed[name]:,} of {count(failing[name], 'failing answer')}"
        rest = f", and none for the other {failing[name] - fixed[name]:,}" * (
            fixed[name] < failing[name]
        )
        say(f"{name}: {found + rest if failing[name] else 'no answer fails a test'}.")
    if undone:
        say(f"The search broke down on {count(len(undone), 'answer')}, such as {undone[0]}'s.")
    if fixed.total():
        review = "grader review" + f" --results {results_path}" * (results_path != Path("results"))
        say(f'No mark has changed. `{review}` shows the fixes under "Near misses".')
