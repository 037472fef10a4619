"""`grader audit`, on an invented class whose tests have holes."""

import json

import pytest
from playwright.sync_api import expect

from grader.insight import audit
from tests.fixtures.assignments import command
from tests.review.conftest import open_tab, serve  # noqa: F401
from tests.support import read_submissions, write_files

RUBRIC = """\
questions:
  stack:
    names: Stack
    reference: right.py
    criteria:
      tests: {marks: 1, cases: {steps: ["s = Stack()\\ns.push(4)\\ns.push(6)\\ns.pop()"]}}
  constant:
    names: LIMIT
    reference: right.py
    criteria:
      tests: {marks: 1, cases: {steps: [LIMIT]}}
  place:
    function: place
    reference: right.py
    criteria:
      tests:
        marks: 1
        cpu: 0.1
        cases: {calls: [[4, [1, 5, 9]], [12, [2, 3, 8, 10]], [0, [7, 9]], [5, [2, 5]]]}
"""
RIGHT = """\
LIMIT = 3
class Stack:
    def __init__(self): self.items = []
    def push(self, item): self.items.append(item)
    def pop(self): return self.items.pop()
def place(x, items):
    return sum(item < x for item in items)
"""
PLACE = "sum(item < x for item in items)"
CLASS = {
    **{f"right{k}.py": RIGHT for k in range(4)},
    # Right wherever the items are sorted, as they all are in the cases.
    "halving.py": "import bisect\n" + RIGHT.replace(PLACE, "bisect.bisect_left(items, x)"),
    "first.py": RIGHT.replace(PLACE, f"1 if items[:1] == [x] else {PLACE}"),
    "endless.py": RIGHT.replace(f"return {PLACE}", f"while not items: pass\n    return {PLACE}"),
    "biggest.py": RIGHT.replace("self.items.pop()", "max(self.items)"),
    "failing.py": RIGHT.replace(PLACE, "0"),
}


def run(*arguments):
    done = command(*arguments)
    assert done.exit_code == 0, done.output
    return done.output


def flagged(results):
    return {
        (student, flag["question"]): flag["message"]
        for student, result in read_submissions(results).items()
        for flag in result["flags"]
        if flag["kind"] == "fails_other_inputs"
    }


def grade(place):
    rubric = ("--rubric", place / "grading.yaml")
    run("fixtures", *rubric)
    run("grade", place / "class", *rubric, "--out", place / "results")
    return place / "results"


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    place = write_files(tmp_path_factory.mktemp("a"), {"grading.yaml": RUBRIC, "right.py": RIGHT})
    write_files(place / "class", CLASS)
    before = read_submissions(grade(place))
    return place, before, run("audit", "--results", place / "results")


def test_the_wrong_are_flagged_with_a_small_input_and_no_mark_moves(audited):
    place, before, said = audited
    flags = flagged(place / "results")
    assert set(flags) == {("first", "place"), ("endless", "place"), ("biggest", "stack")}
    assert "place(1, [1, 2]) returned 1" in flags["first", "place"]
    assert "place(0, [])" in flags["endless", "place"]
    assert "constant: not audited. No further input can be derived" in said
    after = read_submissions(place / "results")
    assert [one["score"] for one in after.values()] == [one["score"] for one in before.values()]
    feedback = [(place / f"results/feedback/{one}.txt").read_text() for one in ("first", "right0")]
    assert feedback[0].replace("first", "right0") == feedback[1]


def test_the_lines_can_be_pasted_and_then_cost_the_flagged_their_marks(audited, tmp_path):
    lines = audited[2].partition("\nplace: ")[2].splitlines()
    pasted = "\n".join(line for line in lines if line.startswith(" "))
    write_files(tmp_path, {"grading.yaml": RUBRIC + pasted, "right.py": RIGHT})
    write_files(tmp_path / "class", {k: CLASS[k] for k in ("first.py", "endless.py", "halving.py")})
    results = read_submissions(grade(tmp_path))
    scores = {name: one["questions"]["place"]["score"] for name, one in results.items()}
    assert scores == {"endless": 1, "first": 1, "halving": 2}


