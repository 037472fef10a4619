"""What the pages show and accept, with no browser."""

import html
import json
import re
import shutil
from dataclasses import replace
from decimal import Decimal

import pytest

from grader.extract import read_documents
from grader.report.code_spans import code_spans
from grader.report.moves import EarlierMarks
from grader.report.publish import publish
from grader.report.summary import Summary
from grader.results.marks import MarkSheet, copies
from grader.results.marks.marker import ItemEdit, Marker
from grader.results.marks.packs import opened
from grader.review.classroom import key_of
from tests.marks.course import OFF_BY_ONE, PROOF, RIGHT, TYPO, give, hand_in
from tests.support import Markdown, write_files

FORBID_RANGE = {"marks": 1, "code": {"forbid_calls": ["range"]}}
FORBID_SUM = {"marks": 1, "code": {"forbid_calls": ["sum"]}}


def listed(client, query):
    return re.findall(r"<bdi>(\w+)</bdi>", client.get(f"/students?{query}").text)


def field(page, name):
    return re.search(rf'name="{name}" value="([^"]*)"', page.text)[1]


def correct(client, student, source, rest="", **form):
    at = f"/student/{key_of(student)}/copy/total"
    page = client.get(at)
    hidden = {name: field(page, name) for name in ("submission", "seen")}
    return client.post(
        at + rest, data={"source": source, "reason": "Typo.", "deduction": "1", **hidden, **form}
    )


@pytest.mark.parametrize(
    ("query", "students"),
    [
        ("sort=-score", ["eli", "ada", "ben", "cyd", "dee"]),
        ("show=waiting&sort=-name", ["dee", "cyd", "ben", "ada"]),
        ("show=lost:total.small", ["ben", "cyd", "dee"]),
        ("show=score:5:6", ["ada"]),
        ("show=marked", ["eli"]),
        ("q=E&show=lost:total.large&page=99", ["ben", "dee"]),
    ],
)
def test_the_table_sorts_filters_and_searches(client, course, query, students):
    course.mark("eli", score=2)
    assert listed(client, query) == students


def test_the_class_page_counts_scores_and_passes(client):
    page = client.get("/").text
    assert "0 to under 1: 3 students" in page
    assert "5 to under 6: 2 students" in page
    assert re.findall(r"(\d+)%</td>", page) == ["40", "40", "0"]


def test_growth_is_plotted_beside_the_references(client):
    page = client.get(f"/student/{key_of('ada')}").text
    lines = re.findall(r'<g class="(\w+)">\s*<polyline points="[\d., ]{20,}"', page)
    assert lines == ["reference", "student"]


def test_a_syntax_error_is_shown_in_code_that_never_ran(client, course):
    course.regrade({"fay.py": RIGHT.replace("n + 1):", "n + 1)")})
    page = client.get(f"/student/{key_of('fay')}").text
    assert re.search(r'class="line failing"><span class="number">3<', page)


def test_hidden_names_are_on_no_page(client, course):
    course.regrade({"lovelace.ipynb": hand_in(TYPO, "By Lovelace: $O(n)$.")})
    course.mark("lovelace", score=1)
    key = key_of("lovelace")
    paths = ["/", "/history", f"/mark/total/proof/{key}", f"/group/total/small/code?like={key}"]
    paths += [f"/student/{key}{rest}" for rest in ("", "/files", "/files/1/view", "/copy/total")]
    assert all("lovelace" in client.get(path).text.lower() for path in paths)
    client.set_cookie("grader-names", "hidden")
    assert [path for path in paths if "lovelace" in client.get(path).text.lower()] == []


def test_an_answer_that_may_be_elsewhere_is_not_chosen_with_the_blanks(client, course):
    course.regrade({"fay/a.ipynb": hand_in(proof=""), "fay/proof.pdf": b"%PDF-1.4"})
    page = client.get("/group/total/proof/blank").text
    boxes = re.findall(r'name="target"[^>]*aria-label="(\w+)"( checked)?', page)
    assert boxes == [("dee", " checked"), ("eli", " checked"), ("fay", "")]


