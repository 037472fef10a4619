"""A best-first search for up to three edits that make a program right."""

import ast
import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import count
from typing import NamedTuple

from grader.authoring.edits import EditableSource, tokens
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.scopes import bound_names
from grader.fixtures.derived import spread
from grader.insight.fixes.bench import Bench, Example, Line, Outcome
from grader.insight.fixes.mends import Mend, mends
from grader.insight.fixes.phrases import Phrasebook
from grader.sandbox.job import Run

MOST_EDITS = MOST_LINES = 3
_NAMED = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
# The whole search, in candidates. Other work is counted in the same coin.
_EFFORT = 2500
_COST_OF_A_JOB, _COST_OF_REFUTING, _COST_OF_A_TIME_OUT = 15, 100, 1500
_STEPS_A_CANDIDATE, _STEPS_A_CASE, _LISTED_A_CANDIDATE = 1500, 50, 40
_AT_ONCE, _CHEAP = 60, 3.5
_FAILING_EXAMPLES, _PASSING_EXAMPLES = 3, 3
_FOLLOWED_UP, _LEAST_EXAMPLES, _SLOW_VERSIONS_TRIED = 6, 4, 3
_WORTH = {Verdict.PASSED: 1.0, Verdict.WRONG_ANSWER: 0.3}
_COST_OF_AN_EDIT, _REWARD, _HELPED_BEFORE, _REAL_HELP = 3.2, 5.0, 2.0, 2.0
_LAST_RETURN = re.compile(r"\n( {1,4}|\t)return\b(?=.*\s*\Z)")
_NO_PHRASES = Phrasebook([])

Sources = tuple[str, ...]


class Distance(NamedTuple):
    lines: int
    new_tokens: int


def rewritten(program: Program, sources: Sources) -> Program:
    """With `sources` in the order of `all_pieces`."""
    pieces = (
        replace(one, source=new) for one, new in zip(program.all_pieces, sources, strict=True)
    )
    main = tuple(next(pieces) for _ in program.pieces)
    modules = {name: tuple(next(pieces) for _ in own) for name, own in program.modules.items()}
    return replace(program, pieces=main, modules=modules)


def distance(before: Sources, after: Sources) -> Distance:
    lines = added = 0
    for old, new in zip(before, after, strict=True):
        if old != new:
            lines += sum(max(b - a, d - c) for a, b, c, d in differences(old, new))
            added += (Counter(tokens(new)) - Counter(tokens(old))).total()
    return Distance(lines, added)


def differences(old: str, new: str) -> list[tuple[int, int, int, int]]:
    """Lines `a` to `b` of the old text became lines `c` to `d` of the new."""
    blocks = SequenceMatcher(None, old.split("\n"), new.split("\n"), False).get_opcodes()
    return [(a, b, c, d) for kind, a, b, c, d in blocks if kind != "equal"]


def ranked_mends(
    sources: Sources,
    book: Phrasebook,
    given: frozenset[str],
    suspicion: dict[Line, float] | None,
    most: float,
) -> list[tuple[float, int, Mend]]:
    """With each its cost and its piece. `suspicion` adds to a line's cost, or rules it out."""
    parsed = {}
    for number, text in enumerate(sources):
        with suppress(SyntaxError, ValueError, RecursionError):
            parsed[number] = EditableSource(text)
    trees = [source.tree for source in parsed.values()]
    named = [node for tree in trees for node in ast.walk(tree) if isinstance(node, _NAMED)]
    others = given | bound_names(*named, *(node for tree in trees for node in tree.body))
    found = []
    for number, source in parsed.items():
        for mend in mends(source, book, others, most):
            if suspicion is None:
                found.append((mend.cost, number, mend))
            elif costs := [suspicion[number, k] for k in mend.lines if (number, k) in suspicion]:
                found.append((mend.cost + min(costs), number, mend))
    return sorted(found, key=lambda one: one[0])


def made(sources: Sources, number: int, mend: Mend) -> Sources:
    try:
        return (*sources[:number], mend.make(), *sources[number + 1 :])
    except SyntaxError:
        return sources


