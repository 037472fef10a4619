"""One picture drawn by other routes passes, another picture fails, and a doubtful one waits."""

import re
from xml.etree import ElementTree

import pytest

from grader.channels.figures.compare import compare_drawings
from grader.channels.figures.picture import picture_of
from tests.figures.drawing import drawings

GIVEN = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd
x, y, z = [1, 2, 3], [4.5, 0.5, 2.0], [1, 3, 2]
names = ["Jan", "Feb", "Mar"]
sample = np.random.RandomState(1).normal(size=200)
months = pd.to_datetime(["2020-01-31", "2020-02-29", "2020-03-31"])
def curve(f, n, end=6): t = np.linspace(0, end, n); plt.plot(t, f(t))
"""
SAME, WAITS = None, "waits"
LABELLED = "plt.plot(x, y, label='a'); plt.plot(x, z, label='b'); plt.legend()"
TWO_PANELS = "_, (a, b) = plt.subplots(2); a.plot(x, y); b.bar(x, z)"
# For each reference, students' versions, each with its outcome or words of its feedback.
ROUTES = {
    "plt.scatter(x, y)": {
        "plt.plot(x[::-1], y[::-1], 'ro')": SAME,
        "[plt.plot(a, b, 'x') for a, b in zip(x, y)]; plt.axhline(0)": SAME,
        "plt.scatter(np.float32(x), np.float32(y) / 3 * 3); plt.colorbar()": SAME,
        "plt.scatter(y, x)": "x and y are swapped",
        "plt.plot(x, y, 'o-')": "has a line, and should have dots",
        "plt.scatter(x, y); plt.plot(x, y)": "joined by a line",
        "plt.scatter(x, z)": r"the dot at \(1, 1\) should be at \(1, 4.5\)",
        "plt.scatter(x + [4], y + [1])": r"4 dots.*no dot at \(4, 1\)",
        "plt.scatter(x, y, alpha=0)": "no plot",
        "plt.scatter(x, y); plt.clf()": "no plot",
        "plt.scatter(x, y); plt.yscale('log')": WAITS,
        "plt.scatter(x, np.multiply(y, 100))": WAITS,
        "plt.scatter(x, np.multiply(y, 2))": "should be at",
        "plt.hexbin(x, y, gridsize=3)": WAITS,
    },
    "plt.plot(x, y)": {
        "pd.Series(y, x).plot(style='o--')": SAME,
        "plt.plot(x[:2], y[:2]); plt.plot(x[1:], y[1:])": SAME,
        "plt.plot(x, y); plt.scatter(x, y)": SAME,
        "from matplotlib.figure import Figure; Figure().subplots().plot(x, y)": SAME,
        "plt.plot(x, y); plt.show(); plt.plot(x, y); plt.title('again'); plt.close()": SAME,
        "plt.plot(y)": r"first point of the line is \(0, 4.5\), and should be \(1, 4.5\)",
        "plt.plot(x[:2], y[:2])": r"should end at \(3, 2\)",
        "plt.plot(x, y); plt.plot(x, z)": "2 lines, and should have 1",
        "plt.plot([1, 3, 2], [4.5, 2, 0.5])": "another order",
        "plt.plot(x, y); plt.figure(); plt.plot(x, z)": WAITS,
    },
    "curve(np.sin, 100)": {
        "curve(np.sin, 333)": SAME,
        "curve(np.sin, 15)": WAITS,
        "curve(np.sin, 90, end=9)": WAITS,
        "curve(lambda t: np.sin(t).round(2), 100)": WAITS,
        "curve(np.cos, 333)": "should be",
    },
    "plt.bar(x, y)": {
        "pd.Series(y, x).plot.bar()": SAME,
        "plt.bar(['3', '1', '2'], [2, 4.5, 0.5])": SAME,
        "plt.bar(x, y, align='edge')": SAME,
        "plt.bar(x, y); plt.gca().add_patch(plt.Rectangle((0, 0), 0, 0, label='hue'))": SAME,
        "plt.bar(x, [4.5, 0.5, 2.5])": r"the third bar \(at 3\) is 2.5, and should be 2$",
        "pd.Series(y).plot.bar()": "should be 4.5",
        "plt.barh(x, y)": WAITS,
        "plt.barh(x, z)": "should be 4.5",
    },
    "plt.bar(names, y)": {
        "pd.Series(y, names).sort_values().plot.bar()": SAME,
        "plt.bar(x, y); plt.xticks(x, ['January', 'February', 'March'])": SAME,
        "plt.bar(sorted(names), y)": "“Jan”.* is 0.5, and should be 4.5",
        "plt.bar(x, y)": "no labels",
        "plt.bar(['I', 'II', 'III'], y)": WAITS,
    },
    "pd.DataFrame({'a': y, 'b': z}, names).plot.bar()": {
        "t = np.arange(3); plt.bar(t, y, .4, label='a'); plt.bar(t + .4, z, .4, label='b'); "
        "plt.xticks(t + .2, names); plt.legend()": SAME,
        "pd.DataFrame({'a': z, 'b': y}, names).plot.bar()": "legend calls the wrong data",
        "pd.DataFrame({'a': y, 'b': z}, names).plot.bar(stacked=True)": WAITS,
    },
    "plt.hist(sample)": {
        "pd.Series(sample).hist(rwidth=0.8)": SAME,
        "plt.hist(sample, histtype='step')": SAME,
        "plt.stairs(*np.histogram(sample))": SAME,
        "plt.hist(sample, bins=25)": WAITS,
        "plt.hist(sample, density=True)": WAITS,
        "plt.hist(sample ** 2)": "other data",
    },
    "plt.plot(months, y)": {
        "pd.Series(y, months).plot()": SAME,
        "pd.Series(y, months + pd.offsets.MonthEnd(12)).plot()": "2020-01-31",
        "plt.plot(names, y)": WAITS,
    },
    "plt.boxplot([y, z])": {
        "pd.DataFrame({'y': y, 'z': z}).plot.box()": SAME,
        "plt.boxplot([y, z], positions=[0, 1], patch_artist=True)": SAME,
        "plt.boxplot([y, [1, 5, 3]])": "median of the second box is 3, and should be 2",
    },
    "plt.pie(y, labels=names)": {
        "pd.Series(y, names).sort_values().plot.pie(shadow=True)": SAME,
        "plt.pie(z, labels=names)": "the slice “Feb” is 50%",
        "plt.pie(y)": "no labels on its slices",
    },
    "plt.imshow([y, z])": {
        "plt.pcolormesh([z, y])": SAME,
        "plt.imshow([y, x])": "row 2, column 2 is 2, and should be 3",
        "plt.imshow([y, z], origin='lower')": WAITS,
    },
    "plt.errorbar(x, y, z, fmt='o'); plt.axhline(2)": {
        "plt.scatter(x, y); plt.errorbar(x, y, z, fmt='none',capsize=3); plt.hlines(2, 0, 4)": SAME,
        "plt.errorbar(x, y, x, fmt='o'); plt.axhline(2)": "error bar should end",
        "plt.errorbar(x, y, z, fmt='o'); plt.axhline(3)": "at y = 2",
    },
    LABELLED: {
        "pd.DataFrame({'one': z, 'two': y}, x).plot()": SAME,
        "plt.plot(x, y, x, z)": "no legend",
        "plt.plot(x, y); plt.show(); plt.plot(x, z)": WAITS,
    },
    "pd.DataFrame({'rain': y}, x).plot()": {"plt.plot(x, y)": SAME},
    TWO_PANELS: {
        "plt.bar(x, z); plt.show(); plt.plot(x, y)": SAME,
        "plt.plot(x, y); plt.savefig('a.svg'); plt.clf(); plt.bar(x, z)": SAME,
        "_, (a, b) = plt.subplots(2); a.bar(x, x); b.plot(x, y)": "first plot, the second bar",
        "plt.plot(x, y)": "1 plot where 2 are expected",
    },
    "plt.subplot(projection='3d').plot_trisurf(x, y, z)": {
        "plt.subplot(projection='3d').plot_trisurf(x, y, x)": WAITS,
        "plt.subplot(projection='3d').plot_trisurf(x, y, z, color='red')": SAME,
    },
}
PAIRS = [(ours, theirs, outcome) for ours in ROUTES for theirs, outcome in ROUTES[ours].items()]
WORDED = "plt.plot(x, y); plt.xlabel('Day'); plt.title('Rain')"
REWORDED = "plt.plot(x, y); plt.xlabel('day'); plt.suptitle('</text><script>&')"


@pytest.fixture(scope="module")
def drawn():
    return drawings(
        GIVEN, "pandas", [WORDED, REWORDED, *(code for pair in PAIRS for code in pair[:2])]
    )


@pytest.mark.parametrize(("ours", "theirs", "outcome"), PAIRS)
def test_a_plot_goes_by_what_it_shows(drawn, ours, theirs, outcome):
    difference = compare_drawings(drawn[ours], drawn[theirs])
    if outcome is SAME:
        assert difference is None
    elif outcome is WAITS:
        assert difference.waits, difference
    else:
        assert not difference.waits, difference
        assert re.search(outcome, difference.sentence), difference


def test_labels_are_asked_for_as_the_rubric_says(drawn):
    worded, reworded, bare = drawn[WORDED], drawn[REWORDED], drawn["plt.plot(x, y)"]
    assert compare_drawings(worded, bare, "data") is None
    assert "no label on the x axis and no title" in compare_drawings(worded, bare).sentence
    assert compare_drawings(worded, reworded) is None
    assert "should say “Rain”" in compare_drawings(worded, reworded, "wording").sentence


def test_every_plot_has_a_picture_in_which_text_stays_text(drawn):
    pictures = {code: picture_of(drawing) for code, drawing in drawn.items() if drawing.panels}
    roots = {code: ElementTree.fromstring(picture) for code, picture in pictures.items()}
    assert "</text><script>&" in roots[REWORDED].itertext()
    assert not any("nan," in picture or "<script" in picture for picture in pictures.values())