def test_a_picture_in_an_answer_is_shown_with_it(client, course):
    notebook = json.loads(hand_in(proof="By this picture: ![](attachment:p.png)"))
    notebook["cells"][-1]["attachments"] = {"p.png": {"image/png": "QUJD"}}
    course.regrade({"fay.ipynb": json.dumps(notebook)})
    for path in (f"/mark/total/proof/{key_of('fay')}", f"/student/{key_of('fay')}/files/1/view"):
        assert 'src="data:image/png;base64,QUJD"' in client.get(path).text


@pytest.mark.parametrize(
    "content",
    [
        {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": "marker = 1"}]}]},
        {"cells": [7, {"source": "marker", "outputs": [3, {"data": []}], "attachments": [1]}]},
        {"cells": [{"source": "marker", "metadata": {"transient": {"remove_source": True}}}]},
        '{"cells": [{"source": "marker',
    ],
    ids=["format 3", "misshapen", "hidden source", "cut short"],
)
def test_an_odd_notebook_can_still_be_read(client, course, content):
    course.regrade({"fay.ipynb": content if isinstance(content, str) else json.dumps(content)})
    key = key_of("fay")
    assert "marker" in client.get(f"/student/{key}/files/1/view").text.partition("<body>")[2]
    for path in (f"/student/{key}", f"/student/{key}/copy/total", f"/mark/total/proof/{key}"):
        assert client.get(path).status_code == 200


def test_one_stale_member_refuses_a_whole_group(client, course):
    targets = re.findall(
        r'name="target" value="([^"]*)"', client.get("/group/total/proof/blank").text
    )
    course.mark("eli", score=3, by="alan")
    answer = client.post("/mark/total/proof", data={"target": targets, "score": "0"})
    assert (answer.status_code, answer.json["error"][:9]) == (409, "eli: alan")
    assert [course.outcome("dee"), course.outcome("eli")] == [("pending", 0), ("marked", 3)]


def test_a_worth_changed_in_another_tab_is_not_overwritten(client):
    def change(to):
        form = {"item": "concludes", "shown": "1", "worth": to}
        return client.post("/mark/total/proof/items", data=form).status_code

    assert [change("2"), change("1"), change("3")] == [200, 200, 409]
    assert (
        'value="concludes" data-worth="2"' in client.get(f"/mark/total/proof/{key_of('ada')}").text
    )


def test_a_flag_that_was_looked_at_stops_asking(client, course):
    course.regrade({"fay.ipynb": hand_in(proof="The running time is $O(1)$.")})
    assert listed(client, "show=flagged") == ["fay"]
    page = client.get(f"/student/{key_of('fay')}")
    form = {name: field(page, name) for name in ("question", "flag")}
    client.post(f"/student/{key_of('fay')}/flag", data=form)
    assert listed(client, "show=flagged") == []


def test_stray_marks_are_moved_from_the_conflicts_page(client, course):
    course.mark("ada", score=4)
    course.change_criteria(lambda criteria: criteria.update(analysis=criteria.pop("proof")))
    address = re.search(r"/conflicts/strays/\w+", client.get("/conflicts").text)[0]
    client.post(address, data={"to": key_of("total.analysis")})
    assert course.outcome("ada", "analysis") == ("marked", 4)


def test_a_corrected_copy_lasts_as_long_as_the_code_that_it_corrects(client, course):
    course.mark("cyd", score=4)
    assert correct(client, "cyd", RIGHT).status_code == 200
    assert (course.outcome("cyd"), course.published("cyd")["score"]) == (("marked", 4), 8)

    course.regrade({"cyd.ipynb": hand_in(TYPO, "A better proof.")}, fresh=True)
    question = course.published("cyd")["questions"]["total"]
    assert question["score"] == 4
    assert question["criteria"]["proof"]["evidence"]["answer"] == "A better proof."

    course.regrade({"cyd.ipynb": hand_in(OFF_BY_ONE)})
    assert course.outcome("cyd", "small") == ("pending", 0)
    assert "corrected copy" in course.doubts("cyd")


@pytest.mark.parametrize(
    ("source", "form", "cause"),
    [
        (TYPO, {}, "same as the original"),
        (RIGHT, {"reason": " "}, "Give a reason"),
        (RIGHT, {"deduction": "11"}, "between 0 and 10"),
        (RIGHT, {"submission": "earlier"}, "handed in again"),
    ],
)
def test_a_corrected_copy_is_checked(client, course, source, form, cause):
    assert cause in correct(client, "cyd", source, **form).json["error"]
    assert not course.file.path.exists()


def test_a_copy_is_not_held_to_other_tests_than_the_original(client, course):
    rubric = course.folder.rubric.path
    before = rubric.read_text(encoding="utf-8")
    course.regrade()  # The results now name this copy of the course's rubric.
    write_files(course.path, {"grading.yaml": before.replace("{marks: 3,", "{marks: 3, cpu: 9,")})
    assert "Run `grader grade` first" in correct(client, "cyd", RIGHT).json["error"]


def test_a_kept_copy_is_graded_again_with_everyone_else(client, course):
    correct(client, "cyd", RIGHT)
    marks = course.file.path.read_bytes()
    course.change_criteria(lambda criteria: criteria.update(rule=FORBID_RANGE, fine=FORBID_SUM))
    outcomes = [course.outcome("cyd", name) for name in ("small", "rule", "fine")]
    assert outcomes == [("passed", 3), ("not_met", 0), ("passed", 1)]
    assert (course.published("cyd")["score"], course.doubts("cyd")) == (5, "")
    assert course.file.path.read_bytes() == marks

    course.run("pack", "alan")
    with opened(course.path / "packs/alan.pack") as folder:
        assert MarkSheet.load(folder).score(folder.record("cyd")).score == 5


def test_a_copy_is_flagged_once_the_original_passes_without_it(client, course):
    course.change_criteria(lambda criteria: criteria.update(rule=FORBID_RANGE))
    correct(client, "ada", "def total(n):\n    return n * (n + 1) // 2\n")
    assert not course.doubts("ada")
    course.change_criteria(lambda criteria: criteria.update(rule=FORBID_SUM))
    assert "passes as it was handed in" in course.doubts("ada")


def test_an_enormous_notebook_is_cut_short_and_says_so(client, course):
    course.regrade({"fay.ipynb": hand_in(before=[Markdown("Padding.")] * 3000)})
    assert "too long to show" in client.get(f"/student/{key_of('fay')}/files/1/view").text


def change_students(course, **fields):
    for record in list(course.folder.records()):
        course.folder.save_record(replace(record, student=replace(record.student, **fields)))


def test_students_who_share_a_name_can_be_told_apart(client, course):
    change_students(course, name="Al Roe")
    assert "Al Roe (ben)" in client.get(f"/mark/total/proof/{key_of('ben')}").text
    assert client.get("/students").text.count("ben") == 1


def test_export_offers_the_site_that_the_class_came_from(client, course):
    change_students(course, site="moodle")
    assert re.findall(r'value="(\w+)" selected>Moodle', client.get("/export").text) == 2 * [
        "moodle"
    ]


def test_a_messages_backticks_become_code_and_the_rest_stays_text():
    assert code_spans("<b> `<i>` `") == "&lt;b&gt; <code>&lt;i&gt;</code> `"


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page.text)).split())


