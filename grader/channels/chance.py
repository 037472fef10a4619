"""This channel counts how often each answer comes up, for a step that depends on chance.

`fixtures/chance.py` finds such steps, and `judging/chance.py` runs students' code often enough.
Under this channel's name, their answer has a tally for each other channel that varies. It is not
in `CHANNELS`, which compare a single run.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from grader.channels.answer import Answer
from grader.channels.base import Channel, Comparison, Difference, Study
from grader.channels.printed import parts_of
from grader.channels.rules import Rules
from grader.channels.variables import keeps_value_back
from grader.common.files import digest
from grader.common.text import one_line
from grader.sandbox.case import Case, Seen
from grader.sandbox.child.decoding import decode
from grader.sandbox.job import Observation
from grader.values.odds import Counts, Gap, count_traits
from grader.values.show import show
from grader.values.text import lines_of
from grader.values.traits import EMPTY_LIST, TYPE, traits_of, type_of

_SMALL_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# What it means when a channel's part of an answer is empty.
_IDLE = {"arguments": "did not change its arguments", "printed": "did not print"}


def _unwrap_single(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


# The value that a channel's part of an answer stands for. Other channels cannot be counted.
_VALUE_IN: dict[str, Callable[[Any, Rules], Any]] = {
    "value": lambda stored, rules: decode(stored),
    "exception": lambda name, rules: name,
    "exit": lambda ending, rules: ending if isinstance(ending, str) else bool(ending),
    "printed": lambda text, rules: _unwrap_single(parts_of(text or "", rules.compare.printed)),
    "arguments": lambda pairs, rules: _unwrap_single([decode(left) for _, left in pairs or ()]),
    "files": lambda files, rules: _unwrap_single(
        [lines_of(text or "") for text in (files or {}).values()]
    ),
}


def types_in(stored: dict[str, Any]) -> list[str]:
    """Return the types that the reference gave, from what is stored of one channel's odds."""
    return [row[0] for row in stored["tally"].get(TYPE, (0, []))[1]]


def can_be_counted(channel: str) -> bool:
    """Return whether the answers in this channel can be tallied."""
    return channel in _VALUE_IN


@dataclass(frozen=True)
class Sample:
    """A `Sample` sums up many runs of one case: each different thing that it did, and how often."""

    outcomes: list[tuple[tuple[Seen, ...], tuple[Answer, ...], int]]
    rules: Rules

    @classmethod
    def of(cls, case: Case, runs: Sequence[Sequence[Seen]], rules: Rules, source: str) -> "Sample":
        """Gather runs into a sample. The code's `source` helps to tell prompts from output."""
        keys = [repr([(seen.encoded, seen.raised, seen.effects) for seen in run]) for run in runs]
        different = dict(zip(keys, map(tuple, runs), strict=True))
        study = Study([(case, run) for run in different.values()], rules, (), source)
        times = Counter(keys)
        answers = (answered.answers for answered in study.answered())
        return cls([(run, next(answers), times[key]) for key, run in different.items()], rules)

    @property
    def runs(self) -> int:
        return sum(times for _, _, times in self.outcomes)

    def counts(self, step: int, channel: str, types: Collection[str] = ()) -> Counts:
        """Count the traits of what one step did in one channel.

        If `types` are expected, and no run gave any of them, only the types are worth counting.
        """
        parts: Counter[str] = Counter()
        for _, answers, times in self.outcomes:
            parts[json.dumps(answers[step].stored.get(channel))] += times
        values = [(_VALUE_IN[channel](json.loads(part), self.rules), parts[part]) for part in parts]
        if types and not any(type_of(value) in types for value, _ in values):
            return count_traits(({TYPE: type_of(value)}, times) for value, times in values)
        in_any_order = self.rules.compare.ignore_order
        return count_traits((traits_of(value, in_any_order), times) for value, times in values)

    def example(self, step: int, channel: str, gap: Gap) -> str:
        """Show what one run gave, if that has a trait which the reference's runs never had."""
        if gap.usual or gap.relation != "equal" or gap.trait in ("", TYPE):
            return ""
        for _, answers, _ in self.outcomes:
            value = _VALUE_IN[channel](answers[step].stored.get(channel), self.rules)
            if traits_of(value, self.rules.compare.ignore_order).get(gap.trait) == gap.value:
                return show(value)
        return ""

    def digest(self, step: int, channel: str) -> str:
        """Hash what one step did in one channel, run by run."""
        if not can_be_counted(channel):
            signature = next(
                other for other in self.rules.channels if other.name == channel
            ).signature
            return digest([signature(run[step]) for run, _, _ in self.outcomes])[:16]
        parts = [answers[step].stored.get(channel) for _, answers, _ in self.outcomes]
        return digest([traits_of(_VALUE_IN[channel](part, self.rules)) for part in parts])[:16]


