"""Fixes that take more than one slip at a time, and changes that are no honest fix."""

import json

import pytest

from tests.insight.test_fixes import changes, fixes_in
from tests.support import run_grader, write_files

RISING = """\
def rising(xs):
    pairs = 0
    for i in range(len(xs)):
        for j in range(i + 1, len(xs)):
            if xs[i] < xs[j]:
                pairs += 1
    return pairs
"""
BY_SLICES = """\
def rising(xs):
    owner = 'Priya Raman'
    seen = []
    priya = 0
    for x in xs:
        priya += len([y for y in seen if y < x])
        seen.append(x)
    return priya
"""
SPREAD = """\
def spread(xs):
    total = 0
    for x in xs:
        total += x
    mean = total // len(xs)
    gap = max(xs) - mean
    gap = gap * 2
    gap = gap + 1
    return gap
"""
AREA = (
    "r = int(input())\narea = r * r\nprint('A side of {} gives {}. That is all.'.format(r, area))\n"
)
TOP = "words = 'b a c'.split()\ntop = sorted(words).copy()\nlong = len(words) > 2\n"
TANGLED = """\
def rising(xs):
    before = []
    count = 0
    for item in xs:
        count += len([b for b in xs if b in before])
        before = [item]
    return count
"""
WORK = {
    "priya/work.py": BY_SLICES,
    "tangled/work.py": TANGLED,
    "misnamed/work.py": RISING.replace("xs[", "nums[").replace("<", ">"),
    "inside/work.py": """\
def spread(xs):
    total = 0
    for x in xs:
        total += x
        total = total // len(xs)
        total = max(xs) - total
        total = total * 2
        total = total + 1
    return total
""",
    "wording/area.py": "s = int(input())\nprint('a side of' s, 'gives', s * s, '. Thats all')\n",
    "variables/top.py": "words = 'b a c'.split()\ntop = sorted(words).pop()\nlong = words == 'x'\n",
}


def question(reference, cases, **asked):
    return {**asked, "reference": reference, "criteria": {"c": {"marks": 1, "cases": cases}}}


@pytest.fixture(scope="module")
def fixes(tmp_path_factory):
    lists = ["[1, 5, 2, 7]", "[4, 3]", "[2, 2, 9, 1, 6]", "[8]"]
    questions = {
        name: question("r.py", {"calls": [f"{name}({xs})" for xs in lists]}, function=name)
        for name in ("rising", "spread")
    }
    runs = {"runs": [{"stdin": "3"}, {"stdin": "12"}]}
    questions["area"] = question("area.py", runs, program="area.py")
    for name in ("top", "long"):
        questions[name] = question("top.py", {"steps": [name]}, names=[name])
    given = {"r.py": RISING + SPREAD, "area.py": AREA, "top.py": TOP}
    rubric = {"grading.yaml": json.dumps({"questions": questions})}
    place = write_files(tmp_path_factory.mktemp("reach"), given | rubric)
    write_files(place / "class", WORK)
    for command in (["fixtures"], ["grade", "class"], ["fixes"]):
        done = run_grader(*command, cwd=place)
        assert done.returncode == 0, done.stderr
    return fixes_in(place)


def added(fix):
    return [line[1:].strip() for line in changes(fix) if line[0] == "+"]


def test_a_right_classmate_lends_lines_in_the_students_own_names(fixes):
    fix = fixes["tangled", "rising"]
    assert added(fix)[0] == "count += len([b for b in before if b < item])"
    assert "priya" not in fix["code"].lower()


def test_an_undefined_name_is_mended_wherever_it_stands(fixes):
    assert fixes["misnamed", "rising"]["code"] == RISING


def test_a_run_of_statements_leaves_a_loop_as_one_edit(fixes):
    fix = fixes["inside", "spread"]
    assert fix["code"].split() == WORK["inside/work.py"].split()
    assert len(added(fix)) == 4


def test_a_line_with_a_syntax_error_can_be_reworded_too(fixes):
    assert added(fixes["wording", "area"]) == [
        "print('A side of {} gives {}. That is all.'.format(s, s * s))"
    ]


def test_a_call_is_dropped_and_not_swapped_for_one_that_does_nothing(fixes):
    assert added(fixes["variables", "top"]) == ["top = sorted(words)"]


def test_a_variable_is_not_given_its_answer_outright(fixes):
    fix = fixes.get(("variables", "long"))
    assert not fix or "words" in added(fix)[0]
