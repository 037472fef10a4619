"""This module holds the marks of code that failed after we refused or skipped something."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from grader.common.feedback import Hold
from grader.common.text import clip, listing, one_line
from grader.extract.cells import Document
from grader.extract.magics import cell_magic
from grader.judging.outcome import Outcome
from grader.sandbox.case import Raised

WAITS = "The marks wait for a person."
# For each kind of notice: its hold's cause, and what the student is told. The gravest is first.
_REFUSALS = {
    "read": ("was refused {}", "The code tried to read outside its folder, which is not allowed"),
    "write": ("could not write a file", "The code tried to write where that is not allowed"),
    "network": ("was refused the network", "The code tried to use the network, which is shut off"),
    "process": ("was refused a process", "The code tried to start a process, which is not allowed"),
    "pool": ("its pool ran on a thread", "The code's pool of processes had to run on one thread"),
    "backslash": ("lists files as on Windows", "The code lists files by a pattern for Windows"),
}
_SHELL_LINE = re.compile(
    r"\s*(?:!(?!=)|%(?:sx|system|cd|cp|mv|rm|mkdir)\b|get_ipython\(\)\.system\()"
)
_SHELLS = ("!", "bash", "sh", "shell", "sx", "system", "cmd", "powershell", "script")
# A package that is missing has a hold of its own, and the other commands only look.
_HARMLESS = re.compile(r"\s*!\s*(?:\S+ -m )?(?:pip3?|conda|ls|pwd|cat|head|tail|wc|echo)\b[^>]*")
_FILE_NAME = re.compile(r"[\w-]+\.[A-Za-z]\w*")
_MOST_SHOWN = 3


def refusal_hold(outcome: Outcome, assignment_folder: Path) -> Hold | None:
    """Return a hold if the sandbox refused the code something, unless that was the answers."""
    if reaches_for_answers(outcome, assignment_folder):
        return None
    for kind, (cause, words) in _REFUSALS.items():
        if details := outcome.observation.noticed(kind):
            # A marker who pardons the reading of one file has not pardoned that of another.
            target = "a file" if outcome.has_secrets else _quoted(details[:1])
            asked = f"It asked for {_quoted(details)}." if any(details) else ""
            return Hold(cause.format(target), f"{words} here. {WAITS}", asked)
    return None


def reaches_for_answers(outcome: Outcome, assignment_folder: Path) -> list[str]:
    """Return the paths in the assignment's own folder that the code tried to read."""
    read = outcome.observation.noticed("read")
    return [path for path in read if Path(path).is_relative_to(assignment_folder.resolve())]


def tampering_hold(outcome: Outcome) -> Hold | None:
    """Return a hold if the code changed something that the instructor's steps rely on."""
    names = outcome.observation.noticed("changed")
    words = f"The code changes something that the cases rely on to check it. {WAITS}"
    cause = "changes what the cases rely on"
    return Hold(cause, words, f"It changed {_quoted(names)}.") if names else None


def listed_among(outcome: Outcome, withheld: Iterable[str]) -> str:
    """Name a file that we left out of a folder which the code listed or missed, if there is one."""
    noticed = outcome.observation.noticed
    listed = {_last_part(path) for path in (*noticed("listed"), *noticed("missed"))}
    return next(
        (name for name in withheld if listed & {"", *name.casefold().split("/")[:-1]}),
        "",
    )


def shell_hold(
    outcome: Outcome, errors: Iterable[Raised], document: Document | None
) -> Hold | None:
    """Return a hold if the code may have needed a shell command, none of which is ever run."""
    commands = [text for text in _shell_commands(document) if not _HARMLESS.fullmatch(text)]
    noticed, errors = outcome.observation.noticed, list(errors)
    lacks_a_file = noticed("missed") or any("FileNotFoundError" in error.types for error in errors)
    if not (lacks_a_file or noticed("listed")):
        source = "\n".join(piece.source for piece in outcome.program.all_pieces)
        wanted = {*_FILE_NAME.findall(source), *(error.undefined_name for error in errors)}
        commands = [
            text for text in commands if wanted & {*_FILE_NAME.findall(text), *text.split()}
        ]
    commands += noticed("shell")
    if not commands:
        return None
    words = f"The code may need a shell command, and those are not run here. {WAITS}"
    return Hold("a shell command was not run", words, f"Not run: {_quoted(commands)}.")


def _shell_commands(document: Document | None) -> Iterator[str]:
    for cell in document.cells if document else ():
        magic = cell_magic(cell.source)
        if cell.kind == "code" and magic and magic.name in _SHELLS:
            yield cell.source
        elif cell.kind == "code":
            yield from filter(_SHELL_LINE.match, cell.source.split("\n"))


def _last_part(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/").casefold()).name


def _quoted(texts: list[str]) -> str:
    shown = list(dict.fromkeys(filter(None, texts)))[:_MOST_SHOWN]
    return listing(f"`{clip(one_line(text), 100)}`" for text in shown)