@dataclass(frozen=True)
class Oddity:
    """An `Oddity` says what is wrong with the odds in one channel.

    If it has no `gap`, the odds could not be judged.
    """

    channel: Channel
    gap: Gap | None = None
    example: str = ""

    def signature(self, seen: Seen) -> Any:
        """Return JSON data that is equal for students whose odds are wrong in the same way."""
        if (gap := self.gap) is None:
            return self.channel.signature(seen)
        return [gap.trait, gap.relation, gap.value, gap.is_too_often, gap.seen in (0, gap.runs)]


class Chance(Channel):
    name, noun, in_secret = "chance", "odds", "did not give each answer as often as it should"

    def read(self, report: Any) -> bool:
        """Return whether the code has drawn random numbers."""
        return bool(report)

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        """Store nothing, since a single run shows no odds."""
        return ({} for _ in study.steps)

    def summary(self, rules: Rules) -> str:
        odds = [answer.stored[self.name] for answer in rules.answers if self.name in answer.stored]
        if any("same_seeds" in varying for step in odds for varying in step["channels"].values()):
            return "what chance gives under the same seeds (anything else waits for a person)"
        return f"how often each answer comes up in {odds[0]['runs']:,} runs" if odds else ""

    def compare(self, comparison: Comparison) -> Difference | None:
        return None

    def describe(self, difference: Difference) -> Iterator[str]:
        oddity: Oddity = difference.detail
        gap, noun = oddity.gap, oddity.channel.noun
        if gap is None:
            by_what = "" if noun == "value" else f" by its {noun}"
            yield f"could not be judged{by_what}. The right answer depends on chance."
        elif keeps_value_back(difference.case, difference.step, difference.answer):
            # The reference's numbers would give the variable's value away.
            yield f"was worked out {gap.runs:,} times, and {_describe_without_counts(gap)}."
        elif noun == "value" and _is_always_of_another_type(gap):
            stored = difference.answer.stored[self.name]["channels"]["value"]
            yield f"returned {gap.value}; expected {' or '.join(types_in(stored))}."
        elif oddity.channel.name in _IDLE and (gap.value, gap.seen) == (EMPTY_LIST, gap.runs):
            yield f"{_IDLE[oddity.channel.name]} in any of {gap.runs:,} runs."
        else:
            where = "" if noun == "value" else f" in its {noun}"
            yield f"has the wrong odds{where}: {one_line(_describe_with_counts(gap))}."
            if oddity.example:
                yield f"For example, one run gave {oddity.example}. Can that be right?"

    def describe_in_secret(self, difference: Difference) -> str:
        gap: Gap | None = difference.detail.gap
        if gap and difference.detail.channel.noun == "value" and _is_always_of_another_type(gap):
            return "gave the wrong type of answer"
        return self.in_secret if gap else "could not be judged"

    def hint(self, difference: Difference, observation: Observation) -> str:
        gap: Gap | None = difference.detail.gap
        if gap and (gap.trait, gap.value, gap.seen) == (TYPE, "None", gap.runs):
            return "It gave None every time. Is a `return` missing?"
        return ""


def _is_always_of_another_type(gap: Gap) -> bool:
    return (gap.trait, gap.seen, gap.usual) == (TYPE, gap.runs, 0)


def _describe_with_counts(gap: Gap) -> str:
    what = str(gap.value) if gap.relation == "equal" else f"a number {gap.relation} {gap.value}"
    where = f" as its {gap.trait}" if gap.trait not in ("", TYPE) else ""
    if gap.seen in (0, gap.runs):
        amount = f"in all {gap.runs:,} runs" if gap.seen else f"in {gap.runs:,} runs"
    else:
        amount = f"in {gap.seen:,} of {gap.runs:,} runs"
    came = "came up" if gap.seen else "never came up"
    return f"{what} {came}{where} {amount}; it {_how_often(gap.usual, gap.reference_runs)}"


def _how_often(usual: int, runs: int) -> str:
    """Say how often an event should come up, such as "should about one time in six"."""
    share = usual / runs
    if share in (0, 1):
        return "always should" if share else "never should"
    times = round(1 / share)
    # The share is itself an estimate, so "one time in six" may be three standard errors away.
    is_near = (share - 1 / times) ** 2 <= 9 * share * (1 - share) / runs
    if (share > 0.1 and not is_near) or times == 1:
        return f"should about {min(round(100 * share), 99)} times in 100"
    if times <= 10:
        return f"should about one time in {_SMALL_NUMBERS[times - 2]}"
    return f"should about one time in {float(f'{times:.2g}'):,.0f}"


def _describe_without_counts(gap: Gap) -> str:
    subject = f"its {gap.trait}" if gap.trait else "it"
    if gap.relation == "equal":
        return f"{subject} is not what a right simulation gives"
    return f"{subject} is too {'high' if gap.is_too_often == (gap.relation == 'above') else 'low'}"


CHANCE = Chance()