@dataclass
class _Version:
    """The program after some edits. `untried` are its own edits, the dearest first."""

    sources: Sources
    edits: int
    outcomes: dict[Example, Outcome]
    cost: float = 0.0
    untried: list[tuple[float, int, Mend]] = field(default_factory=list)
    listed_up_to: float = -math.inf

    def passes(self, example: Example) -> bool:
        return example in self.outcomes and self.outcomes[example].verdict is Verdict.PASSED

    @property
    def inexact(self) -> int:
        return sum(example.spelling not in one.replies for example, one in self.outcomes.items())

    @property
    def reached(self) -> set[Line]:
        return {line for one in self.outcomes.values() for line in one.lines}


class Search:
    """`spent` is the number of edits that were needed to make the program run at all."""

    def __init__(
        self,
        program: Program,
        bench: Bench,
        book: Phrasebook,
        given: frozenset[str],
        run: Run,
        spent: int = 0,
    ) -> None:
        self._program, self._bench, self._book, self._given = program, bench, book, given
        self._run, self._spent = run, spent
        self._examples = list(bench.examples)
        self._root = _Version(tuple(piece.source for piece in program.all_pieces), spent, {})
        self._own_tokens = sum(map(_own_work, self._root.sources))
        self._seen = {self._root.sources}
        self._behaviours: Counter[tuple[str, ...]] = Counter()
        self._helped: set[tuple[str, str]] = set()
        self._queue: list[tuple[float, int, _Version]] = []
        self._order, self._patience = count(), _SLOW_VERSIONS_TRIED
        self._effort = 0.0

    def fixes(self) -> Iterator[Sources]:
        """Versions that pass every case, the likeliest first."""
        root = self._root
        self._examine(root)
        self._spare_if_slow(root)
        if self._is_fix(root) or self.was_blind:
            return
        self._push(root, 0)
        while self._queue and self._effort < _EFFORT:
            *_, version = heapq.heappop(self._queue)
            if not version.untried or version.untried[-1][0] > version.listed_up_to + 1:
                self._prepare(version)
            yield from self._follow_up(version, self._screen(version))
            if version.untried or version.listed_up_to < math.inf:
                self._push(version, version.untried[-1][0] if version.untried else _CHEAP)

    @property
    def was_blind(self) -> bool:
        """Whether the program fails only on cases that are too dear to be examples."""
        return all(map(self._root.passes, self._examples))

    def _push(self, version: _Version, next_cost: float) -> None:
        heapq.heappush(self._queue, (version.cost + next_cost, next(self._order), version))

    def _try(
        self, sources: Sources, others: Sequence[Sources], examples: list[Example], telling: int = 0
    ) -> list[dict[Example, Outcome]]:
        """For `sources`, then for each of `others`, which differ from it in one piece."""
        changes = [next(p for p in enumerate(one) if p[1] != sources[p[0]]) for one in others]
        program = rewritten(self._program, sources)
        results = list(
            self._bench.try_out(self._run, program, changes, examples, telling, lines=not telling)
        )
        steps = sum(one.steps + _STEPS_A_CASE for outcomes in results for one in outcomes)
        self._effort += _COST_OF_A_JOB + len(results) + steps / _STEPS_A_CANDIDATE
        return [dict(zip(examples, outcomes, strict=False)) for outcomes in results]

    def _examine(self, version: _Version) -> None:
        (version.outcomes,) = self._try(version.sources, [], self._examples)

    def _spare_if_slow(self, version: _Version) -> None:
        """Code that is slow rather than stuck is searched on the examples that it can finish."""
        done = len(version.outcomes)
        if _LEAST_EXAMPLES <= done < len(self._examples) and self._patience:
            self._patience -= 1
            patient = replace(self._examples[done], steps=10 * (self._examples[done].steps + 100))
            if self._try(version.sources, [], [patient])[0]:
                del self._examples[done:]

    def _prepare(self, version: _Version) -> None:
        """Rank its edits, by how far their lines go with failing (Ochiai's measure)."""
        failing = [one for one in version.outcomes.values() if one.verdict is not Verdict.PASSED]
        failed = Counter(line for one in failing for line in set(one.lines))
        ran = Counter(line for one in version.outcomes.values() for line in set(one.lines))
        suspicion = {
            line: 2 - 2 * times / math.sqrt(len(failing) * ran[line])
            for line, times in failed.items()
        }
        for line in {one.last for one in failing if one.verdict is Verdict.EXCEPTION}:
            suspicion[line] = suspicion.get(line, 0) - 1
        # Most versions are left before the many dear edits' turn comes.
        least, most = version.listed_up_to, _CHEAP if version.listed_up_to < _CHEAP else math.inf
        ranked = ranked_mends(version.sources, self._book, self._given, suspicion or None, most)
        version.listed_up_to, ranked = most, [one for one in ranked if one[2].cost > least]
        untried = [(c - _HELPED_BEFORE * (m.change in self._helped), n, m) for c, n, m in ranked]
        version.untried = sorted(version.untried[::-1] + untried, key=lambda one: one[0])[::-1]
        self._effort += len(ranked) / _LISTED_A_CANDIDATE

    def _screen(self, version: _Version) -> list[tuple[Sources, Mend]]:
        """Try its next edits on a few examples, and give those that look like progress."""
        batch: dict[Sources, Mend] = {}
        while version.untried and len(batch) < _AT_ONCE:
            _, number, mend = version.untried.pop()
            sources = made(version.sources, number, mend)
            if sources not in self._seen:
                self._seen.add(sources)
                batch[sources] = mend
        failing = _varied(version, [e for e in self._examples if not version.passes(e)])
        passing = _varied(version, [e for e in self._examples if version.passes(e)])
        failing, passing = failing[:_FAILING_EXAMPLES], passing[:_PASSING_EXAMPLES]
        if not (failing and batch):
            return []
        before, *results = self._try(version.sources, [*batch], failing + passing, len(failing))
        whole = []
        partly: dict[tuple[str, ...], tuple[float, tuple[Sources, Mend]]] = {}
        for pair, outcomes in zip(batch.items(), results, strict=True):
            if _worth(outcomes) == len(failing + passing):
                whole.append(pair)
            elif (gain := _gain(before, outcomes)) > 0 and version.edits + 1 < MOST_EDITS:
                partly.setdefault(_behaviour(outcomes), (gain, pair))
        best = sorted(partly.values(), key=lambda one: -one[0])[:_FOLLOWED_UP]
        return [pair for pair in (*whole, *(pair for _, pair in best)) if self._is_small(pair[0])]

    def _is_small(self, sources: Sources) -> bool:
        lines, added = distance(self._root.sources, sources)
        is_only_indented = "".join(sources).split() == "".join(self._root.sources).split()
        return added <= self._own_tokens and (lines + self._spent <= MOST_LINES or is_only_indented)

    def _follow_up(self, parent: _Version, found: list[tuple[Sources, Mend]]) -> Iterator[Sources]:
        """Try them on every example. Each is then a fix, a version to go on from, or neither."""
        if not found:
            return
        _, *results = self._try(parent.sources, [one for one, _ in found], self._examples)
        versions = [
            (distance(self._root.sources, sources), mend, _Version(sources, parent.edits + 1, seen))
            for (sources, mend), seen in zip(found, results, strict=True)
        ]
        for size, mend, version in sorted(
            versions, key=lambda v: (v[2].inexact, v[0].lines, v[1].cost)
        ):
            if self._bypasses(version) or self._effort > _EFFORT + 3 * _COST_OF_REFUTING:
                continue
            if all(map(version.passes, version.outcomes)):
                self._spare_if_slow(version)
            if self._is_fix(version):
                yield self._polished(version).sources
            elif version.edits < MOST_EDITS and _gain(parent.outcomes, version.outcomes) > 0:
                self._go_on_from(parent, version, mend, size)

    def _go_on_from(self, parent: _Version, version: _Version, mend: Mend, size: Distance) -> None:
        """Sooner if it mends much, and changes little."""
        behaviour = _behaviour(version.outcomes)
        alike = self._behaviours[behaviour]
        self._behaviours[behaviour] += 1
        if alike < 2:
            start = _worth(self._root.outcomes)
            mended = max(0, _worth(version.outcomes) - start) / max(1, len(self._examples) - start)
            if _worth(version.outcomes) > _worth(parent.outcomes) + _REAL_HELP:
                self._helped.add(mend.change)
            version.cost = (
                _COST_OF_AN_EDIT * math.sqrt(version.edits - self._spent)
                + (mend.cost + size.lines) / 4
                + (size.lines >= MOST_LINES)
                + alike
                - _REWARD * math.sqrt(mended)
            )
            self._push(version, 0)

    def _is_fix(self, version: _Version) -> bool:
        return all(map(version.passes, self._examples)) and not self._is_refuted(version)

    def _polished(self, fix: _Version) -> _Version:
        """Without any part that it does not need, such as an edit that a later one made idle."""
        size = distance(self._root.sources, fix.sources)
        others: list[Sources] = []
        changed: dict[Line, float] = {}
        for number, (old, new) in enumerate(zip(self._root.sources, fix.sources, strict=True)):
            before, after = old.split("\n"), new.split("\n")
            for a, b, c, d in differences(old, new):
                undone = "\n".join([*after[:c], *before[a:b], *after[d:]])
                others.append((*fix.sources[:number], undone, *fix.sources[number + 1 :]))
                changed |= {(number, line + 1): 0.0 for line in range(c, d)}
        ranked = ranked_mends(fix.sources, _NO_PHRASES, self._given, changed, 2.5)
        others += [made(fix.sources, number, mend) for _, number, mend in ranked]
        sizes = {one: distance(self._root.sources, one) for one in others}
        smaller = sorted((one for one in sizes if sizes[one] < size), key=sizes.__getitem__)
        _, *results = self._try(fix.sources, smaller, self._examples) if smaller else [{}]
        for sources, outcomes in zip(smaller, results, strict=True):
            version = _Version(sources, fix.edits, outcomes)
            if not self._bypasses(version) and self._is_fix(version):
                return self._polished(version)
        return fix

    def _bypasses(self, version: _Version) -> bool:
        """Whether it leaves the student's own lines unrun, rather than mending them."""

        def unrun(one: _Version) -> int:
            return sum(len(text.split("\n")) for text in one.sources) - len(one.reached)

        # A new `return` must not take the place of the student's own last one.
        is_whole = all(map(version.passes, self._examples))
        for number, (old, new) in enumerate(zip(self._root.sources, version.sources, strict=True)):
            ending = _LAST_RETURN.search(new)
            if is_whole and ending and new.count("return") > old.count("return"):
                line = number, new.count("\n", 0, ending.end()) + 1
                if line not in version.reached and _LAST_RETURN.search(old):
                    return True
        return unrun(version) > unrun(self._root) + 1

    def _is_refuted(self, version: _Version) -> bool:
        """If so, the case that it fails is an example from now on."""
        verdict, example = self._bench.refute(self._run, rewritten(self._program, version.sources))
        self._effort += _COST_OF_A_TIME_OUT if verdict is Verdict.TIME_LIMIT else _COST_OF_REFUTING
        if example and example not in self._examples:
            self._examples.append(example)
            self._examine(version)
        return verdict is not Verdict.PASSED


