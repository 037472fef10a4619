"""Explaining an exception: what it was, at which of the student's lines, and what to try."""

import builtins
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from grader.common.program import LeftOut, Position, Program
from grader.common.scopes import names_visible_at
from grader.common.text import clip, one_line
from grader.extract.syntax import Fault, parse
from grader.sandbox.case import Raised
from grader.sandbox.child.surroundings import NO_INPUT

_NEWLINE = re.compile(r"\r\n|\r|\n")
# The first entry whose class and words both match gives the hint.
_HINTS = (
    (
        "RecursionError",
        "",
        "The recursion went deeper than Python's limit. Check that it always reaches a base "
        "case; if it does, work upwards in a loop instead.",
    ),
    ("EOFError", NO_INPUT, "Take the input from the function's arguments, not from input()."),
    ("SystemExit", "", "exit() ends the whole program. Use `return` to give an answer."),
    ("NotImplementedError", "", "Remove the `raise` line once the function is written."),
    (
        "PermissionError",
        "",
        "While it is graded, code may use its own folder but no other file, no network and no "
        "other process.",
    ),
    ("FileNotFoundError", "", "Only files that were handed in or handed out are there."),
    ("IndexError", "", "Check the length of the list against its largest index, for small inputs."),
    (
        "UnboundLocalError",
        "",
        "The name is read before this call has set it. Set it first, on every path, or declare "
        "it `global`.",
    ),
    (
        "OverflowError",
        "",
        "The number outgrew a float or a NumPy integer (overflow). Python's own integers, in a "
        "plain list, have no limit.",
    ),
    ("TypeError", "NoneType", "A value is None. Does every path of each function `return` one?"),
    ("TypeError", "positional argument", "Keep the parameters that the assignment gives."),
    ("ValueError", "integer string conversion", "Do not print or `str()` so long a number."),
)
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
    name, message = one_line(raised.types[0]), clip(one_line(raised.message), 300)
    return f"{name}: {message}" if message else name


def hint_for(raised: Raised, program: Program, typed: bool = False) -> str:
    """`typed` if the case has input for `input()` to read."""
    if raised.message == NO_INPUT and typed:
        return "It asked for more input than this case types in. Check when it should stop asking."
    if "TypeError" in raised.types and "positional argument" in raised.message and raised.frames:
        return "The call on this line and the `def` differ in their number of arguments."
    if "NameError" in raised.types and "UnboundLocalError" not in raised.types:
        return _unknown_name(raised, program)
    return next(
        (hint for kind, words, hint in _HINTS if kind in raised.types and words in raised.message),
        "",
    )


def near_name_left_out(raised: Raised, program: Program, left_out: Iterable[LeftOut]) -> str:
    """A definition is left out when the only use of it is misspelt."""
    defined = {
        found[1]: one.origin
        for one in left_out
        if (found := re.match(r"(?:def |class |(?=\w+ *=))(\w+)", one.first_line))
    }
    near = _nearest(raised, program, defined)
    return f"`{near}`, at {defined[near]}, is spelt nearly the same." if near else ""


def _nearest(raised: Raised, program: Program, known: Iterable[str]) -> str:
    place = failing_line(raised, program)
    name = re.match(r"name '(\w+)'", raised.message)
    # Only a name from the line itself: a message can be made to say anything.
    if not (place and name and name[1] in re.findall(r"\w+", place[1])):
        return ""
    return "".join(get_close_matches(name[1], sorted({*known} - {name[1]}), 1, 0.7))


def _unknown_name(raised: Raised, program: Program) -> str:
    place = failing_line(raised, program)
    in_scope = _names_known_at(program, *raised.frames[-1]) if place else ()
    if near := _nearest(raised, program, [*in_scope, *dir(builtins)]):
        return f"Did you mean `{near}`?"
    if place and place[0].cell is not None:
        return (
            "Check its spelling, and that the code which defines it is still in the file: a "
            "notebook remembers cells that have been deleted."
        )
    return "Check its spelling, and that it is defined or imported before this line runs."


def _names_known_at(program: Program, failing: int, line: int) -> Iterator[str]:
    """Yield the program's global names, and the local ones at a line of the piece that failed."""
    for number, piece in enumerate(program.all_pieces):
        if not isinstance(statements := parse(piece.source), Fault):
            yield from names_visible_at(statements, line if number == failing else None)


def failing_line(raised: Raised, program: Program) -> tuple[Position, str] | None:
    """The innermost of the student's own lines, and its text."""
    for number, line in reversed(raised.frames):
        piece = program.all_pieces[number]
        lines = _NEWLINE.split(piece.source)
        if line <= len(lines):
            return piece.position(line), clip(one_line(lines[line - 1].strip()), 160)
    return None


def newer_library(raised: Raised) -> str | None:
    """The version of Python that added the name whose absence made the code fail."""
    found = _ABSENT_NAME.match(raised.message)
    if not found or raised.types[0] not in ("ImportError", "AttributeError"):
        return None
    name = f"{found['source'] or found['owner']}.{found['imported'] or found['attribute']}"
    return next((version for version, names in _ADDED_IN.items() if name in names.split()), None)


def missing_package(raised: Raised, missing_modules: tuple[str, ...]) -> str | None:
    """The package that this machine lacks, if that is why the code failed."""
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
