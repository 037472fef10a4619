"""Which files student code may touch, whichever layer enforces it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from grader.sandbox.interpreter import Interpreter

_OWN_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Access:
    """Real paths. `hidden` stay unreadable even where they lie inside one of `roots`."""

    roots: tuple[str, ...]
    hidden: tuple[str, ...]
    data: tuple[str, ...]
    scratch: str


def plan_access(
    interpreter: Interpreter, scratch: str, data: Iterable[Path], private: Iterable[Path]
) -> Access:
    # An installed grader carries the example assignments, with their answers.
    copies = [Path(folder, _OWN_PACKAGE.name) for folder in interpreter.packages]
    hidden = {os.path.realpath(path) for path in (*private, _OWN_PACKAGE, *copies) if path.exists()}
    return Access(
        roots=tuple(interpreter.roots),
        hidden=tuple(sorted(hidden)),
        data=tuple(os.path.realpath(path) for path in data),
        scratch=scratch,
    )


def lies_inside(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)
