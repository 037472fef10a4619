"""Deciding whether a returned value is right. Both sides are plain data, rebuilt by us."""

import cmath
import copy
import runpy
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any

from grader.common.errors import GraderError
from grader.rubric.model import Compare

_ORDERED = (list, tuple, deque)


class CheckerFailed(Exception):
    """The instructor's checker gave no answer, which is not the student's fault."""


class Comparer:
    def __init__(self, compare: Compare, folder: Path) -> None:
        self.compare = compare
        self._folder = folder
        if compare.checker:
            _load_checker(folder, compare.checker)

    def equal(self, expected: Any, returned: Any) -> bool:
        tolerance = self.compare.tolerance
        if _close(expected, returned, tolerance):
            return True
        return self.compare.ignore_order and same_items(expected, returned, tolerance)

    def difference(self, expected: Any, returned: Any) -> str:
        """Where two unequal values part, for those that are too large to be shown side by side."""
        return ""

    def ask_checker(self, arguments: tuple[Any, ...], expected: Any, returned: Any) -> str | None:
        """None for a right answer; otherwise the checker's reason, or an empty string."""
        name = self.compare.checker or ""
        checker = _load_checker(self._folder, name)
        try:
            answer = checker(*copy.deepcopy((arguments, expected)), returned)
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
    try:
        checker: Callable[..., object] = runpy.run_path(str(folder / file))[function]
    except (Exception, SystemExit) as error:
        raise GraderError(
            f"{folder / file}: the checker `{function}` cannot be loaded: "
            f"{type(error).__name__}: {error}. Correct that file."
        ) from None
    return checker


def _close(expected: Any, returned: Any, tolerance: float | None) -> bool:
    """`==`, except that NaN equals NaN and floats may be within `tolerance`."""
    if expected == returned:
        return True
    if isinstance(expected, Number) and isinstance(returned, Number):
        return _close_numbers(expected, returned, tolerance)
    if type(expected) is not type(returned):
        return False
    if isinstance(expected, _ORDERED):
        return len(expected) == len(returned) and all(
            _close(one, other, tolerance) for one, other in zip(expected, returned, strict=True)
        )
    if isinstance(expected, dict):
        return expected.keys() == returned.keys() and all(
            _close(expected[key], returned[key], tolerance) for key in expected
        )
    return isinstance(expected, set | frozenset) and same_items(expected, returned, tolerance)


def _close_numbers(expected: Any, returned: Any, tolerance: float | None) -> bool:
    if expected != expected or returned != returned:
        return bool(expected != expected and returned != returned)
    if tolerance is None or not any(
        isinstance(one, float | complex | Decimal) for one in (expected, returned)
    ):
        return False
    try:
        one, other = complex(expected), complex(returned)
        return cmath.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance)
    except OverflowError:
        return False


def same_items(expected: Any, returned: Any, tolerance: float | None = None) -> bool:
    """Whether two collections of one type hold the same items as often, in any order."""
    collections = (*_ORDERED, set, frozenset)
    if type(expected) is not type(returned) or not isinstance(expected, collections):
        return False
    if len(expected) != len(returned):
        return False
    with suppress(TypeError):
        if Counter(expected) == Counter(returned):
            return True
    wanted, spare = list(expected), list(returned)
    with suppress(TypeError, ArithmeticError):
        # Sorted, each item meets its partner first.
        wanted, spare = sorted(wanted), sorted(spare)
    spare.reverse()
    for item in wanted:
        places = range(len(spare) - 1, -1, -1)
        place = next((at for at in places if _close(item, spare[at], tolerance)), None)
        if place is None:
            return False
        del spare[place]
    return True


def _same_shape(expected: Any, returned: Any) -> bool:
    if type(expected) is not type(returned):
        return False
    if isinstance(expected, tuple):
        return len(expected) == len(returned) and all(map(_same_shape, expected, returned))
    if isinstance(expected, list) and expected:
        kinds = set(map(type, expected))
        return all(type(item) in kinds for item in returned)
    return True
