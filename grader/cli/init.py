"""`grader init` starts an assignment, from a solution, an example or a template."""

import sys
from pathlib import Path
from textwrap import indent

import click

from grader.authoring.scaffold.create import (
    create_example,
    create_from,
    create_template,
    example_names,
)
from grader.cli.options import PATH, python_option
from grader.common.text import clip, listing, printable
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
    multiple=True,
    metavar="PATH",
    help="Start from a solution, its tests, or an nbgrader, Otter, Gradescope or check50 source. "
    "May be repeated.",
)
@click.option(
    "--given",
    multiple=True,
    metavar="NAME",
    help="A function, class, variable, module or 'cell N' of the solution that the starter keeps "
    "whole. May be repeated.",
)
@click.option(
    "--student-tests",
    is_flag=True,
    help="Students write the tests. Yours, given with --from, are the model answer.",
)
@python_option
def command(
    folder: Path,
    example: str | None,
    solution: tuple[Path, ...],
    given: tuple[str, ...],
    student_tests: bool,
    python: str | None,
) -> None:
    """Start an assignment in DIR, or here. No existing file is replaced."""
    if example is not None and solution:
        raise click.UsageError("Choose either --example or --from.")
    if given and not solution:
        raise click.UsageError("--given names part of a solution. Add --from.")
    if student_tests and not solution:
        raise click.UsageError("--student-tests needs your solution and your tests. Add --from.")
    if example and example not in example_names():
        if folder != Path():
            raise click.UsageError(
                f"There is no example {example!r}; {suggestion(example, example_names())}"
            )
        folder, example = Path(example), ""  # `--example DIR`
    if example is not None:
        created = create_example(folder, example)
    elif solution:
        in_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        ask = _ask_whether_given if in_terminal and not given else None
        created = create_from(folder, solution, python, given, ask, student_tests)
    else:
        created = create_template(folder, python)

    parts = dict.fromkeys("".join(name.partition("/")[:2]) for name in created.files)
    lines = [f"Wrote {', '.join(parts)} in {folder.resolve()}", *created.notes, "Next, there:"]
    lines += ["  grader verify", f"  grader grade {'PATH-OF-CLASS' if solution else 'submissions'}"]
    click.echo(printable("\n".join(lines)))


def _ask_whether_given(name: str, text: str) -> bool:
    click.echo(printable(f"\n{indent(clip(text, 600), '    ')}"))
    return click.confirm(printable(f"Are students given this ({name}) in the starter?"))
