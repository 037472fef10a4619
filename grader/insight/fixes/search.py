"""This module searches, best first, for the few edits that make a program right."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, filterfalse

from grader.common.program import Program
from grader.common.record import Verdict
from grader.fixtures.derived import spread
from grader.insight.fixes.bench import Bench, Example, Line
from grader.insight.fixes.ownership import Original
from grader.insight.fixes.progress import Attempts, behaviour, gain, worth
from grader.insight.fixes.ranking import Lender, RankedMend
from grader.insight.fixes.sources import (
    MOST_LINES,
    Mend,
    Sources,
    differences,
    with_mend,
    with_piece,
    with_sources,
)
from grader.sandbox.job import Run

# Edits that remove a certain error are not counted.
_MOST_EDITS = 4
# The whole search is bounded in candidates tried. Other work is counted in the same coin.
_EFFORT = 2500
_EFFORT_OF_A_JOB, _EFFORT_OF_REFUTING, _EFFORT_OF_A_TIME_OUT = 15, 100, 1500
_EFFORT_OF_NO_ANSWER = 3
_STEPS_A_CANDIDATE, _LISTED_A_CANDIDATE = 1500, 20
# Candidates are screened in batches on a few examples, and the best few are then tried on all.
_AT_ONCE, _FOLLOWED_UP = 60, 6
_LEAST_EXAMPLES, _SLOW_VERSIONS_TRIED = 4, 3
# These are in the same units as an edit's cost.
_CHEAP, _COST_OF_AN_EDIT, _REWARD, _HELPED_BEFORE, _COST_TO_POLISH = 3.5, 3.2, 5.0, 2.0, 2.5
_COST_OF_SPOILING, _REAL_HELP = 1.0, 2.0


@dataclass
class _Version:
    """A `_Version` is the program after some edits. `untried` has further ones, dearest first."""

    sources: Sources
    edits: int
    attempts: Attempts
    cost: float = 0.0
    untried: list[RankedMend] = field(default_factory=list)
    listed_up_to: float = -math.inf

    def passes(self, example: Example) -> bool:
        return example in self.attempts and self.attempts[example].verdict is Verdict.PASSED

    @property
    def inexact(self) -> int:
        """Count the answers that are not exactly the reference's, such as 0 for False."""
        pairs = self.attempts.items()
        return sum(example.replies != attempt.replies for example, attempt in pairs)

    @property
    def reached(self) -> set[Line]:
        return {line for attempt in self.attempts.values() for line in attempt.lines}

    @property
    def lines_not_run(self) -> int:
        return sum(len(text.split("\n")) for text in self.sources) - len(self.reached)


