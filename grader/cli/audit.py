"""`grader audit` finds answers that have full marks and are wrong."""

from pathlib import Path

import click

from grader.cli.options import jobs_option, only_option, results_option, say, unconfined_option


@click.command("audit")
@results_option
@only_option
@jobs_option("Answers to try")
@unconfined_option
@click.option("--fresh", is_flag=True, help="Try every answer again, even where that was done.")
def command(
    results_path: Path, only: tuple[str, ...], jobs: int | None, allow_unconfined: bool, fresh: bool
) -> None:
    """Find answers that have full marks and are wrong, and the cases that would catch them.

    No mark changes, and students see none of it. If it is interrupted, the same command goes on
    from where it stopped.
    """
    from grader.insight.audit import audit
    from grader.insight.survey import surveying

    with surveying(
        "audit", "Auditing", results_path, only, jobs, allow_unconfined, fresh
    ) as survey:
        lines = [*audit(survey), *survey.warnings()]
    for line in lines:
        say(line)
    say('No mark has changed. `grader review` shows anyone who is flagged, under "Audit".')