def link(page, label):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>{label}', page.text)[1])


def test_a_held_mark_shows_what_changed(client, course):
    course.mark("ada", score=4)
    course.regrade({"ada.ipynb": hand_in(OFF_BY_ONE, PROOF.replace("runs", "<b>turns"))})
    page = client.get(f"/mark/total/proof/{key_of('ada')}").text
    assert "The loop <del>runs</del><ins>&lt;b&gt;turns</ins>" in page
    assert "range(n<del> + 1</del>" in page
    assert "grace gave 4 / 5" in page


def test_history_has_scores_and_all_of_a_large_change(client, course):
    rows = "".join(
        f"{one},{name},,2,Why.\n" for one in ("ben", "dee") for name in ("small", "large")
    )
    rows += "ada,proof,1;2,,\neli,proof,3,,\n"
    write_files(course.path, {"marks.csv": f"id,criterion,items,score,comment\n{rows}"})
    course.run("mark", "--csv", "marks.csv")
    page = client.get("/history")
    assert "ada, total.proof: 4 / 5 [" in text_of(page)
    assert "eli" not in text_of(page)
    assert "eli, total.proof: 1 / 5" in text_of(client.get(link(page, "See all 6 changes")))


def test_conflicts_show_who_would_move_and_offer_no_outdated_mark(client, course):
    course.run("pack", "alan")
    with opened(course.path / "packs/alan.pack") as folder:
        alan = Marker(MarkSheet.load(folder), "alan")
        alan.edit_items("total", "proof", [ItemEdit("concludes", Decimal(1), Decimal(0))])
        give(alan, "ada", score=1)
    course.regrade({"ada.ipynb": hand_in(proof="A new attempt.")})
    course.mark("ada", items=("concludes",))
    course.run("merge", "packs/alan.pack", status=1)
    mark, worth = text_of(client.get("/conflicts")).split("Keep ours")[1:]
    assert "worth 0 Taking it moves 1 total: ada: 6 → 5 Take theirs" in worth
    assert "1 / 5 This would not count. The answer has changed" in mark
    assert "Take theirs" not in mark