class Search:
    """A `Search` looks for one answer's fix. `original` has the text of `program`."""

    def __init__(
        self, program: Program, original: Original, bench: Bench, lender: Lender, run: Run
    ) -> None:
        self._program, self._original = program, original
        self._bench, self._lender, self._run = bench, lender, run
        self._examples = list(bench.examples)
        self._root = _Version(original.sources, 0, {})
        self._seen = {original.sources}
        self._behaviours: Counter[tuple[str, ...]] = Counter()
        self._helped: set[tuple[str, str]] = set()
        self._queue: list[tuple[float, int, _Version]] = []
        self._order, self._patience = count(), _SLOW_VERSIONS_TRIED
        self._effort = 0.0

    def fixes(self) -> Iterator[Sources]:
        """Yield versions that pass every case, the likeliest first."""
        root = self._root
        self._examine(root)
        self._spare_if_slow(root)
        if self._is_fix(root) or self.was_blind:
            return
        self._push(root, 0)
        while self._queue and self._effort < _EFFORT:
            *_, version = heapq.heappop(self._queue)
            if not version.untried or version.untried[-1].cost > version.listed_up_to + 1:
                self._list_edits(version)
            yield from self._follow_up(version, self._screen(version))
            if version.untried or version.listed_up_to < math.inf:
                self._push(version, version.untried[-1].cost if version.untried else _CHEAP)

    @property
    def was_blind(self) -> bool:
        """Return whether the program fails only on cases that are too dear to be examples."""
        return all(map(self._root.passes, self._examples))

    def _push(self, version: _Version, next_cost: float) -> None:
        heapq.heappush(self._queue, (version.cost + next_cost, next(self._order), version))

    def _try(
        self, sources: Sources, others: Sequence[Sources], examples: list[Example], telling: int = 0
    ) -> list[Attempts]:
        """Run `sources`, and then each of `others`, which differ from it in one piece."""
        changes = [
            next((number, text) for number, text in enumerate(other) if text != sources[number])
            for other in others
        ]
        program = with_sources(self._program, sources)
        results = list(
            self._bench.try_out(self._run, program, changes, examples, telling, lines=not telling)
        )
        overhead = self._bench.pace.overhead
        steps = sum(attempt.steps + overhead for result in results for attempt in result)
        unfinished = sum(not result for result in results)
        self._effort += _EFFORT_OF_A_JOB + len(results) + steps / _STEPS_A_CANDIDATE
        self._effort += _EFFORT_OF_NO_ANSWER * unfinished
        return [dict(zip(examples, result, strict=False)) for result in results]

    def _examine(self, version: _Version) -> None:
        (version.attempts,) = self._try(version.sources, [], self._examples)

    def _spare_if_slow(self, version: _Version) -> None:
        """Search code that is slow, rather than stuck, on the examples that it can finish."""
        done = len(version.attempts)
        if _LEAST_EXAMPLES <= done < len(self._examples) and self._patience:
            self._patience -= 1
            patient = replace(self._examples[done], steps=10 * (self._examples[done].steps + 100))
            if self._try(version.sources, [], [patient])[0]:
                del self._examples[done:]

    def _list_edits(self, version: _Version) -> None:
        """List the cheap edits first: most versions are left before the dear ones' turn comes."""
        suspicion = _suspicion(version.attempts)
        if self._original.lines_changed(version.sources) >= MOST_LINES:
            changed = self._original.places_changed(version.sources)
            suspicion = {line: suspicion.get(line, 1.0) for line in changed}
        least, most = version.listed_up_to, _CHEAP if version.listed_up_to < _CHEAP else math.inf
        listed = self._lender.candidates(version.sources, suspicion or None, most)
        new = [
            found._replace(cost=found.cost - _HELPED_BEFORE * (found.mend.change in self._helped))
            for found in listed
            if found.mend.cost > least
        ]
        version.untried = sorted(version.untried[::-1] + new, key=lambda found: found.cost)[::-1]
        version.listed_up_to = most
        self._effort += _EFFORT_OF_A_JOB + len(listed) / _LISTED_A_CANDIDATE

    def _next_batch(self, version: _Version) -> dict[Sources, Mend]:
        batch: dict[Sources, Mend] = {}
        while version.untried and len(batch) < _AT_ONCE:
            _, number, mend = version.untried.pop()
            sources = with_mend(version.sources, number, mend)
            if sources not in self._seen:
                self._seen.add(sources)
                if self._original.has_few_lines_changed(sources):
                    batch[sources] = mend
                else:
                    self._effort += 0.25
        return batch

    def _screen(self, version: _Version) -> list[tuple[Sources, Mend]]:
        """Try a version's next edits on a few examples, and return those that seem to help."""
        batch = self._next_batch(version)
        failing = _varied_examples(version, list(filterfalse(version.passes, self._examples)))
        passing = _varied_examples(version, list(filter(version.passes, self._examples)))
        most = self._bench.pace.screened
        failing, passing = failing[:most], passing[:most]
        if not (failing and batch):
            return []
        before, *results = self._try(version.sources, [*batch], failing + passing, len(failing))
        whole, certain = [], []
        partly: dict[tuple[str, ...], tuple[float, Sources]] = {}
        for sources, attempts in zip(batch, results, strict=True):
            if worth(attempts) == len(failing + passing):
                whole.append(sources)
            elif (help_given := gain(before, attempts)) > 0 and version.edits + 1 < _MOST_EDITS:
                partly.setdefault(
                    behaviour(attempts), (help_given - batch[sources].cost / 20, sources)
                )
            if batch[sources].is_certain:
                certain.append(sources)
        best = [sources for _, sources in sorted(partly.values(), key=lambda pair: -pair[0])]
        chosen = dict.fromkeys([*whole, *certain[:3], *best[:_FOLLOWED_UP]])
        recognisable = filter(self._original.is_recognisable_in, chosen)
        return [(sources, batch[sources]) for sources in recognisable]

    def _follow_up(self, parent: _Version, found: list[tuple[Sources, Mend]]) -> Iterator[Sources]:
        """Try edits on every example. Each gives a fix, a version to go on from, or neither."""
        if not found:
            return
        _, *results = self._try(parent.sources, [sources for sources, _ in found], self._examples)
        versions = [
            (_Version(sources, parent.edits + (not mend.is_certain), attempts), mend)
            for (sources, mend), attempts in zip(found, results, strict=True)
        ]

        def preference(pair: tuple[_Version, Mend]) -> tuple[float, ...]:
            version, mend = pair
            return version.inexact, self._original.lines_changed(version.sources), mend.cost

        for version, mend in sorted(versions, key=preference):
            if self._is_dishonest(version) or self._effort > _EFFORT + 3 * _EFFORT_OF_REFUTING:
                continue
            if all(map(version.passes, version.attempts)):
                self._spare_if_slow(version)
            if self._is_fix(version):
                yield self._polish(version).sources
            elif mend.is_certain or gain(parent.attempts, version.attempts) > 0:
                self._go_on_from(parent, version, mend)

    def _go_on_from(self, parent: _Version, version: _Version, mend: Mend) -> None:
        """Queue a version for further edits: sooner if it mends much and changes little."""
        alike = self._behaviours[behaviour(version.attempts)]
        self._behaviours[behaviour(version.attempts)] += 1
        if version.edits >= _MOST_EDITS or (alike >= 2 and not mend.is_certain):
            return
        start, now = worth(self._root.attempts), worth(version.attempts)
        mended = max(0, now - start) / max(1, len(self._examples) - start)
        if now > worth(parent.attempts) + _REAL_HELP:
            self._helped.add(mend.change)
        lines = self._original.lines_changed(version.sources)
        has_spoilt = not all(map(version.passes, filter(parent.passes, parent.attempts)))
        version.cost = (
            _COST_OF_AN_EDIT * math.sqrt(version.edits)
            + mend.cost / 3
            + lines / 4
            + (lines >= MOST_LINES > self._original.lines_spent)
            + min(alike, 1)
            + _COST_OF_SPOILING * has_spoilt
            - _REWARD * mended**0.7
        )
        self._push(version, 0)

    def _is_fix(self, version: _Version) -> bool:
        return all(map(version.passes, self._examples)) and not self._is_refuted(version)

    def _polish(self, fix: _Version) -> _Version:
        """Return a fix without any part that it does not need, such as a call that does nothing."""
        original, others = self._original, []
        for number, (old, new) in enumerate(zip(original.sources, fix.sources, strict=True)):
            old_lines = old.split("\n")
            for before, after in differences(old, new):
                # A run of changed lines is undone whole, and line by line.
                pairs = zip(before, after, strict=False)
                for was, now in [
                    (before, after),
                    *((range(a, a + 1), range(b, b + 1)) for a, b in pairs),
                ]:
                    undone = new.split("\n")
                    undone[now.start : now.stop] = old_lines[was.start : was.stop]
                    others.append(with_piece(fix.sources, number, "\n".join(undone)))
        changed = dict.fromkeys(original.places_changed(fix.sources), 0.0)
        candidates = Lender(self._lender.given).candidates(fix.sources, changed, _COST_TO_POLISH)
        others += [with_mend(fix.sources, number, mend) for _, number, mend in candidates]
        size = original.size_of(fix.sources)
        sizes = {other: original.size_of(other) for other in others}
        smaller = sorted((other for other in sizes if sizes[other] < size), key=sizes.__getitem__)
        _, *results = self._try(fix.sources, smaller, self._examples) if smaller else [{}]
        for sources, attempts in zip(smaller, results, strict=True):
            version = _Version(sources, fix.edits, attempts)
            if not self._is_dishonest(version) and self._is_fix(version):
                return self._polish(version)
        return fix

    def _is_dishonest(self, version: _Version) -> bool:
        """Return whether a version gets round the student's own lines, rather than mending them."""
        if all(map(version.passes, self._examples)):
            if self._original.is_bypassed_in(version.sources, version.reached):
                return True
            # With so few cases, a value that merely fits them would pass.
            is_thinly_tested = len(self._examples) < _LEAST_EXAMPLES
            if is_thinly_tested and self._original.is_hard_coded_in(version.sources):
                return True
        return version.lines_not_run > self._root.lines_not_run + 1

    def _is_refuted(self, version: _Version) -> bool:
        """Run a version on all cases, as grading would. One that it fails becomes an example."""
        refutation = self._bench.refute(self._run, with_sources(self._program, version.sources))
        if refutation is None:
            return False
        verdict, example = refutation
        timed_out = verdict is Verdict.TIME_LIMIT
        self._effort += _EFFORT_OF_A_TIME_OUT if timed_out else _EFFORT_OF_REFUTING
        if example and example not in self._examples:
            self._examples.append(example)
            self._examine(version)
        return True


def _suspicion(attempts: Attempts) -> dict[Line, float]:
    """Return a cost for each line that a failing example runs, by Ochiai's measure."""
    failing = [attempt for attempt in attempts.values() if attempt.verdict is not Verdict.PASSED]
    failed = Counter(line for attempt in failing for line in set(attempt.lines))
    ran = Counter(line for attempt in attempts.values() for line in set(attempt.lines))
    costs = {
        line: 2 - 2 * times / math.sqrt(len(failing) * ran[line]) for line, times in failed.items()
    }
    for line in {attempt.last for attempt in failing if attempt.verdict is Verdict.EXCEPTION}:
        costs[line] = costs.get(line, 0) - 1
    return costs


def _varied_examples(version: _Version, examples: list[Example]) -> list[Example]:
    """Return a middling example of each way through the program, and then larger ones."""
    ways: dict[object, list[Example]] = {}
    for example in examples:
        if attempt := version.attempts.get(example):
            ways.setdefault((attempt.verdict, attempt.last), []).append(example)
    middling = (alike[len(alike) // 2] for alike in ways.values())
    return list(dict.fromkeys([*middling, *spread(examples[::-1], 3)]))
