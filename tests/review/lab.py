"""An invented class whose slips, plots and copies tell apart the groups that the app offers."""

import json

from tests.support import Markdown, notebook

RUBRIC = """\
title: Lab 3
questions:
    prime:
        function: is_prime
        reference: reference.py
        criteria:
            small: {marks: 3, cases: {values: [1, 2, 3, 4, 5, 8]}}
            large: {marks: 2, hidden: true, cases: {values: [10, 11, 12, 13, 14]}}
    area:
        function: area
        reference: reference.py
        criteria:
            cases: {marks: 4, cases: {values: [1, 3, 4]}}
            large: {marks: 1, cases: {values: [50]}}
    volume:
        function: volume
        reference: reference.py
        criteria:
            cases: {marks: 5, cases: {values: [1, 3, 4]}}
    report:
        criteria:
            trend: {marks: 3, written: Q3, items: {says it rises: 1, gives the rate: 2}}
            neat: {marks: 1, manual: true}
"""
PRIME = """\
def is_prime(n):
    if n < 2:
        return False
    for k in range(2, n):
        if n % k == 0:
            return False
    return True
"""
SHAPES = """\
def square(side):
    return side * side
def area(side):
    return square(side)
def volume(side):
    return side * square(side)
"""
ONE_IS_PRIME = PRIME.replace("n < 2", "n < 1")
ODD_IS_PRIME = "def is_prime(n):\n    return n == 2 or (n > 2 and n % 2 == 1)\n"
BORROWED = "import primal\ndef is_prime(n):\n    return primal.test(n)\n"
ADDS = SHAPES.replace("side * side", "side + side")
UNUSUAL = """\
# Found on the board in room 4.
def is_prime(number):
    marks = [False, False] + [True] * max(0, number - 1)
    step = 2
    while step * step <= number:
        for multiple in range(step * step, number + 1, step):
            marks[multiple] = False
        step = step + 1 + (step > 2)
    return bool(marks[number]) and number not in (0, 1)
"""
PADDED = """\
def is_prime(value: int) -> bool:
    sieve: list = [False, False] + [True] * max(0, value - 1)
    unused = 0
    gap: int = 2
    spare = unused + len(sieve)
    while gap * gap <= value:
        spare += 1
        for at in range(gap * gap, value + 1, gap):
            last = at
            sieve[at] = False
        gap = gap + 1 + (gap > 2)
        unused = gap
    return bool(sieve[value]) and value not in (0, 1)
"""
TREND = "It **rises**, as $n^2$ does."


def plot(colour):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="240" height="90">'
        f'<path d="M10 80 Q160 80 230 10" fill="none" stroke="{colour}" stroke-width="3"/></svg>'
    )


def hand_in(prime=PRIME, shapes=SHAPES, drawn="blue", trend=TREND):
    """Q3 has a plot of the colour `drawn` and then its words, and Q4 has a grey one."""
    q3 = [Markdown("## Q3"), "draw(rain)", Markdown(trend)]
    document = json.loads(notebook(prime, shapes, *q3, Markdown("## Q4"), "draw(wind)"))
    for at, colour in ((3, drawn), (6, "grey")):
        output = {"output_type": "display_data", "data": {"image/svg+xml": plot(colour)}}
        document["cells"][at]["outputs"] = [output] if colour else []
    return json.dumps(document)


def wrong_at(number, prime=PRIME):
    return prime.replace("    return True", f"    return n != {number}")


CLASS = {
    "kim": hand_in(ONE_IS_PRIME),
    "liam": hand_in(wrong_at(11, ONE_IS_PRIME)),
    "mona": hand_in(wrong_at(11), drawn="red"),
    "ned": hand_in(wrong_at(13), drawn=None),
    "olu": hand_in(PRIME.replace("return True", "return true"), trend=""),
    "pia": hand_in(PRIME.replace("n % k", "m % k"), trend=""),
    "quin": hand_in(shapes=ADDS, trend="It falls."),
    "rosa": hand_in(shapes=ADDS, trend="It is level."),
    "sam": hand_in(UNUSUAL, trend="Upwards."),
    "tess": hand_in(PADDED, trend="Up it goes."),
    "uma": hand_in(ODD_IS_PRIME, trend="See the picture."),
    "vic": hand_in(ODD_IS_PRIME, trend="Rising."),
    "wen": hand_in(PRIME.replace("n < 2", "0 < n < 2 or n == 0").replace("(2, n)", "(2, n, 1)")),
    "abe": hand_in(BORROWED, trend="Higher."),
    "bea": hand_in(BORROWED.replace("(n)", "(number)"), trend="More."),
    "xia": notebook(SHAPES.partition("def volume")[0], PRIME.replace("is_prime", "is_prim")),
}
FILES = {
    "grading.yaml": RUBRIC,
    "reference.py": PRIME + SHAPES,
    "roster.csv": "\n".join(["id", *CLASS, "yara", "zed"]),
    **{f"class/{name}.ipynb": content for name, content in CLASS.items()},
}
