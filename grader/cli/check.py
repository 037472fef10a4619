"""This module is `grader check`, which checks one student's work and prints the feedback."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli.options import PATH, only_option, python_option
from grader.cli.waiting import saying_what_runs
from grader.common.errors import GraderError
from grader.common.text import log_line
from grader.rubric.files import nearby_rubrics, origin_notices

if TYPE_CHECKING:
    from grader.report.check import Check

_POLL_SECONDS = 0.2


def _percentage(context: click.Context, option: click.Parameter, text: str) -> Decimal | None:
    try:
        percent = None if text is None else Decimal(text.removesuffix("%"))
        if percent is None or 0 <= percent <= 100:
            return percent
    except InvalidOperation:
        pass
    raise click.BadParameter("give a percentage from 0 to 100.")


@click.command("check")
@click.argument("path", type=PATH, metavar="FILE")
@click.option(
    "--rubric",
    type=PATH,
    metavar="FILE",
    help="The rubric.  [default: grading.yaml here or above, or else the kit's own]",
)
@only_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "junit", "github"]),
    default="text",
    show_default=True,
    help="What to print.",
)
@click.option(
    "--min-score",
    callback=_percentage,
    metavar="PERCENT",
    help="Pass with this share of the marks decided so far, even if something failed.",
)
@click.option("--watch", is_flag=True, help="Check again whenever FILE is saved.")
@python_option
def command(
    path: Path,
    rubric: Path | None,
    only: tuple[str, ...],
    form: str,
    min_score: Decimal | None,
    watch: bool,
    python: str | None,
) -> None:
    """Check one notebook, script, folder or zip.

    The exit status is 0 if it passed, leaving aside what a person marks and what hidden cases
    decide, and 1 if it did not.
    """
    if watch and form != "text":
        raise click.UsageError("--watch shows text. Leave out --format.")

    def run() -> bool:
        try:
            with saying_what_runs() as announce:
                outcome = _check(path, rubric, only, python, announce if form == "text" else None)
        except GraderError as error:
            # It may quote a student's name for a file.
            raise GraderError("\n".join(map(log_line, str(error).split("\n")))) from None
        outcome = replace(outcome, min_score=min_score)
        _show(outcome, form)
        return outcome.passed

    if watch:
        _watch(path, run)
    elif not run():
        sys.exit(1)


def _check(
    path: Path,
    named: Path | None,
    only: Sequence[str],
    python: str | None,
    announce: Callable[[str], None] | None,
) -> "Check":
    from grader.report.check import check_file
    from grader.rubric import load_rubric

    rubric = load_rubric(named or nearby_rubrics()[0])
    notices = () if named else origin_notices(rubric.path)
    return check_file(rubric, path, only, python, notices, announce)


def _show(outcome: "Check", form: str) -> None:
    if form == "json":
        from grader.report.check import check_json

        click.echo(check_json(outcome), nl=False)
    elif form == "junit":
        from grader.report.junit import junit_xml

        click.echo(junit_xml(outcome), nl=False)
    elif form == "github":
        from grader.report.github import append_step_summary, github_log

        click.echo(github_log(outcome), nl=False)
        append_step_summary(outcome)
    else:
        from grader.report.check import check_text

        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        click.echo(check_text(outcome, colour=sys.stdout.isatty() and not plain), nl=False)


def _watch(path: Path, run: Callable[[], bool]) -> None:
    """Run the check now and after every save, until Ctrl-C.

    It polls, since that sees every way of saving, on network drives too.
    """
    checked = list(_stamps(path))
    run()
    try:
        while True:
            click.echo(log_line(f"Watching {path}. Save it to check again; Ctrl-C stops."))
            checked = _next_save(path, checked)
            click.echo(f"\n{'-' * 30} {time.strftime('%H:%M:%S')} {'-' * 30}\n")
            try:
                run()
            except GraderError as error:
                click.echo(f"Error: {error}", err=True)
    except KeyboardInterrupt:
        click.echo()


def _next_save(path: Path, checked: list[object]) -> list[object]:
    """Wait for the files to change and hold still, since an editor may save in several steps."""
    before = checked
    while True:
        time.sleep(_POLL_SECONDS)
        now = list(_stamps(path))
        if now and now != checked and now == before:
            return now
        before = now


def _stamps(path: Path) -> Iterator[object]:
    """Yield a value for each file at `path` that changes whenever the file is saved."""
    try:
        if not path.is_dir():
            status = path.stat()
            yield path, status.st_mtime_ns, status.st_size, status.st_ino
        elif not (path / "pyvenv.cfg").exists():
            for inner in sorted(path.iterdir()):
                if not inner.name.startswith((".", "__pycache__")) and not inner.is_symlink():
                    yield from _stamps(inner)
    except OSError:
        return
