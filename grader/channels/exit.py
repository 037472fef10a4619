"""This channel compares how a run ends: with success, with failure, or still asking for input."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from grader.channels.base import Channel, Comparison, Difference, Study
from grader.channels.rules import Rules
from grader.sandbox.case import Seen
from grader.sandbox.child.decoding import Malformed
from grader.sandbox.job import Observation
from grader.values.show import show

_STILL_ASKING = "asking"


@dataclass(frozen=True)
class End:
    """This is how a step or a program ended.

    `status` is a program's. It `ran_out` if it asked for input after the last line.
    """

    status: int | None = None
    ran_out: bool = False
    is_still_asking: bool = False


class Exit(Channel):
    name, noun, in_secret = "exit", "way of ending", "ended with a wrong exit status"

    def read(self, report: Any) -> End:
        match report:
            case [int() | None as status, bool(ran_out), bool(is_still_asking)]:
                return End(status, ran_out, is_still_asking)
        raise Malformed("unknown ending")

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        for step in study.steps:
            end = end_of(step.seen)
            if end.is_still_asking:
                yield {self.name: _STILL_ASKING}
            else:
                yield {self.name: end.status or 0} if step.case.stdin or end != End() else {}

    def summary(self, rules: Rules) -> str:
        endings = {answer.stored.get(self.name) for answer in rules.answers}
        if _STILL_ASKING in endings:
            return "whether it still asks for input"
        return "the exit status" if any(endings) else ""

    def compare(self, comparison: Comparison) -> Difference | None:
        wanted, end = comparison.answer.stored.get(self.name, 0), end_of(comparison.seen)
        if end.is_still_asking != (wanted == _STILL_ASKING):
            return Difference(self, comparison, is_cause=end.is_still_asking)
        if end.is_still_asking or comparison.seen.raised or bool(wanted) == bool(end.status):
            return None
        return Difference(self, comparison)

    def describe(self, difference: Difference) -> Iterator[str]:
        wanted, end = difference.answer.stored.get(self.name), end_of(difference.seen)
        if end.is_still_asking or wanted == _STILL_ASKING:
            yield f"{self.describe_in_secret(difference)}."
        else:
            status = "another, such as `sys.exit(1)` gives" if wanted else "0"
            yield f"ended with exit status {show(end.status or 0)}; expected {status}."

    def describe_in_secret(self, difference: Difference) -> str:
        if end_of(difference.seen).is_still_asking:
            return "was still asking for input after the last line was typed"
        if difference.answer.stored.get(self.name) == _STILL_ASKING:
            return "stopped, where it should ask for more input"
        return self.in_secret

    def hint(self, difference: Difference, observation: Observation) -> str:
        if end_of(difference.seen).is_still_asking:
            return "It asked for more input than this case types in. Check when it should stop."
        return ""

    def signature(self, seen: Seen) -> Any:
        end = end_of(seen)
        return _STILL_ASKING if end.is_still_asking else end.status


def end_of(seen: Seen) -> End:
    end: End = seen.effects.get(EXIT.name, End())
    return end


EXIT = Exit()
