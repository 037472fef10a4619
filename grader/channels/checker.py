"""This module calls the instructor's own function for judging an answer.

That function is given only plain data, which we have rebuilt.
"""

import runpy
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from grader.common.errors import GraderError
from grader.extract.solution import with_helpers
from grader.sandbox.child.standins import plain


class CheckerFailed(Exception):
    """The instructor's checker gave no answer, which is not the student's fault."""


class Checker:
    """A `Checker` calls the function that `name`, written `file.py:function`, stands for."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        # One process may grade again after the checker has been edited.
        _load.cache_clear()
        _load(folder, name)

    def objection(self, arguments: tuple[Any, ...], expected: Any, returned: Any) -> str | None:
        """Return None for a right answer, and else the checker's reason, which may be empty."""
        name = self._name
        arguments, expected, returned = plain((arguments, expected, returned))
        try:
            answer = _load(self._folder, name)(arguments, expected, returned)
        except (Exception, SystemExit) as error:
            # A checker need not guard against a value of quite another shape, such as None.
            if not _same_shape(expected, returned):
                return ""
            raise CheckerFailed(f"the checker {name} raised {type(error).__name__}") from error
        if isinstance(answer, str):
            return answer
        if type(answer).__name__ not in ("bool", "bool_"):
            raise CheckerFailed(f"the checker {name} returned neither True, False nor a reason")
        return None if answer else ""


@cache
def _load(folder: Path, name: str) -> Callable[..., object]:
    """Import a checker afresh, with any helpers of its own, and return its function."""
    file, _, function = name.rpartition(":")
    for helper in with_helpers(folder / file):
        loaded = getattr(sys.modules.get(helper.stem), "__file__", None)
        if loaded and helper.stem != "__main__" and Path(loaded).resolve() == helper.resolve():
            del sys.modules[helper.stem]
    try:
        checker: Callable[..., object] = runpy.run_path(str(folder / file))[function]
    except (Exception, SystemExit) as error:
        raise GraderError(
            f"{folder / file}: the checker `{function}` cannot be loaded: "
            f"{type(error).__name__}: {error}. Correct that file."
        ) from None
    return checker


def _same_shape(expected: Any, returned: Any) -> bool:
    if type(expected) is not type(returned):
        return False
    if isinstance(expected, tuple):
        return len(expected) == len(returned) and all(map(_same_shape, expected, returned))
    if isinstance(expected, list) and expected:
        kinds = set(map(type, expected))
        return all(type(item) in kinds for item in returned)
    return True
