"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

rubric_option = click.option(
    "--rubric",
    "rubric_path",
    type=PATH,
    default="grading.yaml",
    metavar="FILE",
    show_default=True,
    help="The rubric.",
)
only_option = click.option(
    "--only", multiple=True, metavar="QUESTION", help="This question alone. May be repeated."
)
results_option = click.option(
    "--results",
    "results_path",
    type=PATH,
    default="results",
    metavar="DIR",
    show_default=True,
    help="The folder that `grader grade` wrote.",
)
python_option = click.option(
    "--python",
    metavar="PATH",
    help="Run student code with this interpreter or environment, such as the course's own.",
)
unconfined_option = click.option(
    "--allow-unconfined",
    is_flag=True,
    help="Run students' code even where it cannot be kept from your files.",
)
