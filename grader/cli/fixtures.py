"""`grader fixtures` runs the references, and stores their answers."""

from pathlib import Path

import click

from grader.cli.options import python_option, rubric_option
from grader.common.files import write_file
from grader.common.text import count, printable
from grader.fixtures import load_fixtures
from grader.fixtures.files import remedy
from grader.fixtures.generate import apply_changes, plan_changes
from grader.fixtures.summary import shortfalls, what_is_compared
from grader.kinds import Handout, kind_of
from grader.rubric import load_rubric
from grader.rubric.seed import with_new_seed


@click.command()
@rubric_option
@python_option
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if anything would change.")
@click.option("--new-seed", is_flag=True, help="Draw other hidden cases, and save their seed.")
def command(rubric_path: Path, python: str | None, check: bool, new_seed: bool) -> None:
    """Run the references, and store each group's inputs and answers."""
    if check and new_seed:
        raise click.UsageError("--check writes nothing, so it cannot go with --new-seed.")
    rubric = load_rubric(rubric_path)
    if new_seed:
        rubric, content = with_new_seed(rubric)
    changes = plan_changes(rubric, python)

    if not check:
        apply_changes(changes)
    if new_seed:
        write_file(rubric_path.resolve(), content)
        click.echo(f"Saved a new seed in {rubric_path}. Keep it, and fixtures/, from students.")
    for path, text in changes.items():
        done = "removed" if text is None else "wrote"
        click.echo(printable(f"{'out of date:' if check else done} {path}"))
    if check and changes:
        advice = remedy(rubric, next(iter(rubric.questions)))
        click.echo(f"{count(len(changes), 'fixture')} would change. {advice}")
        raise SystemExit(1)
    handout = Handout(rubric)
    for name, question in rubric.questions.items():
        if question.groups:
            fixtures = load_fixtures(rubric, name)
            click.echo(f"{name} compares: {what_is_compared(kind_of(question, handout), fixtures)}")
            for shortfall in shortfalls(question, fixtures):
                click.echo(f"{name}.{shortfall}")
    click.echo("The fixtures are up to date.")
