"""This module tells from a file's name what it is for, which running the tests cannot show.

`a_solution.py` and `solution/a.py` solve the module `a`, and `starter/a.py` is handed out for it.
"""

import re
from collections.abc import Iterable
from pathlib import Path

_SOLVED = re.compile(
    r"(?<![a-z])(solutions?|soln?|reference|ref|answers?|model|example|exemplar)(?![a-z])", re.I
)
_UNSOLVED = re.compile(
    r"(?<![a-z])(starter|skeleton|template|stubs?|handout|student)(?![a-z])", re.I
)
_PASSING = re.compile(r"(?<![a-z])(pass(ing|es)?|correct|right)[^a-z]*/", re.I)


def is_solved(path: str, module: str = "") -> bool:
    return _has_word(_SOLVED, path, module)


def is_unsolved(path: str, module: str = "") -> bool:
    return _has_word(_UNSOLVED, path, module)


def without_role(stem: str) -> str:
    """Take words such as `solution` and `starter` out of a file's name."""
    return _UNSOLVED.sub("", _SOLVED.sub("", stem)).strip("_-. ")


def copies_of(module: str, paths: Iterable[str]) -> list[str]:
    """Return the files that may be a version of `module`, the least deep first."""
    *packages, last = module.split(".")

    def is_copy(path: Path) -> bool:
        is_named = last.lower() == without_role(path.stem).lower() or last == path.stem
        return is_named and {*packages} <= {*path.parts}

    return sorted((path for path in paths if is_copy(Path(path))), key=lambda p: p.count("/"))


def solution_and_starter(module: str, paths: list[str], is_alone: bool) -> dict[str, str]:
    """Return a module's `reference` and `starter`. If it `is_alone`, `solution.py` solves it."""
    copies = copies_of(module, paths)
    starters = [path for path in copies if is_unsolved(path, module)]
    solved = [path for path in copies if is_solved(path, module) and path not in starters]
    if is_alone:
        solved += [p for p in paths if p not in copies and _SOLVED.fullmatch(Path(p).stem)]
    plain = [path for path in copies if path not in {*starters, *solved}]
    # Sample submissions may lie in folders such as `passing` and `failing`.
    plain.sort(key=lambda path: not _PASSING.search(path))
    # Beside a file that is called the solution, the module's own is what students start from.
    starters += [path for path in plain if solved and "/" not in path]
    found = {"reference": solved or plain, "starter": starters}
    return {key: candidates[0] for key, candidates in found.items() if candidates}


def _has_word(kind: re.Pattern[str], path: str, module: str) -> bool:
    """Return whether a file's path has a word of this kind, outside its module's own name."""
    folder, _, file = path.lower().rpartition("/")
    return bool(kind.search(f"{folder}/{file.replace(module.rpartition('.')[2].lower(), '', 1)}"))
