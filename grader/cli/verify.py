"""`grader verify` tests an assignment before students see it."""

import os
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from textwrap import indent

import click

from grader.authoring.verify import CheckResult, verify
from grader.cli.options import only_option, python_option, rubric_option
from grader.cli.waiting import saying_what_runs
from grader.common.text import count, printable
from grader.rubric import load_rubric, select_questions

_LABELS = {True: ("ok", "green"), False: ("FAILED", "red"), None: ("-", None)}
# With more questions than this, the checks that pass would not fit on a screen.
_MOST_QUESTIONS_IN_FULL = 2
_MOST_DETAILS_OF_A_CHECK = 3
# How many lines of detail a whole report has for checks that failed, and for the others.
_ROOM_FOR_FAILURES, _ROOM_FOR_REMARKS = 20, 6
_SECONDS_OF_SILENCE = 10


@click.command()
@rubric_option
@only_option
@python_option
@click.option("--all", "shows_all", is_flag=True, help="Show every check and every detail.")
def command(rubric_path: Path, only: tuple[str, ...], python: str | None, shows_all: bool) -> None:
    """Test the assignment before students see it.

    Your solution must earn full marks, and slightly wrong solutions must not.
    """
    rubric = load_rubric(rubric_path)
    questions = select_questions(rubric, only)
    report = _Report(shows_all, is_brief=len(questions) > _MOST_QUESTIONS_IN_FULL)
    with saying_what_runs(_SECONDS_OF_SILENCE) as announce:
        results = verify(rubric, questions, python, announce)
        for question, checks in groupby(results, key=lambda check: check[0]):
            report.show_question(question, ((name, result) for _, name, result in checks))
    if report.left_out:
        click.echo(f"Run it with --all to see {count(report.left_out, 'more detail')}.")
    if report.failures:
        click.echo(f"{count(report.failures, 'check')} failed.")
        raise SystemExit(1)
    click.echo("The assignment is ready to hand out.")


class _Report:
    """A report prints checks as they end, and keeps to about a screen unless it `shows_all`."""

    def __init__(self, shows_all: bool, is_brief: bool) -> None:
        self._shows_all, self._is_brief = shows_all, is_brief and not shows_all
        self._room = {True: _ROOM_FOR_FAILURES, False: _ROOM_FOR_REMARKS}
        self._remedies: set[str] = set()
        self.failures = self.left_out = 0

    def show_question(self, question: str, checks: Iterable[tuple[str, CheckResult]]) -> None:
        """Print a question's checks. A brief report shows only those that failed or warn."""
        if self._is_brief:
            checks = list(checks)
            self.left_out += sum(len(result.details) for _, result in checks if result.passed)
            checks = [
                (name, result)
                for name, result in checks
                if result.passed is False or (result.passed is None and result.details)
            ]
        click.echo(f"{question}: ok" if self._is_brief and not checks else question)
        for name, result in checks:
            self._show_check(name, result)

    def _show_check(self, name: str, result: CheckResult) -> None:
        label, colour = _LABELS[result.passed]
        status = click.style(f"{label:<6}", fg=colour)
        click.echo(
            f"  {status}  {name:<9}  {printable(result.summary)}",
            color=False if os.environ.get("NO_COLOR") else None,
        )
        has_failed = result.passed is False
        self.failures += has_failed
        for number, detail in enumerate(result.details):
            if self._shows_all or (
                number < _MOST_DETAILS_OF_A_CHECK and self._room[has_failed] > 0
            ):
                self._room[has_failed] -= detail.count("\n") + 1
                _show_below(detail)
            else:
                self.left_out += 1
        if result.remedy and result.remedy not in self._remedies:
            self._remedies.add(result.remedy)
            _show_below(result.remedy)


def _show_below(text: str) -> None:
    click.echo(indent(printable(text), " " * 10))