def test_a_copy_that_scores_less_is_kept_only_when_the_marker_agrees(client, course):
    asked = correct(client, "ada", OFF_BY_ONE).json
    assert "ada: 5 with 5 waiting → 0 with 5 waiting" in asked["error"]
    assert course.published("ada")["score"] == 5
    assert correct(client, "ada", OFF_BY_ONE, agreed=asked["agreed"]).status_code == 200
    assert course.outcome("ada", "small") == ("wrong_answer", 0)
    assert "stops at 0" in course.folder.feedback_path("ada").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "sources", [(TYPO, "x = 2"), (RIGHT, "x = 2"), (TYPO + "\ndef other(): pass", "x = 1")]
)
def test_an_edit_that_this_question_does_not_use_is_refused(client, course, sources):
    course.regrade({"fay/a.py": TYPO, "fay/other.py": "x = 1"})
    assert "changes nothing that is graded" in correct(client, "fay", list(sources)).json["error"]


def test_trying_a_copy_counts_overrides_and_the_deduction(client, course):
    course.mark("cyd", "small", 1, comments=("A typo.",))
    tried = correct(client, "cyd", RIGHT, rest="/try").json["html"]
    assert re.findall(r"(\d) →</span> <b>(\d)", tried) == [("1", "1"), ("0", "2"), ("1", "2")]


def test_an_edit_to_one_of_two_identical_cells_stays_with_it(client, course):
    def shown():
        page = client.get(f"/student/{key_of('fay')}/copy/total").text
        return [one.strip() for one in re.findall('name="source"[^>]*>([^<]*)', page)]

    course.regrade({"fay.ipynb": hand_in(TYPO, before=[TYPO])})
    assert correct(client, "fay", [TYPO, RIGHT]).status_code == 200
    assert shown() == [TYPO.strip(), RIGHT.strip()]
    course.regrade({"fay.ipynb": hand_in(TYPO, before=[Markdown("a"), Markdown("b"), TYPO])})
    assert shown() == [TYPO.strip(), RIGHT.strip()]


def test_a_corrected_notebook_is_read_as_the_original_was(client, course):
    notebook = json.loads(hand_in(TYPO, proof="", before=["plot()"]))
    picture = {"output_type": "display_data", "data": {"image/png": "QUJD"}}
    notebook["cells"][0]["outputs"] = [picture]
    notebook["cells"][0]["metadata"] = {"nbgrader": {"grade_id": "figure", "solution": True}}
    course.regrade({"fay.ipynb": json.dumps(notebook)})
    assert correct(client, "fay", ["plot()", RIGHT]).status_code == 200
    assert "look first" in client.get("/group/total/proof/blank").text

    edits = course.marker().sheet.copy(course.folder.record("fay"), "total").edits
    (document,) = read_documents(copies.apply(course.folder.handed_in("fay"), edits)).documents
    assert (document.cells[0].label, document.cells[1].source) == ("figure", RIGHT)


def test_those_who_handed_in_nothing_are_counted_apart(client, course):
    write_files(course.path, {"roster.csv": "id\nada\nben\ncyd\ndee\neli\nfay\ngus\n"})
    printed = course.run("grade", "class", "--roster", "roster.csv")
    assert re.search(r"Handed in nothing\s+- fay and gus", printed)
    assert "Handed in5 2 did not" in text_of(client.get("/"))
    assert "Mean so far2 / 10" in text_of(client.get("/"))
    assert listed(client, "show=absent") == ["fay", "gus"]
    assert listed(client, "show=score:0:1") == ["ben", "cyd", "dee"]


