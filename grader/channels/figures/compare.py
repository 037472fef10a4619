"""This module compares all that a step drew with what the reference drew, panel by panel."""

import math
from dataclasses import replace

from grader.channels.figures.model import Drawing, Panel
from grader.channels.figures.plots import Asked, compare_plot, compare_words, has_the_same_data
from grader.channels.figures.rulers import Leeway
from grader.channels.figures.series import worst
from grader.channels.figures.turtles import compare_ink
from grader.channels.figures.wording import FigureDifference, ordinal
from grader.common.text import count

_PARTNERS_TRIED = 6
_PLOTS_SEARCHED = 40


def compare_drawings(
    wanted: Drawing, drawn: Drawing, asked: Asked = "labels", leeway: Leeway | None = None
) -> FigureDifference | None:
    """Return what is wrong with a drawing, or what a person should look at, or None."""
    if drawn.too_large:
        return FigureDifference("the figure is too large for grader to read", waits=True)
    if drawn.other_library:
        return FigureDifference("grader can see only matplotlib's and turtle's figures", waits=True)
    leeway = leeway or Leeway()
    ours, everywhere = _plots(wanted), _plots(drawn)
    drawn = meant_as_answer(wanted, drawn, asked, leeway)
    theirs = _plots(drawn)
    screens = [
        next((panel for panel in each.panels if panel.turtle), None) for each in (wanted, drawn)
    ]
    difference = worst(
        [
            _compare_screens(screens[0], screens[1], asked) if screens[0] else None,
            _compare_panels(ours, theirs, asked, leeway) if ours else None,
        ]
    )
    if difference and len(everywhere) > len(theirs):
        # Whichever plot was meant is no closer than this one, if all of them were tried.
        waits = difference.waits or len(everywhere) > _PLOTS_SEARCHED
        return replace(difference.within("in the closest figure"), waits=waits)
    if difference and drawn.lacks_heading and len(drawn.panels) > len(theirs) + 1:
        return replace(difference.within("in the last of the turtle's drawings"), waits=True)
    return difference


def meant_as_answer(
    wanted: Drawing, drawn: Drawing, asked: Asked = "labels", leeway: Leeway | None = None
) -> Drawing:
    """Return the drawing, or if it is all that a notebook drew, the plots closest to `wanted`."""
    if not drawn.lacks_heading:
        return drawn
    plots = _plots(drawn)
    partners = _pair_off(_plots(wanted), plots, asked, leeway or Leeway(), _PLOTS_SEARCHED)
    screens = [panel for panel in drawn.panels if panel.turtle]
    return replace(drawn, panels=(*(plots[index] for index in sorted(partners)), *screens[::-1]))


def _plots(drawing: Drawing) -> list[Panel]:
    return [panel for panel in drawing.panels if not panel.turtle]


def _compare_screens(wanted: Panel, drawn: Panel | None, asked: Asked) -> FigureDifference | None:
    """Compare two turtles' screens by their ink and their writing."""
    if drawn is None:
        return FigureDifference("the turtle drew nothing")
    ours, theirs = (
        [word for text in panel.of_kind("text") for word in text.words] for panel in (wanted, drawn)
    )
    writing = None
    if ours and not theirs and asked != "data":
        writing = FigureDifference("the turtle wrote no text")
    elif asked == "wording":
        writing = compare_words("turtle's text", ours, theirs)
    return worst([compare_ink(wanted, drawn), writing])


def _compare_panels(
    ours: list[Panel], theirs: list[Panel], asked: Asked, leeway: Leeway
) -> FigureDifference | None:
    if not theirs:
        return FigureDifference("no plot was drawn")
    partners = _pair_off(ours, theirs, asked, leeway)
    verb = "is" if len(ours) == 1 else "are"
    numbers = f"{count(len(theirs), 'plot')} where {len(ours)} {verb} expected"
    difference = worst(
        found.within(f"in the {ordinal(index)} plot") if found and len(theirs) > 1 else found
        for index, found in sorted(partners.items())
    )
    if len(partners) < len(ours):
        difference = FigureDifference("a plot is missing", f"the code drew {numbers}")
    if difference and not difference.waits:
        if len(ours) != len(theirs) and has_the_same_data(
            _overlaid(ours), _overlaid(theirs), leeway
        ):
            return FigureDifference(f"the data is right, but is in {numbers}", waits=True)
        return difference
    # A plot that was drawn twice, say once more with labels, is no second answer.
    spare = [panel for index, panel in enumerate(theirs) if index not in partners]
    if not difference and not all(_is_a_repeat(panel, ours, leeway) for panel in spare):
        return FigureDifference(f"the right plot is there, but the code drew {numbers}", waits=True)
    return difference


def _pair_off(
    ours: list[Panel],
    theirs: list[Panel],
    asked: Asked,
    leeway: Leeway,
    most: int = _PARTNERS_TRIED,
) -> dict[int, FigureDifference | None]:
    """Give each of the reference's panels a partner. Return how each partner differs, by index."""
    if len(ours) == len(theirs) == 1:
        return {0: compare_plot(ours[0], theirs[0], asked, leeway)}
    weights = [_weight(panel) for panel in theirs]
    tried = []
    for our_index, panel in enumerate(ours):
        weight = _weight(panel)
        likeliest = sorted(
            range(len(theirs)),
            key=lambda index: (abs(weights[index] - weight), abs(index - our_index)),
        )
        for index in likeliest[:most]:
            difference = compare_plot(panel, theirs[index], asked, leeway)
            badness = _badness(panel, theirs[index], difference, leeway)
            tried.append((badness, abs(index - our_index), our_index, index, difference))
    partners: dict[int, FigureDifference | None] = {}
    paired = set()
    for *_, our_index, index, difference in sorted(tried, key=lambda attempt: attempt[:4]):
        if our_index not in paired and index not in partners:
            partners[index] = difference
            paired.add(our_index)
    left_over = [panel for our_index, panel in enumerate(ours) if our_index not in paired]
    free = [index for index in range(len(theirs)) if index not in partners]
    for panel, index in zip(left_over, free, strict=False):
        partners[index] = compare_plot(panel, theirs[index], asked, leeway)
    return partners


def _badness(
    wanted: Panel, drawn: Panel, difference: FigureDifference | None, leeway: Leeway
) -> int:
    """Rank how unlike two panels are, from 0 for a match to 4 for another kind of plot."""
    if difference is None:
        return 0
    if difference.waits:
        return 1
    if has_the_same_data(wanted, drawn, leeway):
        return 2
    return (
        3
        if {series.kind for series in wanted.series} == {series.kind for series in drawn.series}
        else 4
    )


def _weight(panel: Panel) -> float:
    """Return the sum of the heights, which is alike for panels that show the same data."""
    heights = (series.columns[min(1, len(series.columns) - 1)] for series in panel.series)
    return sum(value for column in heights for value in column if not math.isnan(value))


def _is_a_repeat(panel: Panel, ours: list[Panel], leeway: Leeway) -> bool:
    weight = _weight(panel)
    likeliest = sorted(ours, key=lambda other: abs(_weight(other) - weight))[:_PARTNERS_TRIED]
    return any(has_the_same_data(other, panel, leeway) for other in likeliest)


def _overlaid(panels: list[Panel]) -> Panel:
    """Return one panel that holds the series of all these panels."""
    return replace(panels[0], series=tuple(series for panel in panels for series in panel.series))
