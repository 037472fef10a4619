"""This channel compares a call's arguments as the call leaves them.

By default, an argument is compared if the reference changes it and returns nothing. Only a case's
last step counts for that: what an earlier step did is for the later steps to look at.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.channels.answer import Answer
from grader.channels.base import Channel, Comparison, Difference, ReferenceStep, Study
from grader.channels.rules import Rules
from grader.channels.value import contrast
from grader.sandbox.case import Seen, Step
from grader.sandbox.child.decoding import Malformed, decode
from grader.sandbox.job import Observation


@dataclass(frozen=True)
class ArgumentsLeft:
    """`ArgumentsLeft` holds the arguments after a call, encoded and decoded, and which changed."""

    encoded: list[Any]
    values: list[Any]
    changed: list[int]


class Arguments(Channel):
    name, noun, in_secret = "arguments", "arguments", "left an argument with a wrong value"

    def read(self, report: Any) -> ArgumentsLeft:
        match report:
            case {"after": list(after), "changed": list(changed)}:
                if all(type(place) is int and 0 <= place < len(after) for place in changed):
                    return ArgumentsLeft(after, decode(after), changed)
        raise Malformed("unknown arguments")

    def objection(self, step: ReferenceStep, study: Study) -> str:
        left = step.seen.effects.get(self.name)
        is_open = study.rules.compare.arguments is None and step.is_last
        if is_open and left and left.changed and step.seen.value is not None:
            return (
                "changes an argument and also returns a value, so it is unclear whether students "
                "must change it too. Give the question `compare: {arguments: true}` if they must, "
                "or `compare: {arguments: false}` if they need not."
            )
        return ""

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        asked = study.rules.compare.arguments
        # A call that happens to find its list in order must still leave it so.
        changed_in_calls = {
            place
            for step in study.steps
            if step.case.arguments and step.gives_nothing and self.name in step.seen.effects
            for place in step.seen.effects[self.name].changed
        }
        for step in study.steps:
            left, places = step.seen.effects.get(self.name, ArgumentsLeft([], [], [])), []
            if asked:
                places = list(range(len(left.encoded)))
            elif asked is None and step.is_last and step.gives_nothing:
                wanted = changed_in_calls if step.case.arguments else left.changed
                places = [place for place in range(len(left.encoded)) if place in wanted]
            yield {self.name: [[place, left.encoded[place]] for place in places]} if places else {}

    def is_watched(self, rules: Rules) -> bool:
        return rules.compare.arguments is not False and super().is_watched(rules)

    def compare(self, comparison: Comparison) -> Difference | None:
        left = comparison.seen.effects.get(self.name)
        for place, _ in comparison.answer.stored.get(self.name, ()):
            value = left.values[place] if left and place < len(left.values) else None
            if difference := comparison.match(self, partial(_expected_argument, place), value):
                return Difference(self, comparison, (place, value), hold=difference.hold)
        return None

    def describe(self, difference: Difference) -> Iterator[str]:
        place, value = difference.detail
        name = _keyword_name(difference.comparison.taken, place) or place + 1
        expected = _expected_argument(place, difference.answer)
        yield f"left its argument {name} as {contrast(value, expected, difference.comparison)}"

    def hint(self, difference: Difference, observation: Observation) -> str:
        if difference.answer.value is not None:
            return "The caller still has that object. If it must not change, work on a copy."
        left = difference.seen.effects.get(self.name)
        if left and left.changed:
            return ""
        return (
            "Change the object that was passed in, as `items[:] = …` or `items.sort()` does. "
            "`items = …` only gives the name to a new one."
        )

    def signature(self, seen: Seen) -> Any:
        left = seen.effects.get(self.name)
        return left and left.encoded


def _expected_argument(place: int, answer: Answer) -> Any:
    return decode(dict(answer.stored.get("arguments", ())).get(place))


def _keyword_name(step: Step, place: int) -> str:
    """Return the name of an argument that a step passes by keyword. Those come last."""
    call = getattr(ast.parse(step).body[0], "value", None) if isinstance(step, str) else None
    if not isinstance(call, ast.Call) or any(isinstance(arg, ast.Starred) for arg in call.args):
        return ""
    names = [keyword.arg for keyword in call.keywords]
    return f"`{names[place - len(call.args)]}`" if all(names) and place >= len(call.args) else ""


ARGUMENTS = Arguments()
