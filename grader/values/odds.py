"""This module tells whether two samples of random values have the same odds.

Each event, such as "the value is 6" or "its mean is at most 3.2", is counted in both samples and
put to Fisher's exact test. The level is divided among all the events that the two samples together
could offer (Bonferroni's rule). So the bound on false alarms holds for any distribution and any
size of sample, though the events are chosen after looking.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

from grader.values.traits import Trait

# For each trait, by name, how often each of its values came up.
Counts = dict[str, Counter[Trait]]
# The same in JSON data of bounded size: how many different values there were, and a row for each
# of some. A row has the value, its count and, for a number, the count of smaller ones.
Tally = dict[str, tuple[int, list[list[Any]]]]
Relation = Literal["equal", "below", "above"]

_MOST_ROWS = 128
_QUANTILES = 24
_COMMONEST = 12
# Equal to it, below it or above it, and each too often or too seldom.
_TESTS_OF_A_VALUE = 6
# A count within so many standard deviations is not worth the exact calculation.
_UNREMARKABLE = 2.5


@dataclass(frozen=True)
class Gap:
    """A `Gap` sets how often an event came up for a student against how often for the reference.

    It came up `seen` times in the student's `runs`, and `usual` times in `reference_runs`.
    """

    trait: str
    relation: Relation
    value: Trait
    seen: int
    runs: int
    usual: int
    reference_runs: int

    @property
    def is_too_often(self) -> bool:
        return self.seen * self.reference_runs > self.usual * self.runs

    @property
    def p_value(self) -> float:
        """Return how likely so large a gap in this direction is, if the odds are the same."""
        runs, total = self.runs, self.runs + self.reference_runs
        both = self.seen + self.usual
        mean = runs * both / total
        variance = mean * (1 - both / total) * self.reference_runs / total
        if (self.seen - mean) ** 2 <= _UNREMARKABLE**2 * variance:
            return 1.0
        if self.seen > mean:
            return _upper_tail(self.seen, runs, both, total)
        return _upper_tail(runs - self.seen, runs, total - both, total)


def count_traits(outcomes: Iterable[tuple[Mapping[str, Trait], int]]) -> Counts:
    """Add up outcomes, each given as its traits and how often it came up."""
    counts: Counts = defaultdict(Counter)
    for traits, times in outcomes:
        for name, value in traits.items():
            counts[name][value] += times
    return dict(counts)


def tally(counts: Counts) -> Tally:
    """Keep every value of a trait that has few, and otherwise the commonest and some quantiles."""
    kept: Tally = {}
    for name, seen in counts.items():
        numbers = _Numbers(seen)
        values: Iterable[Trait] = seen
        if len(seen) > _MOST_ROWS:
            common = (value for value, times in seen.most_common(_COMMONEST) if times > 2)
            values = {*common, *numbers.quantiles()}
        rows = [
            [value, seen[value], *([] if isinstance(value, str) else [numbers.below(value)])]
            for value in sorted(values, key=lambda value: (isinstance(value, str), value))
        ]
        kept[name] = len(seen), rows
    return kept


def count_tests(reference: Tally, counts: Counts) -> int:
    """Return a bound on the number of tests that the two samples together could offer."""
    values = sum(different for different, _ in reference.values()) + sum(map(len, counts.values()))
    return _TESTS_OF_A_VALUE * values


def gaps(reference: Tally, reference_runs: int, counts: Counts, runs: int) -> Iterator[Gap]:
    """Yield each event whose count is known in both samples, in the order of the traits."""
    for name, (different, rows) in reference.items():
        seen = counts.get(name, Counter())
        events: list[tuple[Relation, Trait, int, int]] = [
            ("equal", value, seen[value], usual) for value, usual, *_ in rows
        ]
        if different == len(rows):
            known = {row[0] for row in rows}
            events += [("equal", value, seen[value], 0) for value in seen if value not in known]
        numbers, ranked = _Numbers(seen), [row for row in rows if len(row) > 2]
        for value, usual, below in ranked:
            above = ranked[-1][1] + ranked[-1][2] - usual - below
            events.append(("below", value, numbers.below(value), below))
            events.append(("above", value, numbers.above(value), above))
        for relation, value, times, usual in events:
            yield Gap(name, relation, value, times, runs, usual, reference_runs)


class _Numbers:
    """This class keeps the numbers among a trait's values in order, to count by rank."""

    def __init__(self, seen: Counter[Trait]) -> None:
        self._values = sorted(value for value in seen if not isinstance(value, str))
        self._before = list(accumulate((seen[value] for value in self._values), initial=0))

    def below(self, value: Any) -> int:
        return self._before[bisect_left(self._values, value)]

    def above(self, value: Any) -> int:
        return self._before[-1] - self._before[bisect_right(self._values, value)]

    def quantiles(self) -> list[Trait]:
        """Return evenly spaced values from the smallest to the largest, and more in the tails."""
        shares = (*(step / _QUANTILES for step in range(_QUANTILES + 1)), 0.003, 0.01, 0.99, 0.997)
        ranks = (share * (self._before[-1] - 1) for share in shares if self._values)
        return [self._values[bisect_right(self._before, rank) - 1] for rank in ranks]


def _upper_tail(least: int, drawn: int, marked: int, total: int) -> float:
    """Return the chance of drawing at least so many marked items, which is above the average."""
    term = math.exp(
        _log_choose(marked, least)
        + _log_choose(total - marked, drawn - least)
        - _log_choose(total, drawn)
    )
    tail = 0.0
    for count in range(least, min(drawn, marked) + 1):
        tail += term
        term *= (marked - count) * (drawn - count)
        term /= (count + 1) * (total - marked - drawn + count + 1)
        if term <= tail * 1e-12:
            break
    return tail


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
