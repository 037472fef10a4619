"""This package is the `grader` command. Each subcommand is a module, imported only when called."""

import atexit
import gc
import importlib
import os
import sys
from importlib.util import find_spec, module_from_spec
from typing import Any

import click

from grader.common.errors import GraderError, SandboxFault
from grader.common.text import log_line
from grader.common.version import VERSION

# Each summary fits on one line of a terminal 80 columns wide.
_STAGES = {
    "Set an assignment": {
        "init": "Start an assignment, from your solution or from an example.",
        "fixtures": "Run your solution, and store its answers to the test cases.",
        "verify": "Test the assignment before students see it.",
        "release": "Build the kit that students get, or Gradescope's autograder.",
    },
    "Grade": {
        "check": "Check one student's work, and print the feedback.",
        "grade": "Grade a class, and write the marks to a results folder.",
    },
    "Look over the results": {
        "review": "Read and mark the class's work in your browser.",
        "mark": "Give one mark, or all the marks in a CSV file.",
        "pack": "Share out the marking, with one file for each marker.",
        "merge": "Take in the marks from the files that markers send back.",
        "fixes": "Find small changes that make failing answers right.",
        "audit": "Find answers that have full marks but are wrong.",
        "similar": "Find pairs of submissions that share unusual code.",
    },
    "Return grades and feedback": {
        "export": "Write the grades as a file for your course site's gradebook.",
        "feedback": "Write the pages of feedback that you send to students.",
    },
    "Find out more": {
        "extract": "Show which of a student's code would run, and which would not.",
        "doctor": "Show how well this machine keeps students' code from your files.",
        "schema": "Print the rubric's JSON Schema, for your editor.",
    },
}
COMMANDS = tuple(name for commands in _STAGES.values() for name in commands)
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Commands(click.Group):
    """`_Commands` loads each subcommand on demand, and turns known errors into plain messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        # A students' kit has only some.
        return [name for name in COMMANDS if find_spec(f"grader.cli.{name}")]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands by stage, without importing any of them."""
        installed, width = self.list_commands(ctx), max(map(len, COMMANDS))
        for stage, summaries in _STAGES.items():
            rows = [
                (name.ljust(width), summary)
                for name, summary in summaries.items()
                if name in installed
            ]
            if rows:
                with formatter.section(stage):
                    formatter.write_dl(rows)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            from difflib import get_close_matches

            for close in get_close_matches(cmd_name, COMMANDS, n=1):
                ctx.fail(f"No such command {cmd_name!r}; did you mean {close!r}?")
            return None
        command: click.Command = importlib.import_module(f"grader.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Collecting while the imports load, and again at exit, takes a sixth of a short run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)
        except GraderError as error:
            problem = str(error)
        except SandboxFault as fault:
            problem = (
                f"no code can be run here: {fault}. Try another Python, or switch the layer that "
                "fails off with GRADER_WITHOUT (docs/sandbox.md)."
            )
        except ModuleNotFoundError as error:
            problem = (
                f"this command needs {error.name}, which is not installed. A "
                "students' kit has only what `grader check` needs; install the whole of grader."
            )
        except OSError as error:
            if error.filename is None:
                raise
            problem = f"{error.filename}: {error.strerror}. Check the path and its permissions."
        # It may quote a student's name, or their name for a file.
        click.echo("\n".join(map(log_line, f"Error: {problem}".split("\n"))), err=True)
        raise click.exceptions.Exit(2)


def _import_without_its_package(module: str) -> None:
    """Import one module without running its package's `__init__`.

    The rest of Beautiful Soup, which we never use, would take a seventh of a whole check.
    """
    package = module.partition(".")[0]
    if package not in sys.modules and (spec := find_spec(package)):
        sys.modules[package] = module_from_spec(spec)
        try:
            importlib.import_module(module)
        finally:
            del sys.modules[package]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="grader")
def main() -> None:
    """Grade Python exercises in notebooks and scripts, in a sandbox, from a YAML rubric."""
    # pydantic would read every installed package's metadata, for plug-ins that we have no use for.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    _import_without_its_package("bs4.dammit")
    for stream in (sys.stdout, sys.stderr):
        # A student's name must not stop a run on a terminal that cannot spell it.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
