"""Printing, for commands that still have work to do afterwards."""

import os
import sys

import click

from grader.text import one_line


def say(text: str = "") -> None:
    """One line. A reader that has gone, as `head` does, must not stop a command half-way."""
    try:
        click.echo(one_line(text))
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
        os.close(nowhere)
