"""This module is `grader grade`, which grades a class into a results folder."""

import sys
import time
from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import Any

import click

from grader.cli.options import (
    PATH,
    jobs_option,
    only_option,
    python_option,
    rubric_option,
    unconfined_option,
)
from grader.common.text import count
from grader.intake import SITES


@click.command("grade")
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@rubric_option
@click.option(
    "--out", type=PATH, default="results", metavar="DIR", show_default=True, help="For the results."
)
@only_option
@jobs_option("Submissions to grade")
@click.option("--roster", type=PATH, metavar="FILE", help="The class list, as CSV.")
@click.option("--site", type=click.Choice(SITES), help="Whose download it is, if not recognised.")
@python_option
@unconfined_option
@click.option("--fresh", is_flag=True, help="Run everything again, even what has not changed.")
@click.option("--prune", is_flag=True, help="Drop earlier results for anyone who is not in PATH.")
@click.option(
    "--restore",
    multiple=True,
    metavar="STUDENT",
    help="Count this student's files in PATH, though a later hand-in has replaced them.",
)
@click.option(
    "--same-assignment",
    is_flag=True,
    help="Grade into --out although the rubric looks like another assignment's.",
)
def command(paths: tuple[Path, ...], rubric_path: Path, out: Path, **flags: Any) -> None:
    """Grade a class.

    A PATH that is a folder or a zip is a class; any other file is one submission. Grading into
    the same folder again runs only what has changed, and keeps people's marks.
    """
    started = time.monotonic()
    from grader.grading.batch import Options, grade_into
    from grader.report.moves import EarlierMarks
    from grader.report.publish import publish
    from grader.report.summary import Summary
    from grader.report.terminal import progress_bar, show_class
    from grader.results.folder import ResultsFolder
    from grader.rubric import load_rubric

    rubric, folder = load_rubric(rubric_path), ResultsFolder(out)
    earlier = EarlierMarks(folder.results_json)
    doubts = [doubt for path in paths if (doubt := _warning_about(path, earlier))]
    summary = Summary(earlier)
    report = partial(publish, watch=summary.add)
    waiting = partial(click.echo, f"Waiting for another grading into {out} to end.", err=True)
    with progress_bar() as progress:
        tally = grade_into(folder, rubric, paths, Options(**flags), report, progress, waiting)
    doubts += folder.alarms()

    unchanged = f", {tally.unchanged:,} unchanged," if tally.unchanged else ""
    where = "" if out == Path("results") else f" --results {out}"
    closing = (
        f"Graded {count(tally.graded, 'submission')}{unchanged} in "
        f"{time.monotonic() - started:.1f} s. The marks are in {out}; "
        f"`grader review{where}` opens them, and `grader feedback{where}` writes the pages to send."
    )
    show_class(summary, folder, folder.info.python or sys.executable, doubts, closing)
    sys.exit(1 if summary.errors else 0)


def _warning_about(path: Path, students: Container[str]) -> str:
    """Return a warning if a PATH looks like a slip, which would add students who do not exist."""
    undo = "To drop what it added, grade the whole class with --prune."
    if path.suffix.lower() == ".csv":
        return f"{path} was taken as a submission. A class list goes after --roster. {undo}"
    name = path.name if path.is_dir() else path.stem if path.suffix.lower() == ".zip" else None
    if name in students:
        return (
            f"{path} was taken as a class, though {name} is a student. To grade one student's "
            f"folder or zip, give a folder that holds it. {undo}"
        )
    return ""
