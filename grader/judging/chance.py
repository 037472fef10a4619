"""This module judges a group whose answers depend on chance, by running it many times.

Everyone's runs have the same seeds, so the same submission always gets the same marks.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from grader.channels import Comparison, Difference
from grader.channels.base import Channel
from grader.channels.chance import CHANCE, Oddity, Sample, can_be_counted, types_in
from grader.channels.value import is_a_variable
from grader.common.feedback import Hold
from grader.common.files import digest
from grader.common.program import Program
from grader.judging.group import GroupExpectation, GroupOutcome
from grader.sandbox.case import Case, Seen, by_case, pack_cases
from grader.sandbox.job import Ending, Job, Run
from grader.values.odds import Counts, Gap, count_tests, gaps

# How often a right answer may fail a group, by its odds and by a slip in what should not vary.
# Over two looks, that is under one in a million.
LEVEL, _SLIP_LEVEL = 4e-7, 5e-8
# A sample that is this unlikely, though not unlikely enough to fail, is followed by a larger one.
SUSPICIOUS = 1e-3
# Among many events some are always that unlikely, so right answers get one only this often.
_SECOND_LOOKS = 0.1
SECOND_LOOK = 5
SAME_SEED_RUNS = 5
# The first seed of each sample. They are far enough apart to share none.
FIRST_SEED, _SECOND_SEED, REFERENCE_SEED = 10_000, 20_000, 50_000
_LEAST_CPU = 10.0
_SEEDERS = {"seed", "Random", "RandomState", "default_rng", "PCG64", "MT19937"}

_WAITS = "The marks wait for a person."
_OWN_SEED = Hold(
    "code that sets its own seed",
    f"The code sets its own random seed, so its odds cannot be measured. {_WAITS}",
)
_UNCOUNTED = Hold(
    "random answers that cannot be counted",
    f"Such answers cannot be judged by how often they come up. {_WAITS}",
)
_TOO_SLOW = Hold(
    "too few random runs",
    f"It stopped or met a limit when it was run many times, to measure its odds. {_WAITS}",
)
_CLOSER = Hold(
    "a steadier estimate",
    f"It varies less than the model solution does, so it may be a better estimate. {_WAITS}",
)
_MORE_TEXT = Hold(
    "random answers among other text",
    f"It prints other text than the model solution does, perhaps only around the answer. {_WAITS}",
)


def take_runs(
    job: Job, cases: Sequence[Case], runs: int, is_fresh: bool, seed: int, run_job: Run
) -> list[list[tuple[Seen, ...]]]:
    """Run each case many times, and return each one's runs. If a limit is met, there are fewer.

    With `is_fresh`, every run starts from the top in a new process.
    """
    cpu = max(job.limits.cpu, _LEAST_CPU)
    wall, room = max(job.limits.wall, 3 * cpu), 16 * job.limits.result
    limits = replace(job.limits, cpu=cpu, wall=wall, result=room)
    batch = list(cases) * (1 if is_fresh else runs)
    watch = tuple(dict.fromkeys((*job.watch, CHANCE)))
    options = {"sampling": True, "in_one_process": not is_fresh}
    job = replace(job, inputs=pack_cases(batch), limits=limits, watch=watch, options=options)
    taken: list[tuple[Seen, ...]] = []
    spent = 0.0
    for number in range(runs if is_fresh else 1):
        conditions = replace(job.conditions, random_seed=seed + number)
        observation = run_job(replace(job, conditions=conditions))
        taken += (seen for _, seen in by_case(batch, observation.seen))
        spent += observation.cpu
        is_whole = observation.ending is Ending.FINISHED and observation.loaded
        if not is_whole or spent > 10 * cpu:
            break
    return [taken[number :: len(cases)] for number in range(len(cases))]


def take_trusted_runs(
    job: Job, cases: Sequence[Case], runs: int, is_fresh: bool, seed: int, run_job: Run
) -> list[list[tuple[Seen, ...]]]:
    """Run the instructor's own code many times, as `take_runs` does but with fewer processes.

    A program is trusted to leave nothing behind for its next run, so one process is tried first.
    """
    if is_fresh and job.program.script:
        taken = take_runs(job, cases, runs, False, seed, run_job)
        if len(taken[-1]) == runs:
            return taken
    return take_runs(job, cases, runs, is_fresh, seed, run_job)


def unlikely_gaps(
    compared: Sequence[tuple[dict[str, Any], Counts, int]], level: float = LEVEL
) -> tuple[list[Gap | None], bool]:
    """Test several tallies of the reference's at once, each against some counts in so many runs.

    Return the plainest gap in each that is too large for chance, and whether any is suspicious.
    """
    tests = sum(count_tests(stored["tally"], counts) for stored, counts, _ in compared)
    found, is_suspicious = [], False
    for stored, counts, runs in compared:
        rated = [(gap.p_value, gap) for gap in gaps(stored["tally"], stored["of"], counts, runs)]
        unusual = min(SUSPICIOUS, _SECOND_LOOKS / (len(rated) or 1))
        is_suspicious |= any(p_value < unusual for p_value, _ in rated)
        found.append(_plainest([pair for pair in rated if pair[0] < level / tests]))
    return found, is_suspicious


def _plainest(rated: list[tuple[float, Gap]]) -> Gap | None:
    """Prefer what never happens in one sample, then the first trait, then the surest gap."""
    order = list(dict.fromkeys(gap.trait for _, gap in rated))

    def obscurity(pair: tuple[float, Gap]) -> tuple[bool, int, bool, float, int]:
        p_value, gap = pair
        is_matter_of_degree = bool(gap.seen and gap.usual)
        is_range = gap.relation != "equal"
        return is_matter_of_degree, order.index(gap.trait), is_range, p_value, -gap.seen

    return min(rated, key=obscurity)[1] if rated else None


@dataclass(frozen=True, kw_only=True)
class ChanceExpectation(GroupExpectation):
    """A `ChanceExpectation` is a group of cases in which some answers depend on chance.

    Whatever does not vary is compared as usual. It `trusts_the_code` only where that is the
    instructor's, which makes its many runs cheaper.
    """

    trusts_the_code: bool = False

    def run(self, program: Program, run_job: Run) -> "ChanceOutcome":
        once = super().run(program, run_job)
        outcome = ChanceOutcome(self, program, once.observation)
        if outcome.observation.ending is not Ending.FINISHED or not outcome.observation.loaded:
            return outcome
        numbers = [number for number in self.odds if number not in outcome.differences]
        found = _Inquiry(outcome, run_job).differences(numbers) if numbers else {}
        return replace(outcome, in_odds=found)

    @cached_property
    def odds(self) -> dict[int, dict[int, dict[str, Any]]]:
        """Return the odds of each case that has any, by its number."""
        return {
            number: answered.odds for number, answered in enumerate(self.cases) if answered.odds
        }


@dataclass(frozen=True)
class ChanceOutcome(GroupOutcome):
    """A `ChanceOutcome` is what a program did with a group whose answers depend on chance.

    `observation` is of one run of each case. `in_odds` has what only many runs showed.
    """

    expectation: ChanceExpectation
    in_odds: dict[int, Difference] = field(default_factory=dict)

    @property
    def fails_by_its_odds(self) -> bool:
        return bool(self.in_odds)

    @property
    def cases_can_interfere(self) -> bool:
        """Return False, since answers that depend on chance differ in any order of the cases."""
        return False

    @property
    def typical_steps(self) -> Sequence[Seen]:
        """Put what is wrong with a step's odds in place of its one run, which shows only luck."""
        steps = list(self.observation.seen)
        for number, odds in self.expectation.odds.items():
            found, start = self.differences.get(number), self.expectation.starts[number]
            for step in odds if number < self.finished else ():
                if found is None or found.step != step:
                    steps[start + step] = Seen()
                elif found.channel is CHANCE:
                    steps[start + step] = Seen(encoded=found.detail.signature(found.seen))
        return steps

    @property
    def signature(self) -> str:
        in_odds = [seen.encoded for seen in self.typical_steps] if self.in_odds else []
        return super().signature and digest(super().signature, in_odds)[:12]

    @cached_property
    def differences(self) -> dict[int, Difference]:
        group, found = self.expectation, dict(self.in_odds)
        for number, difference in super().differences.items():
            if number not in group.odds:
                found[number] = difference
            elif steady := steady_difference(group, number, self.seen_in(number)):
                found[number] = steady
        return dict(sorted(found.items()))


