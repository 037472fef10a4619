"""A turtle needs no screen, and its drawing goes by the ink."""

import re

import pytest

from grader.channels.figures.compare import compare_drawings
from tests.figures.drawing import drawings

GIVEN = """
from turtle import *
def polygon(sides, length, turn=left, step=forward):
    for _ in range(sides): step(length); turn(360 / sides)
"""
SAME, WAITS = None, "waits"
ROUTES = {
    "polygon(4, 50)": {
        "[goto(at) for at in [(0, 25), (0, 50), (50, 50), (50, 0), (0, 0)]]; exitonclick()": SAME,
        "polygon(4, 50); polygon(4, 50); bye()": SAME,
        "setup(300, 300); bgcolor('black'); color('red'); width(4); polygon(4, 50)": SAME,
        "tracer(0); polygon(4, 50); update(); done()": SAME,
        "polygon(3, 90); clear(); polygon(4, 50); fd(200); undo()": SAME,
        "t = Turtle().clone(); polygon(4, 50, t.left, t.forward)": SAME,
        "ontimer(lambda: polygon(4, 50), 5000); mainloop()": SAME,
        "begin_fill(); polygon(4, 50); end_fill()": SAME,
        "polygon(4, 50); color('white'); goto(200, 200)": SAME,
        "polygon(4, 50, right)": WAITS,
        "up(); goto(-25, -25); down(); left(30); polygon(4, 50)": WAITS,
        "polygon(4, 60)": "it is 85 across, and should be 71",
        "[(fd(50), lt(90)) for _ in range(3)]": r"there should be ink at \(0, \d+\)",
        "polygon(4, 50); goto(50, 50)": "a line too many",
        "penup(); polygon(4, 50)": "drew nothing",
    },
    "polygon(3, 100)": {"goto(50, 87); goto(100, 0); home()": SAME, "polygon(4, 100)": "missing"},
    "circle(50)": {
        "circle(50, steps=100)": SAME,
        "polygon(100, 3.1416)": SAME,
        "polygon(36, 8.72)": SAME,
        "circle(51)": WAITS,
        "up(); fd(15); down(); circle(50)": WAITS,
        "circle(50, 270)": "missing",
    },
    "begin_fill(); polygon(3, 50); end_fill(); write('A')": {
        "polygon(3, 50); write('B')": WAITS,
        "begin_fill(); polygon(3, 50); end_fill()": "no text",
    },
    "up(); dot(); fd(30); dot()": {
        "up(); fd(30); dot(9); home(); dot(9)": SAME,
        "dot()": "missing",
    },
}
PAIRS = [(ours, theirs, outcome) for ours in ROUTES for theirs, outcome in ROUTES[ours].items()]


@pytest.fixture(scope="module")
def drawn():
    return drawings(GIVEN, "turtle", [code for pair in PAIRS for code in pair[:2]])


@pytest.mark.parametrize(("ours", "theirs", "outcome"), PAIRS)
def test_a_drawing_goes_by_its_ink(drawn, ours, theirs, outcome):
    difference = compare_drawings(drawn[ours], drawn[theirs])
    if outcome is SAME:
        assert difference is None
    elif outcome is WAITS:
        assert difference.waits, difference
    else:
        assert not difference.waits, difference
        assert re.search(outcome, difference.sentence), difference
