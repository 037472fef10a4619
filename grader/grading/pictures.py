"""This module chooses the figure that is shown with a finding, beside the reference's."""

from grader.channels.figures import FIGURES, drawn_in, wanted_in
from grader.common.record import FigurePair
from grader.judging.group import GroupOutcome
from grader.judging.outcome import Outcome
from grader.sandbox.case import Case


def figures_of(outcome: Outcome) -> FigurePair | None:
    """Picture the smallest case whose figure differs, or else the smallest that has a figure."""
    if not isinstance(outcome, GroupOutcome) or FIGURES not in outcome.expectation.rules.watched:
        return None
    from grader.channels.figures.compare import meant_as_answer
    from grader.channels.figures.picture import picture_of

    group, differences = outcome.expectation, outcome.differences
    steps = [
        (number, step)
        for number in outcome.smallest_first(range(outcome.finished))
        for step, answer in enumerate(group.cases[number].answers)
        if wanted_in(answer).data
    ]
    if not steps:
        return None
    differing = {
        (number, found.step) for number, found in differences.items() if found.channel is FIGURES
    }
    number, step = next((place for place in steps if place in differing), steps[0])
    case, wanted = group.cases[number].case, wanted_in(group.cases[number].answers[step]).drawing
    drawn = meant_as_answer(wanted, drawn_in(outcome.seen_in(number)[step]).drawing)
    return FigurePair(
        drawn=picture_of(drawn),
        expected=picture_of(wanted),
        step=outcome.spell(number, step),
        hides_expected=group.hidden,
        hides_drawn=group.has_secret_inputs and case != Case.of_call(()),
    )