def steady_difference(
    group: ChanceExpectation, number: int, all_seen: Sequence[Seen]
) -> Difference | None:
    """Find where one run of a case is wrong in a way that does not depend on chance."""
    answered = group.cases[number]
    for step, (answer, seen) in enumerate(zip(answered.answers, all_seen, strict=False)):
        odds = group.odds[number].get(step, {})
        if seen.raised and set(seen.raised.types) & set(odds.get("raises", ())):
            continue
        comparison = Comparison(answered.case, step, answer, seen, group.rules)
        for channel in group.rules.compared:
            varies = channel.name in odds.get("channels", ())
            difference = channel.compare(comparison) if seen.raised or not varies else None
            if difference and (difference.error or not varies):
                return difference
    return None


class _Inquiry:
    """An `_Inquiry` runs a program many times, and compares its odds with the reference's."""

    def __init__(self, outcome: ChanceOutcome, run_job: Run) -> None:
        self._outcome, self._group, self._run_job = outcome, outcome.expectation, run_job
        self._source = "\n".join(piece.source for piece in outcome.program.all_pieces)
        plan = next(odds for steps in self._group.odds.values() for odds in steps.values())
        self._runs: int = plan["runs"]
        self._is_fresh: bool = plan["fresh"]

    def differences(self, numbers: list[int]) -> dict[int, Difference]:
        """Return, by number, those of these cases that fail or that must wait for a person."""
        counted = [n for n in numbers if any(can_be_counted(c) for _, c, _ in self._varying(n))]
        samples = self._sample(counted, self._runs, FIRST_SEED) if counted else {}
        found, suspicious = self._judge(samples)
        if suspicious and (self._group.proportional or not found):
            larger = self._sample(suspicious, SECOND_LOOK * self._runs, _SECOND_SEED)
            found |= self._judge(larger)[0]
        for number in numbers:
            if number not in found and (doubt := self._doubt(number, samples)):
                found[number] = doubt
        return found

    def _sample(self, numbers: list[int], runs: int, seed: int) -> dict[int, Sample]:
        cases = [self._group.cases[number].case for number in numbers]
        # Runs that share a process have other seeds, so they serve only for counting.
        is_counted = runs > SAME_SEED_RUNS
        take = take_trusted_runs if self._group.trusts_the_code and is_counted else take_runs
        taken = take(self._outcome.job, cases, runs, self._is_fresh, seed, self._run_job)
        return {
            number: Sample.of(case, its_runs, self._group.rules, self._source)
            for number, case, its_runs in zip(numbers, cases, taken, strict=True)
        }

    def _judge(self, samples: dict[int, Sample]) -> tuple[dict[int, Difference], list[int]]:
        """Return the cases that fail, and those that deserve a larger sample."""
        found, suspicious = {}, []
        for number, sample in samples.items():
            if fault := self._occasional_fault(number, sample):
                found[number] = fault
                continue
            difference, is_suspicious = self._compare_odds(number, sample)
            if difference:
                found[number] = difference
            elif is_suspicious:
                suspicious.append(number)
        return found, suspicious

    def _compare_odds(self, number: int, sample: Sample) -> tuple[Difference | None, bool]:
        """Return how a sample's odds differ, if they do, and whether it needs a second look."""
        places = [
            (step, channel, stored, sample.counts(step, channel, types_in(stored)))
            for step, channel, stored in self._varying(number)
            if sample.runs and can_be_counted(channel)
        ]
        unlikely, is_suspicious = unlikely_gaps(
            [(stored, counts, sample.runs) for _, _, stored, counts in places],
            LEVEL / len(self._group.odds),
        )
        for (step, channel, stored, counts), gap in zip(places, unlikely, strict=True):
            if gap:
                example = sample.example(step, channel, gap)
                difference = self._difference(number, step, channel, gap, example)
                if hold := self._excuse(difference, stored, counts):
                    # The gap proves nothing, so it is not told, or matched with a known mistake.
                    counted = f"Going by the counts alone, it {next(CHANCE.describe(difference))}"
                    hold = replace(hold, for_staff=counted)
                    difference = replace(self._difference(number, step, channel), hold=hold)
                return difference, False
        return None, is_suspicious

    def _occasional_fault(self, number: int, sample: Sample) -> Difference | None:
        """Find an exception, or a slip in what should not vary, that only some draws lead to.

        One exception is enough. A slip must be too common for the reference to have missed it.
        """
        slips = []
        for run, _, times in sample.outcomes:
            if found := steady_difference(self._group, number, run):
                if found.error:
                    return found
                slips += [] if found.hold else [found] * times
        usual_runs = next(stored["of"] for _, _, stored in self._varying(number))
        gap = Gap("", "equal", "a slip", len(slips), sample.runs, 0, usual_runs)
        return slips[0] if slips and gap.p_value < _SLIP_LEVEL / len(self._group.odds) else None

    def _excuse(
        self, difference: Difference, stored: dict[str, Any], counts: Counts
    ) -> Hold | None:
        """Return why odds that differ from the reference's may still be those of a right answer."""
        values = counts.get("", ())
        if 0 < len(values) <= 2 and _sets_a_seed(self._outcome.program):
            return _OWN_SEED
        if difference.detail.channel.is_text and self._group.rules.compare.printed == "contains":
            return _MORE_TEXT
        usual = [row[0] for row in stored["tally"].get("", (0, []))[1]]
        numbers = [value for value in (*usual, *values) if isinstance(value, int | float)]
        is_estimate = float in map(type, usual) and len(numbers) == len(usual) + len(values)
        if values and is_estimate and is_a_variable(difference):
            return _CLOSER if (min(usual), max(usual)) == (min(numbers), max(numbers)) else None
        return None

    def _doubt(self, number: int, samples: dict[int, Sample]) -> Difference | None:
        """Hold a case in which nothing is known to be wrong, unless enough is known to be right."""
        for step, channel, stored in self._varying(number):
            if "same_seeds" in stored:
                alone = self._sample([number], SAME_SEED_RUNS, FIRST_SEED)[number]
                if alone.digest(step, channel) != stored["same_seeds"]:
                    return self._uncounted(number, step, channel, alone)
            elif samples[number].runs < self._runs:
                return replace(self._difference(number, step, channel), hold=_TOO_SLOW)
        return None

    def _uncounted(self, number: int, step: int, name: str, sample: Sample) -> Difference:
        """Hold an answer that cannot be counted, unless no run gave one at all."""
        doubt = self._difference(number, step, name)
        is_absent = not any(name in run[step].effects for run, _, _ in sample.outcomes)
        if sample.runs and is_absent and not can_be_counted(name):
            channel: Channel = doubt.detail.channel
            if plain := channel.compare(doubt.comparison):
                return plain
        return replace(doubt, hold=_UNCOUNTED)

    def _varying(self, number: int) -> Iterator[tuple[int, str, dict[str, Any]]]:
        """Yield the step, the channel and the stored odds of each part of a case that varies."""
        for step, odds in self._group.odds[number].items():
            yield from ((step, channel, stored) for channel, stored in odds["channels"].items())

    def _difference(
        self, number: int, step: int, name: str, gap: Gap | None = None, example: str = ""
    ) -> Difference:
        answered, rules = self._group.cases[number], self._group.rules
        seen = self._outcome.seen_in(number)[step]
        channel = next(channel for channel in rules.channels if channel.name == name)
        comparison = Comparison(answered.case, step, answered.answers[step], seen, rules)
        return Difference(CHANCE, comparison, Oddity(channel, gap, example))


def _sets_a_seed(program: Program) -> bool:
    """Return whether the code has a call that gives a random generator its seed."""
    for piece in program.all_pieces:
        with suppress(SyntaxError, ValueError, RecursionError):
            for call in (n for n in ast.walk(ast.parse(piece.source)) if isinstance(n, ast.Call)):
                name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
                keywords = {keyword.arg for keyword in call.keywords}
                if (name in _SEEDERS and call.args) or keywords & {"seed", "random_state"}:
                    return True
    return False
