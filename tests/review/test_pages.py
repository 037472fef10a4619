"""What the pages show and accept, with no browser."""

import json
import re
from dataclasses import replace

import pytest

from grader.report.code_spans import code_spans
from grader.review.classroom import key_of
from tests.marks.course import OFF_BY_ONE, RIGHT, TYPO, hand_in
from tests.support import Markdown, write_files


def listed(client, query):
    return re.findall(r"<bdi>(\w+)</bdi>", client.get(f"/students?{query}").text)


def field(page, name):
    return re.search(rf'name="{name}" value="([^"]*)"', page.text)[1]


def correct(client, student, source, **form):
    at = f"/student/{key_of(student)}/copy/total"
    page = client.get(at)
    hidden = {name: field(page, name) for name in ("submission", "seen")}
    return client.post(
        at, data={"source": source, "reason": "Typo.", "deduction": "1", **hidden, **form}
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
        form = {"text": "concludes", "shown": "1", "worth": to}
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


def test_a_copy_is_flagged_after_the_tests_change_and_can_be_graded_again(client, course):
    correct(client, "cyd", RIGHT)
    course.change_criteria(lambda criteria: criteria["small"].update(cpu="500x"))
    assert "earlier rubric" in course.doubts("cyd")
    assert course.published("cyd")["score"] == 4
    assert "return answer" in client.get(f"/student/{key_of('cyd')}/copy/total").text

    assert correct(client, "cyd", RIGHT).status_code == 200
    assert not course.doubts("cyd")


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