def _varied(version: _Version, examples: list[Example]) -> list[Example]:
    """A middling one of each way through the program, then larger ones: the least tell little."""
    ways: dict[object, list[Example]] = {}
    for example in examples:
        if outcome := version.outcomes.get(example):
            ways.setdefault((outcome.verdict, outcome.last), []).append(example)
    middling = (alike[len(alike) // 2] for alike in ways.values())
    return list(dict.fromkeys([*middling, *spread(examples[::-1], 3)]))


def _worth(outcomes: dict[Example, Outcome]) -> float:
    return sum(_WORTH.get(one.verdict, 0) for one in outcomes.values())


def _gain(before: dict[Example, Outcome], after: dict[Example, Outcome]) -> float:
    """Getting further before an error is a little progress too."""
    further = sum(
        one.verdict is Verdict.EXCEPTION is before[example].verdict
        and one.steps > before[example].steps
        for example, one in after.items()
        if example in before
    )
    return _worth(after) - _worth(before) + 0.05 * further


def _behaviour(outcomes: dict[Example, Outcome]) -> tuple[str, ...]:
    return tuple(one.replies for one in outcomes.values())


def _own_work(source: str) -> int:
    """About as many as its tokens, leaving out a `def` line and docstring, which were given."""
    with suppress(SyntaxError, ValueError):
        parts = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.expr))
        return sum(not isinstance(getattr(node, "value", None), str) for node in parts)
    return 0
