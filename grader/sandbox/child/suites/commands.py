"""This module reads the command with which a test starts Python, as a shell would."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

_PYTHON = re.compile(r"(python[\d.]*|py)(\.exe)?")
_OPERATOR = r"2>&1|[12]?>>?|<|\|"
# What a shell would expand, or take for a second command, is no part of a word.
_WORD = r"""(?:[^\s'"\\<>|&;`$*?()]|\\.|'[^']*'|"(?:\\.|[^"\\`$]|\$(?![\w({]))*")+"""
_TOKEN = re.compile(rf"\s*(?:({_OPERATOR})|({_WORD}))")
_FLAGS = re.compile(r"-[bBEIqsSu3]+|-[WX].+")
_STREAM_OF = {"<": 0, ">": 1, "1>": 1, "2>": 2}


@dataclass
class Command:
    """A `Command` describes a run of Python that a test asks for.

    `how` is `-m` or `-c`, or empty for a script. The first of `arguments` is what is run. `files`
    has the path and the mode of each stream that is redirected, by its descriptor. `typed` is what
    a command before a pipe gives, and `merged` says that errors go with output.
    """

    how: str = ""
    arguments: list[str] = field(default_factory=list)
    unbuffered: bool = False
    merged: bool = False
    files: dict[int, tuple[str, str]] = field(default_factory=dict)
    typed: bytes | None = None


def read_words(words: Sequence[str], command: Command | None = None) -> Command:
    """Read a command that is already split, and raise PermissionError unless it starts Python."""
    command = command or Command()
    program, *rest = words or [""]
    if os.path.basename(program) == "pytest":
        rest = ["-m", "pytest", *rest]
    elif program.endswith(".py"):
        rest = [program, *rest]
    elif not (program == sys.executable or _PYTHON.fullmatch(os.path.basename(program))):
        raise _refusal(shlex.join(words))
    while rest and (_FLAGS.fullmatch(rest[0]) or rest[0] in ("-W", "-X")):
        flag = rest.pop(0)
        command.unbuffered |= "u" in flag and flag[1] not in "WX"
        del rest[: flag in ("-W", "-X")]
    if rest and rest[0] in ("-m", "-c"):
        command.how = rest.pop(0)
    if not rest or rest[0].startswith("-"):
        raise _refusal(shlex.join(words))
    command.arguments = rest
    return command


def read_line(line: str) -> Command:
    """Read a shell's line: Python, with redirections, perhaps after `echo … |` or `cat FILE |`."""
    if _TOKEN.sub("", line).strip():
        raise _refusal(line)
    command, words = Command(), []
    tokens = iter(_TOKEN.findall(line))
    for operator, word in tokens:
        if word:
            words += shlex.split(word)
        elif operator == "2>&1":
            command.merged = True
        elif operator == "|":
            _feed(command, words, line)
            words = []
        elif path := shlex.split(next(tokens, ("", ""))[1]):
            mode = "rb" if operator == "<" else "ab" if operator.endswith(">>") else "wb"
            command.files[_STREAM_OF[operator.replace(">>", ">")]] = path[0], mode
        else:
            raise _refusal(line)
    return read_words(words, command)


def _feed(command: Command, words: list[str], line: str) -> None:
    """Take the command before a pipe for the program's input."""
    if len(words) == 2 and words[0] == "cat":
        command.files[0] = words[1], "rb"
    elif words[:1] in (["echo"], ["printf"]):
        text = " ".join(words[2:] if words[1:2] == ["-e"] else words[1:])
        command.typed = (text.replace("\\n", "\n") + "\n" * (words[0] == "echo")).encode()
    else:
        raise _refusal(line)


def _refusal(line: str) -> PermissionError:
    return PermissionError(f"a test can start only Python, on a file or a module, and not: {line}")
