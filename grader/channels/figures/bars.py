"""This module compares the bars, histograms and box plots of two panels."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

from grader.channels.figures.model import Panel
from grader.channels.figures.rulers import Ruler, Rulers
from grader.channels.figures.wording import FigureDifference, ordinal, two_numbers
from grader.common.text import count

_PARTS_OF_A_BOX = ("median", "lower whisker", "lower quartile", "upper quartile", "upper whisker")
_GIST = "the bars have other heights"


class Bar(NamedTuple):
    place: float
    height: float
    foot: float
    width: float


def bars_of(panel: Panel) -> list[Bar]:
    return sorted(Bar(*row) for series in panel.of_kind("bars") for row in series.rows)


def lies_across(panel: Panel) -> bool:
    """Return whether the panel's bars or boxes are horizontal."""
    return any(series.across for series in panel.of_kind("bars", "boxes"))


def _along_and_up(panel: Panel, rulers: Rulers) -> tuple[Ruler, Ruler]:
    """Return the ruler for the bars' places, and then the one for their heights."""
    return (rulers.y, rulers.x) if lies_across(panel) else (rulers.x, rulers.y)


def compare_bars(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    along, up = _along_and_up(wanted, rulers)
    ours, theirs = bars_of(wanted), bars_of(drawn)
    our_bins, their_bins = _bins(wanted, along), _bins(drawn, along)
    has_other_bins = len(our_bins) != len(their_bins) or not all(
        map(along.same, our_bins, their_bins)
    )
    if our_bins and their_bins and has_other_bins:
        return _compare_histograms(wanted, drawn, our_bins, their_bins, along)
    difference = _compare_heights(ours, theirs, along, up)
    # One may be a histogram, while the other has a bar for each value or for bins of its own.
    is_regrouped = has_other_bins and len(ours) != len(theirs) and not along.axis.names
    if difference and is_regrouped and up.same(_total(ours), _total(theirs)):
        return FigureDifference("the bars may count the same data in other bins", waits=True)
    if not difference and _is_stacked(ours) != _is_stacked(theirs):
        return FigureDifference("the bars are right, but stacked in another way", waits=True)
    return difference


def _total(bars: list[Bar]) -> float:
    return sum(bar.height for bar in bars)


def _is_stacked(bars: list[Bar]) -> bool:
    return any(bar.foot and bar.height for bar in bars)


def _compare_heights(
    ours: list[Bar], theirs: list[Bar], along: Ruler, up: Ruler
) -> FigureDifference | None:
    places = [bar.place for bar in theirs]
    free = set(range(len(theirs)))

    def free_near(bar: Bar) -> list[int]:
        # A bar may have its edge at its label, or stand beside the others of its group.
        reach = along.margin(bar.place) + (0 if along.axis.names else bar.width / 2)
        near = range(
            bisect_left(places, bar.place - reach), bisect_right(places, bar.place + reach)
        )
        return [index for index in near if index in free]

    missing = []
    for bar in ours:
        alike = [index for index in free_near(bar) if up.same(bar.height, theirs[index].height)]
        if alike:
            free.remove(alike[0])
        elif not up.same(bar.height, 0):
            missing.append(bar)
            break
    if missing:
        bar, where = missing[0], along.text(missing[0].place)
        heights = {other.height for other in ours if other.place == bar.place}
        wrong = [index for index in free_near(bar) if theirs[index].height not in heights]
        if not wrong:
            detail = f"there is no bar at {where}, where one should be {up.text(bar.height)}"
            return FigureDifference("a bar is missing", detail)
        height, right_height = two_numbers(theirs[wrong[0]].height, bar.height)
        which = f"the {ordinal(wrong[0])} bar"
        if _shares_its_place(bar, ours):
            which = "a bar"
        detail = f"{which} (at {where}) is {height}, and should be {right_height}"
        return FigureDifference(_GIST, detail)
    extra = next(
        (theirs[index] for index in sorted(free) if not up.same(0, theirs[index].height)), None
    )
    if extra:
        detail = f"there should be no bar of {up.text(extra.height)} at {along.text(extra.place)}"
        return FigureDifference("there is a bar too many", detail)
    return None


def _shares_its_place(bar: Bar, bars: list[Bar]) -> bool:
    return sum(other.place == bar.place for other in bars) > 1


def _bins(panel: Panel, along: Ruler) -> list[float]:
    """Return the edges of the bins, if the bars touch each other as a histogram's do."""
    edges = set()
    for series in panel.of_kind("bars"):
        bars = sorted(Bar(*row) for row in series.rows)
        sides = [(bar.place - bar.width / 2, bar.place + bar.width / 2) for bar in bars]
        touch = all(along.same(left[1], right[0]) for left, right in pairwise(sides))
        if along.axis.names or len(bars) < 2 or not touch:
            return []
        edges.update([*(left for left, _ in sides), sides[-1][1]])
    return sorted(edges)


def _compare_histograms(
    wanted: Panel, drawn: Panel, our_bins: list[float], their_bins: list[float], along: Ruler
) -> FigureDifference:
    """Judge two histograms with different bins. They wait unless their data surely differs."""
    ours, theirs = bars_of(wanted), bars_of(drawn)
    are_counts = all(bar.height == round(bar.height) for bar in ours + theirs)
    have_the_same_count = are_counts and _total(ours) == _total(theirs)
    apart = their_bins[0] > our_bins[-1] or their_bins[-1] < our_bins[0]
    found, expected = (
        f"{count(len(bins) - 1, 'bin')} from {along.text(bins[0])} to {along.text(bins[-1])}"
        for bins in (their_bins, our_bins)
    )
    is_wrong = apart or (have_the_same_count and not _could_count_the_same(ours, theirs, along))
    gist = "the histogram counts other data" if is_wrong else "the histogram has other bins"
    detail = f"{gist}: it has {found}, and the expected one has {expected}"
    return FigureDifference(gist, detail, waits=not is_wrong)


def _could_count_the_same(ours: list[Bar], theirs: list[Bar], along: Ruler) -> bool:
    """Return whether two histograms with different bins could be of the same data.

    Below any place, one cannot have surely counted more than the other has possibly counted.
    """
    for surely, possibly in ((ours, theirs), (theirs, ours)):
        by_start = sorted(possibly, key=lambda bar: bar.place - bar.width / 2)
        starts = [bar.place - bar.width / 2 for bar in by_start]
        at_most = [0.0, *accumulate(bar.height for bar in by_start)]
        by_end = sorted(surely, key=lambda bar: bar.place + bar.width / 2)
        for bar, at_least in zip(by_end, accumulate(bar.height for bar in by_end), strict=True):
            end = bar.place + bar.width / 2
            if at_least > at_most[bisect_right(starts, end + along.margin(end))]:
                return False
    return True


def compare_boxes(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    """Return how the box plots of two panels differ, if they do.

    Boxes with no names go by their order, since libraries number them from 0 or from 1.
    """
    along, up = _along_and_up(wanted, rulers)
    ours, theirs = (
        sorted(row for series in panel.of_kind("boxes") for row in series.rows)
        for panel in (wanted, drawn)
    )
    if len(ours) != len(theirs):
        detail = f"the plot has {count(len(theirs), 'box', 'boxes')}, and should have {len(ours)}"
        return FigureDifference("the plot has another number of boxes", detail)
    doubt = None
    for index, (our_box, their_box) in enumerate(zip(ours, theirs, strict=True)):
        if along.axis.names and len(ours) > 1 and our_box[0] != their_box[0]:
            return FigureDifference(
                "a box is missing", f"there is no box at {along.text(our_box[0])}"
            )
        for part, right, value in zip(_PARTS_OF_A_BOX, our_box[1:], their_box[1:], strict=True):
            if not up.same(right, value):
                box = (
                    f"the box at {along.text(our_box[0])}"
                    if along.axis.names
                    else f"the {ordinal(index)} box"
                )
                detail = "the {} of {} is {}, and should be {}".format(
                    part, box, *two_numbers(value, right)
                )
                if "whisker" not in part:
                    return FigureDifference("a box has other numbers", detail)
                # How far whiskers reach is a setting.
                doubt = doubt or FigureDifference("a box has other whiskers", detail, waits=True)
    return doubt
