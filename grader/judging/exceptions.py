"""This module says what an exception was, which line raised it, and whose fault it is."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from grader.common.program import LeftOut, Position, Program
from grader.common.text import clip, one_line
from grader.sandbox.case import Raised

_NEWLINE = re.compile(r"\r\n|\r|\n")
_ABSENT_NAME = re.compile(
    r"cannot import name '(?P<imported>\w+)' from '(?P<source>\w+)'"
    r"|(?:module )?'(?P<owner>\w+)' (?:object )?has no attribute '(?P<attribute>\w+)'"
)
_ADDED_IN = {
    "3.11": "math.cbrt math.exp2 typing.Self enum.StrEnum operator.call sys.set_int_max_str_digits",
    "3.12": "itertools.batched math.sumprod typing.override int.is_integer PosixPath.walk",
    "3.13": "math.fma copy.replace",
    "3.14": "heapq.heapify_max heapq.heappush_max heapq.heappop_max",
}


def describe(raised: Raised) -> str:
    """Return an exception's class and message as one short line."""
    name, message = one_line(raised.types[0]), clip(one_line(raised.message), 300)
    return f"{name}: {message}" if message else name


def near_name_left_out(raised: Raised, program: Program, left_out: Iterable[LeftOut]) -> str:
    """Point to a definition that was left out because the only use of it is misspelt."""
    defined = {
        found[1]: statement.origin
        for statement in left_out
        if (found := re.match(r"(?:def |class |(?=\w+ *=))(\w+)", statement.first_line))
    }
    place, name = failing_line(raised, program), raised.undefined_name
    # Only a name from the line itself counts: a message can be made to say anything.
    if not (place and name in re.findall(r"\w+", place[1])):
        return ""
    near = "".join(get_close_matches(name, sorted(defined.keys() - {name}), 1, 0.7))
    return f"`{near}`, at {defined[near]}, is spelt nearly the same." if near else ""


def failing_line(raised: Raised, program: Program) -> tuple[Position, str] | None:
    """Return the innermost of the student's own lines, and its text."""
    for number, line in reversed(raised.frames):
        piece = program.all_pieces[number]
        lines = _NEWLINE.split(piece.source)
        if line <= len(lines):
            return piece.position(line), clip(one_line(lines[line - 1].strip()), 160)
    return None


def newer_library(raised: Raised) -> str | None:
    """Return the version of Python that added the name whose absence made the code fail."""
    found = _ABSENT_NAME.match(raised.message)
    if not found or raised.types[0] not in ("ImportError", "AttributeError"):
        return None
    name = f"{found['source'] or found['owner']}.{found['imported'] or found['attribute']}"
    return next((version for version, names in _ADDED_IN.items() if name in names.split()), None)


def missing_package(raised: Raised, missing_modules: tuple[str, ...]) -> str | None:
    """Return the package that this machine lacks, if that is why the code failed."""
    if "PermissionError" in raised.types and missing_modules:
        return missing_modules[0]  # It is installed where the sandbox cannot read all of it.
    if "ImportError" not in raised.types:
        return None
    module = raised.module or ""
    package = module.partition(".")[0]
    if package in missing_modules:
        return package
    if "ModuleNotFoundError" in raised.types and module.isidentifier():
        return module[:100]
    # A package that is installed but broken raises under some other name, or none.
    return missing_modules[0] if missing_modules and "cannot import" not in raised.message else None
