"""`grader release` builds the students' kit, or Gradescope's autograder."""

from pathlib import Path

import click

from grader.cli.options import PATH, only_option, python_option, rubric_option
from grader.common.text import listing, printable


@click.command("release")
@rubric_option
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Where to write.  [default: dist/kit or dist/gradescope]",
)
@click.option("--gradescope", is_flag=True, help="Build Gradescope's autograder, not the kit.")
@only_option
@click.option(
    "--package",
    "packages",
    multiple=True,
    metavar="NAME",
    help="A package that answers may import, for CI and Gradescope to install. May be repeated.  "
    "[default: numpy, and those of matplotlib, pandas, scipy and seaborn that the reference uses]",
)
@python_option
def command(
    rubric_path: Path,
    out: Path | None,
    gradescope: bool,
    only: tuple[str, ...],
    packages: tuple[str, ...],
    python: str | None,
) -> None:
    """Build the students' kit, or Gradescope's autograder.

    The kit has the starters, the public cases, the grader as a wheel, a README and CI workflows.
    It is not written if any file in it would give an answer away.
    """
    from grader.authoring.release.gradescope import autograder_zip, settings_advice
    from grader.authoring.release.kit import kit_files
    from grader.authoring.release.output import (
        ZIP_NAME,
        other_packages,
        usual_packages,
        write_autograder,
        write_kit,
    )
    from grader.authoring.release.selection import select_public
    from grader.grading import Grader
    from grader.rubric import load_rubric, select_questions

    rubric = load_rubric(rubric_path)
    folder = out or Path("dist", "gradescope" if gradescope else "kit")
    with Grader(rubric, select_questions(rubric, only), python) as grader:
        assignment = grader.assignment
    lacking = [] if packages else other_packages(assignment)
    packages = packages or usual_packages(assignment)
    if gradescope:
        kept = write_autograder(folder, autograder_zip(assignment, packages))
        lines = [
            f"Wrote {folder / ZIP_NAME}. It holds the hidden answers: keep it from students.",
            *([f"The zip that was there is kept as {kept}."] if kept else []),
            "Upload it to a programming assignment on Gradescope.",
            *settings_advice(assignment),
        ]
    else:
        selection = select_public(assignment)
        write_kit(folder, kit_files(assignment, selection.edition, packages), rubric.path)
        lines = [
            f"Wrote the kit to {folder}. Hand out the whole folder; students start at README.md."
        ]
        if selection.left_out:
            lines.append(
                f"Left out, since no starter or public group uses it: {listing(selection.left_out)}"
                ". If students need one, list it under `given` at the top of the rubric."
            )
    if lacking := [name for name in lacking if name not in packages]:
        lines.append(
            f"The references import {listing(lacking)}, but only {listing(packages)} will be "
            "installed. If answers need more, release again with a `--package NAME` for every one."
        )
    click.echo(printable("\n".join(lines)))
