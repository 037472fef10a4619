"""`grader fixes` finds small changes that make failing answers right."""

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
    from grader.insight.fixes.answers import find_fixes
    from grader.insight.survey import surveying

    with surveying(
        "fixes", "Searching", results_path, only, jobs, allow_unconfined, fresh
    ) as survey:
        failing = find_fixes(survey)
    fixed = [answer for answer in failing if answer.insight and answer.insight.fix]
    totals, successes = (Counter(answer.question for answer in some) for some in (failing, fixed))
    for name in survey.grader.assignment.tasks:
        total, found = totals[name], successes[name]
        rest = f", and none for the other {total - found:,}" if found < total else ""
        said = f"a fix for {found:,} of {count(total, 'failing answer')}{rest}"
        say(f"{name}: {said if total else 'no answer fails a test'}.")
    if undone := [answer.student for answer in failing if not answer.insight]:
        say(f"The search broke down on {count(len(undone), 'answer')}, such as {undone[0]}'s.")
    for warning in survey.warnings():
        say(warning)
    if fixed:
        review = "grader review" + f" --results {results_path}" * (results_path != Path("results"))
        say(f'No mark has changed. `{review}` shows the fixes under "Near misses".')
