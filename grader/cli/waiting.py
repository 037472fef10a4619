"""This module tells someone who is waiting what is being run."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from grader.common.text import log_line

PATIENCE_SECONDS = 1.0


@contextmanager
def saying_what_runs(patience: int = 1) -> Iterator[Callable[[str], None]]:
    """Give a function to call with the name of each piece of work as it starts.

    Every `patience` seconds, the work in hand is named on stderr unless it has been already. So a
    quick check says nothing, and a slow one shows where the time goes.
    """
    started: list[str] = []
    finished = threading.Event()

    def report() -> None:
        said: list[str] = []
        while not finished.wait(patience * PATIENCE_SECONDS):
            if (latest := started[-1:]) != said:
                click.echo(log_line(f"Running {latest[0]}..."), err=True)
                said = latest

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield started.append
    finally:
        finished.set()
        reporter.join()
