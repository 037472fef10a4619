"""`grader init`."""

from pathlib import Path

import click

from grader.authoring.scaffold import create_example, create_from, create_template
from grader.cli.options import PATH, python_option
from grader.common.text import printable


@click.command()
@click.argument("folder", type=PATH, default=".", metavar="[DIR]")
@click.option("--example", is_flag=True, help="Write the shipped assignment and its class.")
@click.option(
    "--from",
    "solution",
    type=PATH,
    metavar="FILE",
    help="Draft the rubric from this solution's functions and doctests.",
)
@python_option
def command(folder: Path, example: bool, solution: Path | None, python: str | None) -> None:
    """Start an assignment in DIR, or here. No existing file is replaced."""
    if example and solution:
        raise click.UsageError("Choose either --example or --from.")
    if example:
        created = create_example(folder)
    elif solution:
        created = create_from(folder, solution, python)
    else:
        created = create_template(folder, python)

    parts = dict.fromkeys("".join(name.partition("/")[:2]) for name in created.files)
    lines = [f"Wrote {', '.join(parts)} in {folder.resolve()}", *created.notes, "Next, there:"]
    lines += ["  grader verify", f"  grader grade {'PATH-OF-CLASS' if solution else 'submissions'}"]
    click.echo(printable("\n".join(lines)))
