"""`grader doctor` shows how well this machine confines students' code."""

import os
import platform
import sys

import click

from grader.cli.options import python_option
from grader.common.text import listing

_PURPOSES = {
    "landlock": "confines files",
    "seccomp": "shuts off the network and other processes",
    "sandbox-exec": "confines files, the network and other processes",
    "job-object": "caps memory and processes",
    "rlimits": "back up the limits between the grader's looks",
    "fork": "starts a process in milliseconds",
}
_ALWAYS_OPEN = "it can learn whether a path exists, and its size (docs/sandbox.md)"


@click.command("doctor")
@python_option
def command(python: str | None) -> None:
    """Show how students' code is confined here, by trying to get out.

    Exits with status 1 if anything that should be stopped is not.
    """
    from grader.grading.limits import slow_machine_notice
    from grader.sandbox import Sandbox
    from grader.sandbox.layers import confines_files, level, system_layers
    from grader.sandbox.trials import PROMISES, canaries, is_stopped

    with Sandbox(python) as sandbox, canaries() as targets:
        interpreter = sandbox.interpreter
        click.echo(f"{platform.system()} {platform.release()}")
        click.echo(f"Python {interpreter.version} at {interpreter.executable}\n\nLayers")
        for layer in system_layers():
            reason = sandbox.why_missing(layer)
            _row(layer.value, "off" if reason else "on", not reason, reason or _PURPOSES[layer])
        click.echo("\nStudents' code tried to")
        left_open = []
        for trial in PROMISES:
            stopped = is_stopped(trial, sandbox, targets)
            _row(trial.what, "stopped" if stopped else "OPEN", stopped)
            left_open += [] if stopped else [trial.what]
        slow = slow_machine_notice(sandbox)
    click.echo(f"\nConfinement: {level(sandbox.layers)}")
    if left_open:
        click.echo(f"Left open: students' code can {listing(left_open)}.")
    else:
        click.echo(f"Everything was stopped. Left open: {_ALWAYS_OPEN}.")
    if not confines_files(sandbox.layers):
        click.echo("`grader check` runs, but `grader grade` needs --allow-unconfined.")
    if slow:
        click.echo(slow)
    sys.exit(1 if left_open else 0)


def _row(what: str, state: str, good: bool, remark: str = "") -> None:
    shown = click.style(f"{state:<8}" if remark else state, fg="green" if good else "red")
    click.echo(f"  {what:<26}{shown}{remark}", color=False if os.environ.get("NO_COLOR") else None)
