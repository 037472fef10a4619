"""This module tells rounding residue, such as 1.85e-17 for 0, from a truly small answer."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

# Nothing larger is ever taken for residue.
LARGEST_RESIDUE = 1e-6
# With no other answer to go by, the calculation is taken to be on numbers near 1.
_LARGEST_ALONE = 1e-12
# Residue lies between these shares of the numbers that it comes from.
_LEAST_SHARE, _GREATEST_SHARE = 1e-18, 1e-12
# Two numbers within this factor are of one size.
_ALIKE = 1e3


class Magnitudes:
    """`Magnitudes` gathers the sizes of the floats in a group's answers, when first needed."""

    def __init__(self, gather: Callable[[], Iterable[float]]) -> None:
        self._gather = gather

    @cached_property
    def sizes(self) -> list[float]:
        return sorted({abs(number) for number in self._gather() if number})

    def next_above(self, size: float) -> float | None:
        """Return the smallest of the answers that are far larger than `size`, if any is."""
        place = bisect_right(self.sizes, size * _ALIKE)
        return self.sizes[place] if place < len(self.sizes) else None


@dataclass(frozen=True)
class Residue:
    """`Residue` judges whether two tiny floats in one answer both stand for zero.

    `noise` is how far rounding moves the answer's tiny floats, as found by nudging the reference's
    inputs. It is 0 if they held steady, and None if the inputs could not be nudged.
    """

    magnitudes: Magnitudes
    noise: float | None

    def is_certain(self, expected: complex, returned: complex) -> bool:
        """Return whether both numbers surely stand for zero."""
        size = _larger(expected, returned)
        if not size < LARGEST_RESIDUE:
            return False
        if self.noise and size <= self.noise:
            return True
        scale = self.magnitudes.next_above(size)
        if scale is None:
            return not self.magnitudes.sizes and size < _LARGEST_ALONE
        if size > scale * _GREATEST_SHARE:
            return False
        return not expected or (self.noise != 0 and abs(expected) > scale * _LEAST_SHARE)

    def is_possible(self, expected: complex, returned: complex) -> bool:
        """Return whether both numbers may stand for zero, so that a person should decide."""
        size = _larger(expected, returned)
        if not size < LARGEST_RESIDUE or self.is_certain(expected, returned):
            return size < LARGEST_RESIDUE
        scale = self.magnitudes.next_above(size)
        if self.noise != 0:
            return bool(expected) and size < (scale or 1) * _GREATEST_SHARE
        # Residue can hold steady too, as that of `x * cos(pi / 2)` does.
        return bool(
            scale and scale * _LEAST_SHARE < abs(expected) <= size < scale * _GREATEST_SHARE
        )


def _larger(expected: complex, returned: complex) -> float:
    """Return the larger size of the two. NaN is near nothing."""
    sizes = abs(expected), abs(returned)
    return math.inf if any(map(math.isnan, sizes)) else max(sizes)
