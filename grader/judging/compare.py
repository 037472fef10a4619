"""Deciding whether a returned value is right. Both sides are plain data, rebuilt by us."""

import runpy
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from grader.common.errors import GraderError
from grader.fixtures.solution import with_helpers
from grader.rubric.model import Compare
from grader.sandbox.child.standins import Shaped, plain
from grader.values.equality import Equality
from grader.values.show import is_whole, show


class CheckerFailed(Exception):
    """The instructor's checker gave no answer, which is not the student's fault."""


class Comparer:
    def __init__(self, compare: Compare, folder: Path) -> None:
        self.compare = compare
        self.equality = Equality(compare.tolerance, compare.types)
        self._folder = folder
        if compare.checker:
            # One process may grade again after the checker has been edited.
            _load_checker.cache_clear()
            _load_checker(folder, compare.checker)

    def equal(self, expected: Any, returned: Any) -> bool:
        if self.equality.difference(expected, returned) is None:
            return True
        return self.compare.ignore_order and self.equality.same_items(expected, returned)

    def difference(self, expected: Any, returned: Any) -> str:
        """Where two unequal values part, for those that are too large to be shown side by side."""
        found = self.equality.difference(expected, returned)
        if not found or not (found.words or found.place):
            return ""
        whole = show(expected)
        if is_whole(whole) and is_whole(show(returned)) and not isinstance(expected, Shaped):
            return ""
        if self.compare.ignore_order and found.place:
            return f"no order of its items is right; as it stands, {found}"
        tolerance = None if found.words else self.compare.tolerance
        within = f", and the tolerance is {tolerance:g}" if tolerance else ""
        return f"{found}{within}" + (f"; expected {whole}" if is_whole(whole) else "")

    def ask_checker(self, arguments: tuple[Any, ...], expected: Any, returned: Any) -> str | None:
        """None for a right answer; otherwise the checker's reason, or an empty string."""
        name = self.compare.checker or ""
        checker = _load_checker(self._folder, name)
        arguments, expected, returned = plain((arguments, expected, returned))
        try:
            answer = checker(arguments, expected, returned)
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
def _load_checker(folder: Path, name: str) -> Callable[..., object]:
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
