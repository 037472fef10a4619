"""Printing, for commands that still have work to do afterwards."""

import os
import sys

import click


def say(text: str = "") -> None:
    """A reader that has gone, as `head` does, must not stop a command half-way."""
    try:
        click.echo(text)
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
        os.close(nowhere)
