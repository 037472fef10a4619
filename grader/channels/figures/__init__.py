"""This channel compares what a step draws with matplotlib or `turtle`.

`model` is the plain data, `compare` sets two drawings against each other, and `picture` redraws one
as SVG. Those are imported only when something has been drawn.

Throughout this package, `wanted` and `ours` are the reference's, while `drawn` and `theirs` are the
student's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from grader.channels.answer import Answer
from grader.channels.base import Channel, Comparison, Difference, ReferenceStep, Study
from grader.channels.rules import Rules
from grader.common.feedback import Hold
from grader.sandbox.case import Seen

if TYPE_CHECKING:
    from grader.channels.figures.model import Drawing

_SUMMARIES = {
    "data": "the data of the figures",
    "labels": "the figures (with their labels, in any words)",
    "wording": "the figures (with the words of their labels)",
}


@dataclass(frozen=True)
class Drawn:
    """`Drawn` holds what one step drew, both as the `data` that was sent and as a `drawing`."""

    data: Any

    @cached_property
    def drawing(self) -> "Drawing":
        from grader.channels.figures.model import read_drawing

        return read_drawing(self.data)

    @cached_property
    def signature(self) -> str:
        from grader.channels.figures.signature import signature_of

        return signature_of(self.drawing)


class Figures(Channel):
    name, noun, in_secret = "figures", "figure", "did not draw the expected figure"

    def read(self, report: Any) -> Drawn:
        drawn = Drawn(report)
        _ = drawn.drawing  # A forged one is refused now.
        return drawn

    def objection(self, step: ReferenceStep, study: Study) -> str:
        drawn = step.seen.effects.get(self.name)
        if drawn and drawn.drawing.lacks_heading:
            return "was not found. Give `drawn` the words that a heading starts with."
        if drawn and drawn.drawing.too_large and study.rules.compare.figures != "ignore":
            from grader.sandbox.child.channels.figures.packing import MOST_PANELS, MOST_POINTS

            return (
                f"drew more than {MOST_POINTS:,} points or {MOST_PANELS} panels, or its group drew "
                "too much in all. Draw less, or give the question `compare: {figures: ignore}`."
            )
        if step.case.drawn and not (drawn and drawn.drawing.panels):
            return "drew nothing with matplotlib or turtle. Fix it, or name another heading."
        return ""

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        is_wanted = study.rules.compare.figures != "ignore"
        for step in study.steps:
            drawn = step.seen.effects.get(self.name)
            yield {self.name: drawn.data} if is_wanted and drawn and drawn.drawing.panels else {}

    def is_watched(self, rules: Rules) -> bool:
        return rules.compare.figures != "ignore" and super().is_watched(rules)

    def summary(self, rules: Rules) -> str:
        if not self.is_watched(rules):
            return ""
        has_plots = self.has_plots(rules)
        return _SUMMARIES[rules.compare.figures] if has_plots else "the turtle's drawing"

    def has_plots(self, rules: Rules) -> bool:
        """Return whether the reference drew anything with matplotlib."""
        drawings = (wanted.drawing for wanted in map(wanted_in, rules.answers) if wanted.data)
        return any(not panel.turtle for drawing in drawings for panel in drawing.panels)

    def compare(self, comparison: Comparison) -> Difference | None:
        wanted, drawn = wanted_in(comparison.answer), drawn_in(comparison.seen)
        compare = comparison.rules.compare
        if not wanted.data or wanted.data == drawn.data or compare.figures == "ignore":
            return None
        from grader.channels.figures.compare import compare_drawings
        from grader.channels.figures.rulers import Leeway

        leeway = Leeway(compare.tolerance or 0, compare.tolerance or 0)
        found = compare_drawings(wanted.drawing, drawn.drawing, compare.figures, leeway)
        if found is None:
            return None
        # Only those who drew the same figure wait for the same reason.
        hold = Hold(
            f"figure {drawn.signature[:6]}: {found.gist}",
            "The figure may be right all the same, so the marks wait for a person.",
        )
        return Difference(self, comparison, found, hold=hold if found.waits else None)

    def describe(self, difference: Difference) -> Iterator[str]:
        yield f"{self._lead(difference)}: {difference.detail.sentence}."

    def describe_in_secret(self, difference: Difference) -> str:
        return f"{self._lead(difference)}: {difference.detail.gist}"

    def _lead(self, difference: Difference) -> str:
        return "drew a figure that a person must look at" if difference.hold else self.in_secret

    def signature(self, seen: Seen) -> Any:
        return drawn_in(seen).signature if self.name in seen.effects else None


def drawn_in(seen: Seen) -> Drawn:
    drawn: Drawn = seen.effects.get("figures", _NOTHING)
    return drawn


def wanted_in(answer: Answer) -> Drawn:
    return Drawn(answer.stored["figures"]) if "figures" in answer.stored else _NOTHING


_NOTHING = Drawn({})
FIGURES = Figures()
