"""This channel compares the exception that a step raises.

Any exception that the reference does not raise is an error.
"""

from collections.abc import Iterator
from typing import Any

from grader.channels.base import Channel, Comparison, Difference, ReferenceStep, Study
from grader.channels.rules import Rules
from grader.channels.value import is_a_variable
from grader.sandbox.case import Seen
from grader.values.show import show, show_both


class Raising(Channel):
    name, noun, in_secret = "exception", "exception", "did not raise the exception that it should"
    is_effect = False

    def objection(self, step: ReferenceStep, study: Study) -> str:
        raised = step.seen.raised
        if not raised or set(raised.types) & set(study.raises):
            return ""
        if raised.types[0] == "NameError" and not raised.frames:
            return (
                "A case sees only the question's names and those of its `setup` file. Add it to "
                "one of them."
            )
        return (
            "Fix it or the case; if that is the right answer, give the question "
            f"`raises: [{raised.types[0]}]`."
        )

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        for step in study.steps:
            if not (raised := step.seen.raised):
                yield {}
                continue
            name = next((name for name in raised.types if name in study.raises), raised.types[0])
            has_message = study.rules.compare.message and raised.message
            yield {"exception": name} | ({"message": raised.message} if has_message else {})

    def summary(self, rules: Rules) -> str:
        if not self.is_watched(rules):
            return ""
        return "the exception and its message" if rules.compare.message else "the exception's type"

    def compare(self, comparison: Comparison) -> Difference | None:
        wanted, raised = comparison.answer.raises, comparison.seen.raised
        if raised and wanted not in raised.types:
            return Difference(self, comparison, error=raised, is_cause=True)
        if wanted and not raised:
            return Difference(self, comparison)
        message = comparison.answer.stored.get("message", "")
        if raised and comparison.rules.compare.message and raised.message != message:
            return Difference(self, comparison)
        return None

    def describe(self, difference: Difference) -> Iterator[str]:
        answer, seen = difference.answer, difference.seen
        if seen.raised:
            given, wanted = show_both(seen.raised.message, answer.stored.get("message", ""))
            yield f"raised {answer.raises} with the message {given}; expected {wanted}."
            return
        verb = "is" if is_a_variable(difference) else "returned"
        did = "raised nothing" if seen.value is None else f"{verb} {show(seen.value)}"
        yield f"{did}; it should raise {answer.raises}."

    def describe_in_secret(self, difference: Difference) -> str:
        if difference.seen.raised:
            return "raised the right exception with a wrong message"
        return "returned None" if difference.seen.value is None else "returned a wrong answer"

    def signature(self, seen: Seen) -> Any:
        return seen.raised and seen.raised.types[0]


EXCEPTION = Raising()