def test_a_second_run_tries_only_what_is_left_and_finds_the_same(audited, monkeypatch, tmp_path):
    results = audited[0] / "results"
    before, search = flagged(results), audit._Auditor.__call__

    def noted(auditor, batch):
        (tmp_path / batch[0].student).touch()
        return search(auditor, batch)

    monkeypatch.setattr(audit._Auditor, "__call__", noted)
    (results / "work/audit/biggest.json").unlink()
    run("audit", "--results", results, "--only", "stack")
    assert ({one.name for one in tmp_path.iterdir()}, flagged(results)) == ({"biggest"}, before)


def test_an_empty_collection_is_tried_but_not_an_empty_name_beside_it(tmp_path):
    calls = [["ann", {"ann": 4, "bo": 2}], ["bo", {"ann": 1, "bo": 7}], ["cy", {"ann": 3}]]
    criteria = {"tests": {"marks": 1, "cases": {"calls": calls}}}
    question = {"function": "votes", "reference": "right.py", "criteria": criteria}
    rubric = json.dumps({"questions": {"votes": question}})
    right = "def votes(name, tally):\n    return tally.get(name, 0)\n"
    write_files(tmp_path, {"grading.yaml": rubric, "right.py": right})
    answers = {
        **{f"right{k}.py": right for k in range(8)},
        "needs_a_name.py": right.replace("    return", "    name[0]\n    return"),
        "needs_a_tally.py": right.replace("    return", "    max(tally)\n    return"),
    }
    write_files(tmp_path / "class", answers)
    run("audit", "--results", grade(tmp_path))
    assert set(flagged(tmp_path / "results")) == {("needs_a_tally", "votes")}


def test_an_input_that_splits_the_class_is_told_and_flags_nobody(tmp_path):
    cases = {"runs": [{"stdin": f"{n}\n"} for n in (1, 4, 9)]}
    question = {"program": "p.py", "reference": "p.py", "criteria": {"a": {"marks": 1}}}
    question["criteria"]["a"]["cases"] = cases
    right = "n = int(input())\nprint(n % 5 == 0)\n"
    rubric = json.dumps({"questions": {"p": question}})
    write_files(tmp_path, {"grading.yaml": rubric, "p.py": right})
    answers = [*[right] * 3, *["print(False)\n"] * 3, right.replace("== 0", "== 0 or n == 7")]
    write_files(tmp_path / "class", {f"s{k}.py": text for k, text in enumerate(answers)})
    said = run("audit", "--results", grade(tmp_path))
    assert set(flagged(tmp_path / "results")) == {("s6", "p")}
    # This rubric is written in braces, and so is what is to be pasted into it.
    assert r'a_audit: {marks: 1, hidden: true, cases: [{runs: [{"stdin": "7\n"}]}]},' in said
    assert r"On p.py (with input '5\n'), too many answers differ from the reference" in said
    assert "those of s3, s4 and s5" in said


@pytest.mark.parametrize(
    "right",
    [
        "import logging, sys\nlog = logging.getLogger()\n"
        "log.addHandler(logging.StreamHandler(sys.stdout))\nlog.error(int(input()) % 5 == 0)\n",
        "import os\nprint(int(input()) % 5 == 0, flush=True)\nos._exit(0)\n",
    ],
)
def test_a_program_whose_runs_need_a_process_each_is_audited_as_any(tmp_path, monkeypatch, right):
    monkeypatch.setattr(audit, "_CAUTIOUS", 20)
    monkeypatch.setattr(audit, "_BOLD", 0)
    criteria = {"a": {"marks": 1, "cases": {"runs": [{"stdin": f"{n}\n"} for n in (1, 4, 9)]}}}
    question = {"program": "p.py", "reference": "p.py", "criteria": criteria}
    write_files(
        tmp_path, {"grading.yaml": json.dumps({"questions": {"p": question}}), "p.py": right}
    )
    answers = [*[right] * 3, right.replace("% 5", "% 50")]
    write_files(tmp_path / "class", {f"s{k}.py": text for k, text in enumerate(answers)})
    said = run("audit", "--results", grade(tmp_path))
    assert set(flagged(tmp_path / "results")) == {("s3", "p")}
    assert "differ from the reference" not in said


def test_the_app_shows_each_input_with_those_it_exposes(audited, serve, open_tab):  # noqa: F811
    page = open_tab(serve(audited[0]), "/")
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("pre").last).to_contain_text('- calls: ["place(1, [1, 2])"]')
    page.get_by_role("link", name="first").click()
    expect(page.locator("form.note")).to_contain_text("place(1, [1, 2]) returned 1")
