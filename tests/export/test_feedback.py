import html
import io
import re
import zipfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from grader.common.errors import GraderError
from grader.common.record import Flag, Student
from grader.common.results import Correction
from grader.report.export.feedback import prepare_feedback
from grader.report.export.page import page as render
from grader.report.publish import current_submissions
from tests.export.conftest import HOSTILE


def text(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page.decode()))


def names(archive):
    return zipfile.ZipFile(io.BytesIO(archive)).namelist()


def test_a_page_has_the_markers_items_and_comments(grader):
    marking = ("--item", "1", "--item", "4", "--comment", "Bound the work.", "--as", "Dr Marker")
    grader("mark", "doejane_1234", "proof", *marking)
    assert "Wrote 3 pages" in grader("feedback")
    page = text(Path("results/export/feedback/doejane_1234.html").read_bytes())
    assert "27 / 30" in page
    assert re.search(r"☑\s+states a bound\s+1 / 1\s+☐\s+counts the subproblems\s+0 / 1", page)
    assert "Bound the work." in page
    assert "Dr Marker" not in page


def test_a_page_has_nothing_of_another_student_and_nothing_for_staff(folder, change_student):
    change_student("roeal_1235", partners=(Student("pat", "Pat Partner"),))
    record = folder.record("roeal_1235")
    question = record.assessments["takeaway"]
    findings = {k: replace(v, evidence={"x": "SUSPICION"}) for k, v in question.findings.items()}
    record.assessments["takeaway"] = replace(question, findings=findings)
    folder.save_record(replace(record, flags=(Flag("lookup_table", "SUSPICION"),)))
    pages = prepare_feedback(folder).pages
    for name, own, other in (("roeal_1235", "Al Roe", "Pat"), ("pat", "Pat Partner", "Roe")):
        page = pages[f"{name}.html"].decode()
        assert own in page
        assert "<b>8</b> / 30" in page
        assert not re.search(f"SUSPICION|Jane|Zoë|{other}", page)


def test_a_page_explains_a_correction_and_a_late_penalty(folder):
    result = next(current_submissions(folder))
    correction = Correction("One typo.", "-retrun 1\n+return 1", Decimal(1), "Dr Marker")
    questions = {"takeaway": replace(result.questions["takeaway"], correction=correction)}
    result = replace(result, questions=questions, late_penalty=Decimal(3))
    shown = text(render("", result.student, result, {}, reveal=False))
    assert "with a deduction of 1. One typo." in shown
    assert "+return 1" in shown
    assert "earned 25, less a late penalty of 3" in shown


def test_a_hidden_case_is_shown_only_when_revealed(folder):
    hidden = folder.record("roeal_1235").assessments["takeaway"].findings["large"].revealed
    assert hidden
    kept, shown = (
        text(prepare_feedback(folder, reveal=reveal).pages["roeal_1235.html"])
        for reveal in (False, True)
    )
    assert hidden.replace("`", "") in shown
    assert hidden.replace("`", "") not in kept


def test_moodle_finds_the_participant_in_the_second_part_of_each_name(folder, change_student):
    change_student("roeal_1235", name=".al_51_roe/")
    assert names(prepare_feedback(folder, "moodle").zipped()) == [
        "Jane Doe_51_assignsubmission_file_feedback.html",
        "Zoë Poe_53_assignsubmission_file_feedback.html",
        "al 51 roe_52_assignsubmission_file_feedback.html",
    ]


def test_canvas_finds_the_user_and_an_upload_in_each_name(folder, change_student):
    change_student("doejane_1234", site_files=("doejane_1234_link.html",))
    change_student("roeal_1235", site_files=("LATE_anon_aB3dE_9003_t.py",))
    feedback = prepare_feedback(folder, "canvas")
    assert names(feedback.zipped()) == [
        "poezoë_1236_9004_feedback.html",
        "anon_aB3dE_9003_feedback.html",
    ]
    assert feedback.left_out == ("Jane Doe (doejane_1234)",)


def test_results_from_elsewhere_cannot_be_packed_for_a_site(folder, change_student):
    for record in list(folder.records()):
        change_student(record.student.id, identifiers={"moodle_group": "51"})
    with pytest.raises(GraderError, match="do not have Moodle's numbers"):
        prepare_feedback(folder, "moodle").zipped()


def test_in_a_browser_nothing_runs_or_loads_and_both_themes_apply(grader, change_student, browser):
    change_student("poezoë_1236", id="zoe", name=HOSTILE)
    grader("mark", "zoe", "takeaway.large", "1", "--reason", f"`{HOSTILE}` {HOSTILE}")
    grader("feedback")
    url = Path("results/export/feedback/zoe.html").resolve().as_uri()
    with browser.new_page() as page:
        requests, backgrounds = [], set()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.inner_text("h1") == HOSTILE
        assert page.locator("img, script").count() == 0
        assert "raise ValueError" in page.inner_text(".failed")
    assert requests == [url]
    assert len(backgrounds) == 2


def test_a_page_says_once_which_definition_was_graded(folder):
    result = next(one for one in current_submissions(folder) if one.name == "Zoë Poe")
    messages = [one.message for one in result.questions["takeaway"].criteria.values()]
    assert sum("Graded: " in message for message in messages) == 2
    assert text(render("", result.student, result, {}, False)).count("Graded: ") == 1