def test_canvas_s_test_student_is_not_in_the_figures(client, course):
    course.regrade({"studenttest_77.ipynb": hand_in()})
    assert "Handed in5 Mean so far2 / 10" in text_of(client.get("/"))


def test_a_score_above_the_maximum_is_in_the_histogram(client, course):
    course.change_criteria(lambda criteria: criteria["large"].update(bonus=True))
    course.mark("ada", score=5)
    assert "10 to under 11: 1 student" in client.get("/").text
    assert "large bonus" in text_of(client.get(f"/student/{key_of('ada')}"))


def test_an_override_points_to_what_it_released_and_only_a_person_can_judge(client, course):
    course.change_criteria(lambda criteria: criteria["large"].update(needs=["small"]))
    page = client.get(f"/mark/total/small/{key_of('ben')}")
    form = {"target": field(page, "target"), "score": "3", "comment": "Ambiguous."}
    said = client.post("/mark/total/small", data=form).json["message"]
    assert said == "Marked ben. That leaves total.large for you to mark."
    assert course.outcome("ben", "large") == ("pending", 0)


def test_common_mistakes_are_the_few_largest_each_told_from_the_others(client, course):
    wrong = {"a": "n in (1, 3)", "b": "n in (1, 4)", "c": "n == 1", "d": "n == 5", "e": "n == 2"}
    sizes = {"a": 4, "b": 3, "c": 3, "d": 3, "e": 1}
    code = "def total(n):\n    return None if {} else n * (n + 1) // 2\n"
    course.regrade(
        {f"{one}{n}.py": code.format(wrong[one]) for one in wrong for n in range(sizes[one])}
    )
    summary = Summary(EarlierMarks(course.folder.results_json))
    publish(course.folder, summary.add)
    examples = [re.search(r"answers \((.*)\):", line)[1] for line in summary.mistake_lines()]
    assert examples == [
        "total(3) returns None",
        "total(4) returns None",
        "total(1) returns None; total(3) is right; total(4) is right",
        "total(5) returns None",
        "total(1) returns 0",
    ]
    assert all(example in client.get("/").text for example in examples)


@pytest.mark.parametrize(
    ("beside", "verdict"),
    [
        ({}, "missing"),
        ({"fay/a.ipynb": hand_in("", "")}, "missing"),
        ({"fay/a.md": "The loop runs n times."}, "pending"),
        ({"fay/a.pdf": b"%PDF-1.4"}, "pending"),
    ],
)
def test_comments_on_another_question_are_no_proof_to_look_for(course, beside, verdict):
    other = "# Works back from the last stone, in O(n).\ndef can_win(n):\n    return n % 7 > 1\n"
    course.regrade({"fay/takeaway.py": other, **beside})
    assert course.outcome("fay") == (verdict, 0)


def test_a_transcripts_lines_keep_their_spaces_and_backticks():
    assert code_spans("Yours:\n    +  `a`  <b>") == "Yours:\n<code>    +  `a`  &lt;b&gt;</code>"


KINDS = """\
format: 1
questions:
  greeting:
    program: greet.py
    reference: greet.py
    criteria:
      runs: {marks: 2, cases: {runs: [{stdin: "Al\\n"}]}}
  essay:
    criteria:
      why: {marks: 1, written: Why}
"""
GREET = "print('Hello,   ' + input())\n"


def test_questions_without_a_function_have_every_page_and_corrected_copies(client, course):
    shutil.rmtree(course.path / "class")
    handed_in = {"fay/greet.py": GREET.replace("   ", " "), "fay/why.md": "# Why\nBecause."}
    write_files(course.path, {"grading.yaml": KINDS, "greet.py": GREET})
    course.run("fixtures")
    course.regrade(handed_in, prune=True, same_assignment=True)
    key = key_of("fay")
    student = client.get(f"/student/{key}").text
    assert re.search(r"<code> +- Hello,( {3}|·{3})Al</code>", student)
    assert student.count("Grade a corrected copy") == 1
    assert "Because." in client.get(f"/mark/essay/why/{key}").text
    for path in ("/", "/mark", f"/mark/greeting/runs/{key}", "/group/essay/why/blank"):
        assert client.get(path).status_code == 200

    at = f"/student/{key}/copy/greeting"
    form = {"submission": field(client.get(at), "submission"), "reason": "Spaces.", "deduction": ""}
    assert "error" not in client.post(at, data={"source": GREET, **form}).json
    publish(course.folder)
    assert course.published("fay")["score"] == 2


