"""`grader verify`."""

import os
from pathlib import Path
from textwrap import indent

import click

from grader.authoring.verify import verify
from grader.cli.options import only_option, python_option, rubric_option
from grader.common.text import count, printable
from grader.rubric import load_rubric, select_questions

_LABELS = {True: ("ok", "green"), False: ("FAILED", "red"), None: ("-", None)}


@click.command()
@rubric_option
@only_option
@python_option
def command(rubric_path: Path, only: tuple[str, ...], python: str | None) -> None:
    """Prove the assignment: grade its reference, starter, known mistakes and mutants."""
    rubric = load_rubric(rubric_path)
    failures = 0
    current = None
    for question, name, check in verify(rubric, select_questions(rubric, only), python):
        if question != current:
            click.echo(current := question)
        label, colour = _LABELS[check.passed]
        status = click.style(f"{label:<6}", fg=colour)
        click.echo(
            f"  {status}  {name:<9}  {printable(check.summary)}",
            color=False if os.environ.get("NO_COLOR") else None,
        )
        for detail in check.details:
            click.echo(indent(printable(detail), " " * 10))
        failures += check.passed is False
    if failures:
        click.echo(f"{count(failures, 'check')} failed.")
        raise SystemExit(1)
    click.echo("The assignment is ready to hand out.")
