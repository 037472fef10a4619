"""`grader init`."""

from pathlib import Path

import click

from grader.authoring.scaffold.create import (
    create_example,
    create_from,
    create_template,
    example_names,
)
from grader.cli.options import PATH, python_option
from grader.common.text import listing, printable
from grader.rubric.values import suggestion


@click.command()
@click.argument("folder", type=PATH, default=".", metavar="[DIR]")
@click.option(
    "--example",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help=f"Write an example and its class: the two games, or {listing(example_names(), 'or')}.",
)
@click.option(
    "--from",
    "solution",
    type=PATH,
    metavar="PATH",
    help="Start from a solution, a folder of tests, or an nbgrader, Otter or Gradescope source.",
)
@python_option
def command(folder: Path, example: str | None, solution: Path | None, python: str | None) -> None:
    """Start an assignment in DIR, or here. No existing file is replaced."""
    if example is not None and solution:
        raise click.UsageError("Choose either --example or --from.")
    if example and example not in example_names():
        if folder != Path():
            raise click.UsageError(
                f"There is no example {example!r}; {suggestion(example, example_names())}"
            )
        folder, example = Path(example), ""  # `--example DIR`
    if example is not None:
        created = create_example(folder, example)
    elif solution:
        created = create_from(folder, solution, python)
    else:
        created = create_template(folder, python)

    parts = dict.fromkeys("".join(name.partition("/")[:2]) for name in created.files)
    lines = [f"Wrote {', '.join(parts)} in {folder.resolve()}", *created.notes, "Next, there:"]
    lines += ["  grader verify", f"  grader grade {'PATH-OF-CLASS' if solution else 'submissions'}"]
    click.echo(printable("\n".join(lines)))