EVIDENCE = {
    "grading.yaml": """\
questions:
  tally:
    names: [count, table, label]
    reference: tally.py
    criteria:
      tests: {marks: 1, tests: test_tally.py}
      steps: {marks: 1, cases: {steps: ["MANY count(9)"]}}
      table: {marks: 1, cases: {steps: ["table()"]}}
      label: {marks: 1, cases: {steps: ["label()"]}}
      wanted: {marks: 4, proportional: true, cases: {steps: ["count(0)", "count(-1)"]}}
""".replace("MANY ", "".join(f"x{number} = {number}\\n" for number in range(14))),
    "tally.py": "def count(n):\n    return n\n"
    "def label():\n    return 'a  b'\n"
    "def table():\n    import pandas\n    return pandas.DataFrame({'rain': [1, 2]})\n",
    "test_tally.py": "from tally import count\n"
    + "".join(f"def test_{n}():\n    assert count({n}) == {n}\n" for n in range(1, 8)),
}


def test_a_marker_gets_every_test_and_step_and_can_give_held_answers_their_share(client, course):
    shutil.rmtree(course.path / "class")
    write_files(course.path, EVIDENCE)
    course.run("fixtures")
    slip = "if n < 0: import absent\n    return -n"
    wrong = EVIDENCE["tally.py"].replace("return n", slip).replace("[1, 2]", "[1, 5]")
    wrong = wrong.replace("a  b", "a b")
    course.regrade({"fay/tally.py": wrong}, prune=True, same_assignment=True)
    page = client.get(f"/student/{key_of('fay')}")
    assert all(f"test_{number} failed" in text_of(page) for number in range(1, 8))
    assert all(f"x{number} = {number}" in text_of(page) for number in range(14))
    assert re.search(r"<code> +expected: 2</code>\s+<code> +yours: +5</code>", page.text)
    assert "<code>    yours:    'a b'</code>" in html.unescape(page.text)

    address = link(client.get("/mark"), "Decide for 1 student")
    client.post(address, data={"target": field(client.get(address), "target"), "decision": "share"})
    assert course.republished("fay")["score"] == 2


HELD = {
    "grading.yaml": """\
questions:
  double:
    function: double
    reference: reference.py
    criteria:
      small: {marks: 1, cases: {values: [1]}}
      large: {marks: 2, needs: [small], cases: {values: [50]}}
      rule: {marks: 4, needs: [large], code: {forbid_calls: [eval]}}
  half:
    function: half
    reference: reference.py
    criteria:
      cases: {marks: 8, cases: {values: [4]}}
""",
    "reference.py": "def double(n):\n    return 2 * n\ndef half(n):\n    return n / 2\n",
}


def test_one_decision_reaches_every_question_and_what_needs_a_held_criterion(client, course):
    shutil.rmtree(course.path / "class")
    write_files(course.path, HELD)
    course.run("fixtures")
    borrowed = HELD["reference.py"].replace("    return", "    import absent\n    return")
    course.regrade({"fay.py": borrowed, "gus.py": borrowed}, prune=True, same_assignment=True)
    address = link(client.get("/mark"), "Decide for 2 students")
    for student, decision, score in (("fay", "full", 15), ("gus", "none", 0)):
        form = {"target": field(client.get(address), "target"), "decision": decision}
        assert "error" not in client.post(address, data=form).json
        result = course.republished(student)
        assert (result["score"], result["pending"], result["flags"]) == (score, 0, [])
        assert "Reload" in client.post(address, data=form).json["error"]


def test_lost_marks_are_shouted_about_and_not_papered_over(client, course):
    course.run("mark", "ada", "proof", "4")
    course.file.path.unlink()
    assert re.search('role="alert">[^<]*marks.sqlite is gone', client.get("/").text)
    for command in (("mark", "ben", "proof", "1"), ("pack", "alan")):
        assert "marks.sqlite is gone" in course.run(*command, status=2)
    assert not course.file.path.exists()
