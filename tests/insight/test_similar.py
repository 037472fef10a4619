"""`grader similar`, on invented classes."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from grader.common.record import Student
from grader.insight import similar
from grader.insight.fingerprints import fingerprint
from grader.results.folder import ResultsFolder
from tests.fixtures.assignments import command
from tests.insight.test_audit import grade, run
from tests.review.browsers import click, go_on
from tests.review.conftest import open_tab, serve  # noqa: F401
from tests.support import read_submissions, write_files

RUBRIC = """\
questions:
  spread: {function: spread, starter: starter.py, criteria: {style: {marks: 1, manual: true}}}
  words: {function: words, starter: starter.py, criteria: {style: {marks: 1, manual: true}}}
"""
GIVEN = """\
def table(rows, width=12):
    lines = [" | ".join(str(cell).ljust(width) for cell in row) for row in rows]
    return "\\n".join([lines[0], "-" * len(lines[0]), *lines[1:]])
"""
USUAL = """\
def spread(numbers):
    ordered = sorted(numbers)
    if len(ordered) == 0:
        return 0
    return ordered[len(ordered) - 1] - ordered[0]
"""
ORIGINAL = """\
def ends(values):
    low = high = values[0]
    for value in values[1:]:
        low, high = (value if value < low else low), (value if value > high else high)
    return low, high
def spread(numbers):
    low, high = ends(list(numbers) or [0])
    return abs(low - high)
"""
DISGUISED = """\
def spread(xs: list):
    '''My own work.'''
    (a, b) = helper(list(xs) or [0])  # </code><script>alert(1)</script>
    return abs(a - b)

def helper(ys):
  a = b = ys[0]
  for y in ys[1:]:
      a, b = (y if y < a else a,
              y if y > b else b)
  return a, b
"""
OLD = """\
def words(text):
    found, word = {}, ""
    for letter in text.lower() + " ":
        if letter.isalpha():
            word += letter
        elif word:
            found[word], word = found.get(word, 0) + 1, ""
    return found
"""


def notebook(*sources):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [{**blank, "source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def graded(place, work):
    write_files(place, {"grading.yaml": RUBRIC, "starter.py": GIVEN})
    write_files(place / "class", work)
    return grade(place)


def flagged(results):
    return {
        student: (flag["question"], flag["message"])
        for student, result in read_submissions(results).items()
        for flag in result["flags"]
        if flag["kind"] == "similar_code"
    }


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    work = {f"usual{k}.py": USUAL for k in range(5)}
    work |= {f"given{k}.py": f"{GIVEN}def spread(n):\n    return {k}\n" for k in range(2)}
    work |= {"adah.py": ORIGINAL, "bento.ipynb": notebook("1", DISGUISED), "cyra.py": USUAL + OLD}
    results = graded(tmp_path_factory.mktemp("now"), work)
    earlier = graded(tmp_path_factory.mktemp("then"), {"dmitri.py": OLD, "<i>.py": USUAL})
    run("similar", "--results", results, "--earlier", earlier)
    return results, earlier


def test_disguised_copies_are_flagged_but_not_the_usual_answer_or_the_starter(compared):
    results, earlier = compared
    flags = flagged(results)
    assert {k: one[0] for k, one in flags.items()} == {
        "adah": "spread",
        "bento": "spread",
        "cyra": "words",
    }
    assert "`bento`" in flags["adah"][1]
    assert f"`dmitri` of {earlier}" in flags["cyra"][1]
    assert not (earlier / "work/fingerprints").exists()
    assert "bento" not in (results / "feedback/adah.txt").read_text()


def test_identical_work_is_flagged_until_the_two_are_partners(tmp_path, monkeypatch):
    broken = ORIGINAL.replace("]:", "]") + OLD.replace("(text):", "(text)")
    results = graded(tmp_path, {"a.py": broken, "b.py": broken})
    run("similar", "--results", results)
    assert set(flagged(results)) == {"a", "b"}

    folder = ResultsFolder(results)
    record = folder.record("a")
    folder.save_record(replace(record, student=replace(record.student, partners=(Student("b"),))))
    # What was read is not read again.
    monkeypatch.delattr(similar, "fingerprint")
    (tmp_path / "starter.py").unlink()
    assert "starter.py is gone" in run("similar", "--results", results)
    assert not flagged(results)


def test_a_fingerprint_tells_which_names_are_the_same():
    def of(code):
        return set(fingerprint({"a.py": code.encode()}).fragments)

    assert of(ORIGINAL) == of(DISGUISED) != of(ORIGINAL.replace("else low", "else high"))


def test_a_term_is_not_compared_with_itself(compared):
    done = command("similar", "--results", compared[0], "--earlier", compared[0])
    assert (done.exit_code, "is this term's folder" in done.output) == (2, True)


def test_the_app_shows_pairs_side_by_side_and_can_hide_both_names(compared, serve, open_tab):  # noqa: F811
    page = open_tab(serve(compared[0].parent), "/")
    click(page, "Similar")
    click(page, "adah and bento")
    expect(page.locator(".shared", has_text="alert(1)")).to_contain_text("2 have it")
    expect(page.locator(".shared", has_text="My own work")).to_have_count(0)
    go_on(page, "j")
    expect(page.locator("h2").last).to_contain_text("dmitri")
    go_on(page, "h")
    expect(page.locator("main")).not_to_contain_text("dmitri")
    page.locator("h2 a").click()
    expect(page.locator("form.note", has_text="Similar code")).to_contain_text("[hidden]")
