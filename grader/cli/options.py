"""This module has the options that several commands share, and their way of printing."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from grader.common.errors import GraderError
from grader.common.text import log_line

_Command = TypeVar("_Command", bound=Callable[..., Any])


class _ReachablePath(click.Path):
    """This path need not exist, but the way to it must be open, or pathlib's own tests raise."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            # The dot also tries the way into a folder.
            os.stat(os.path.join(value, ".") if os.path.isdir(value) else value)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise GraderError(
                f"{value}: cannot be reached: {str(error.strerror).lower()}. Check the path, and "
                "that you may open each folder in it."
            ) from None
        return super().convert(value, param, ctx)


PATH = _ReachablePath(path_type=Path)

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


def jobs_option(what: str) -> Callable[[_Command], _Command]:
    return click.option(
        "--jobs",
        type=click.IntRange(1, 512),
        metavar="N",
        help=f"{what} at once.  [default: one a core]",
    )


def say(text: str = "") -> None:
    """Print one line, and carry on if the reader has gone, as `head` does."""
    try:
        click.echo(log_line(text))
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
        os.close(nowhere)
