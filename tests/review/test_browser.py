"""A marker's sitting, in Chromium, and its main path in Firefox too."""

import csv
import io
import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from grader.results.marks.model import Key
from grader.review.classroom import key_of
from tests.marks.course import RIGHT, hand_in
from tests.review.browsers import answer_next_question, click, go_on, keys
from tests.support import notebook, run_grader, write_files

GRADEBOOK = "Student,ID,SIS Login ID,Section,Sums (77)\nPoints Possible,,,,10\n" + "".join(
    f"Student {login},{number},{login},A,\n"
    for number, login in enumerate(("ada", "ben", "cyd", "dee", "eli"), 101)
)


def marking(student, criterion="proof"):
    return f"/mark/total/{criterion}/{key_of(student)}"


def download_grades(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download canvas-grades.csv").click()
    rows = csv.reader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig")))
    return {row[2]: float(row[4]) for row in list(rows)[2:]}


def preview(page, review):
    page.goto(review.at("/export"))
    gradebook = {"name": "canvas.csv", "mimeType": "text/csv", "buffer": GRADEBOOK.encode()}
    page.locator("[name=gradebook]").set_input_files(gradebook)
    page.get_by_role("button", name="Preview").click()


@pytest.mark.timeout(600)  # Firefox alone can take minutes to start on a busy machine.
@pytest.mark.parametrize("which", ["chromium", "firefox"])
def test_mark_override_regrade_and_undo(course, serve, request, which):
    review, tab = serve(course.path, "--as", "grace"), request.getfixturevalue(which)

    def go_on_by(*names):
        with tab.loading():
            tab.press(*names)

    def follow(label):
        with tab.loading():
            tab.click(f'[aria-label="{label}"]')

    def scores():
        return [course.republished(one)["score"] for one in ("ada", "ben", "cyd", "dee", "eli")]

    # Three proofs by keyboard, one with a reused comment; then the blank ones together.
    tab.goto(review.address)
    follow("Mark total.proof")
    tab.sees(".answer math", "+")
    tab.press("1", "2", "c")
    tab.type("No conclusion.")
    tab.sees("output", "4")
    go_on_by("Enter")
    tab.sees(".bounds", "O(n^2)")
    go_on_by("1", "Shift+1", "Enter")
    go_on_by("a", "Enter")
    go_on_by("b")
    go_on_by("0", "Enter")
    tab.sees("main", "Nothing waits for a person.")
    assert comments(course, "ben") == ("No conclusion.",)

    # An override is refused until it has a reason.
    tab.goto(review.at(f"/student/{key_of('ben')}"))
    follow("Override: total.small")
    tab.press("s", "2", "Enter")
    tab.sees("[role=alert]", "needs a reason")
    tab.fill("textarea", "Off by one.")
    go_on_by("Enter")
    tab.sees("#total", "3 / 10")
    assert scores() == [9, 3, 5, 0, 5]

    # Ada hands in again while the app is open, and an item comes to be worth less.
    course.regrade({"ada.ipynb": hand_in(RIGHT, "Reworded: $O(n)$.")})
    tab.goto(review.at("/mark/total/proof"))
    tab.sees("form.note", "The answer has changed since it was marked.")
    go_on_by("y")
    tab.goto(review.at(marking("ada")))
    tab.press("e")
    tab.fill('[aria-label="Worth of counts the steps"]', "2.5")
    go_on_by("Enter")
    assert scores() == [8.5, 3, 4.5, 0, 5]

    # What the browser remembers of a form must not outlive the mark that was undone.
    go_on_by("3", "Enter")
    go_on_by("u")
    tab.sees("output", "3.5")
    course.folder.results_json.unlink()
    go_on_by("u")
    assert review.stop() == 0
    assert course.published("ada")["score"] == 9


def test_marks_given_meanwhile_are_exported(course, serve, open_tab):
    review = serve(course.path)
    page = open_tab(review)
    preview(page, review)
    expect(page.get_by_role("alert")).to_contain_text("pending for 5 students")
    for student in ("ada", "ben", "cyd", "dee", "eli"):
        course.mark(student, score=4, comments=("No conclusion.",))
    preview(page, review)
    assert download_grades(page) == {"ada": 9, "ben": 4, "cyd": 4, "dee": 4, "eli": 9}

    course.mark("ada", score=3.5)
    course.mark("cyd", score=0)
    preview(page, review)
    page.get_by_role("button", name="Download canvas-grades.csv").click()
    expect(page.get_by_role("alert")).to_contain_text("would lower 2 grades")
    page.get_by_label("Lower 2 grades").check()
    assert download_grades(page) == {"ada": 8.5, "ben": 4, "cyd": 0, "dee": 4, "eli": 9}

    with page.expect_download() as download:
        page.get_by_role("button", name="Download a page for each student").click()
    with zipfile.ZipFile(download.value.path()) as pages:
        assert b"No conclusion." in pages.read("ben.html")


def test_a_second_tab_is_refused_and_loses_nothing(course, serve, open_tab):
    review = serve(course.path)
    first, second = open_tab(review, marking("ada")), open_tab(review, marking("ada"))
    keys(first, "a")
    go_on(first)

    keys(second, "1", "c")
    second.keyboard.type("From the second tab.")
    keys(second, "Enter")
    expect(second.get_by_role("alert")).to_contain_text("changed this since you opened it")
    expect(second.get_by_label("A new comment")).to_have_value("From the second tab.")
    assert course.outcome("ada") == ("marked", 5)

    click(second, "Save mine in its place")
    assert course.outcome("ada") == ("marked", 1)
    go_on(second, "u")
    expect(second.locator("output")).to_have_text("5")
    assert course.outcome("ada") == ("marked", 5)


def test_a_killed_app_has_kept_what_it_confirmed_and_owns_up_to_the_rest(course, serve, open_tab):
    review = serve(course.path)
    page = open_tab(review, marking("ada"))
    keys(page, "2")
    go_on(page)
    review.process.kill()
    review.process.wait()
    keys(page, "1", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")

    course.folder.results_json.unlink()
    assert serve(course.path).stop() == 0
    assert course.published("ada")["score"] == 8


def test_a_half_given_mark_is_not_dropped_by_a_key(course, serve, open_tab):
    page = open_tab(serve(course.path), marking("ada"))
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a score")
    keys(page, "2", "c", "x", "Escape", "j")
    expect(page.locator("#toast")).to_contain_text("Not saved yet")

    go_on(page, "h")
    expect(page.locator("h1")).to_contain_text("Student ")
    expect(page.locator("output")).to_have_text("3")
    expect(page.get_by_label("A new comment")).to_have_value("x")


def test_a_corrected_copy_is_graded_and_kept_with_its_difference(course, serve, open_tab):
    review = serve(course.path)
    page = open_tab(review, f"/student/{key_of('cyd')}")
    expect(page.locator(".failing")).to_contain_text("return anwser")
    handed_in = course.folder.handed_in("cyd")

    click(page, "Grade a corrected copy")
    page.get_by_label("Source of cell 1").fill(RIGHT)
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#trial .added")).to_have_text("+    return answer")
    assert not course.file.path.exists()

    page.get_by_label("Reason").fill("One typo.")
    page.get_by_label("Deduction").fill("0.5")
    click(page, "Grade the copy and keep it")
    expect(page.locator("#total")).to_have_text("4.5 / 10")
    review.stop()
    assert course.published("cyd")["score"] == 4.5
    assert "-    return anwser" in course.folder.feedback_path("cyd").read_text(encoding="utf-8")
    assert course.folder.handed_in("cyd") == handed_in


def test_like_answers_are_overridden_together_and_undone_together(course, serve, open_tab):
    page = open_tab(serve(course.path))
    with page.expect_navigation():
        page.get_by_role("link", name="2 students", exact=True).click()
    page.get_by_label("Score").fill("1")
    page.get_by_label("A new comment").fill("The bound was ambiguous.")
    go_on(page)
    assert [course.outcome(one, "small") for one in ("ben", "dee")] == [("marked", 1)] * 2

    click(page, "Undo (U)")
    assert [course.outcome(one, "small") for one in ("ben", "dee")] == [("wrong_answer", 0)] * 2

    click(page, "Class")
    keys(page, "/")
    page.keyboard.type("CY")
    expect(page.locator("#roll tbody th")).to_have_text(["cyd"])


def test_a_pack_is_marked_on_its_own_and_its_conflict_settled(course, serve, open_tab, tmp_path):
    course.run("pack", "alan")
    elsewhere = tmp_path / "elsewhere"
    shutil.move(course.path / "packs", elsewhere)
    away = course.path.rename(tmp_path / "out-of-reach")
    review = serve(elsewhere, "alan.pack", "--as", "alan")
    page = open_tab(review, f"/student/{key_of('ada')}/files")
    expect(page.frame_locator("iframe").get_by_text("The loop runs")).to_be_visible()
    page.goto(review.at(marking("ada")))
    keys(page, "2")
    go_on(page)
    review.stop()
    assert [path.name for path in elsewhere.iterdir()] == ["alan.pack"]

    away.rename(course.path)
    course.mark("ada", score=1)
    course.run("merge", elsewhere / "alan.pack", status=1)
    click(open_tab(serve(course.path), "/conflicts"), "Take theirs")
    assert course.outcome("ada") == ("marked", 3)


def test_after_new_work_and_new_tests_no_outdated_mark_is_offered_and_a_copy_still_counts(
    course, serve, open_tab
):
    course.run("pack", "alan")
    course.run("mark", "ada", "proof", "4", "--results", "packs/alan.pack")
    course.mark("ada", score=2)
    review = serve(course.path)
    page = open_tab(review, f"/student/{key_of('cyd')}/copy/total")
    page.locator("[name=source]").fill(RIGHT)
    page.get_by_label("Reason").fill("One typo.")
    click(page, "Grade the copy and keep it")

    write_files(course.path, {"class/ada.ipynb": hand_in(proof="A new attempt.")})
    rule = {"marks": 1, "code": {"forbid_calls": ["sum"]}}
    course.change_criteria(lambda criteria: criteria.update(rule=rule))
    page.reload()
    expect(page.locator("#total-rule")).to_contain_text("1 / 1")
    expect(page.locator("main")).not_to_contain_text("grader grade")

    course.run("merge", "packs/alan.pack", status=1)
    page.goto(review.at("/conflicts"))
    expect(page.locator("main")).to_contain_text("This would not count.")
    expect(page.get_by_role("button", name="Take theirs")).to_have_count(0)
    click(page, "Mark it anew")
    page.get_by_label("Or set a score").fill("3")
    go_on(page)
    page.goto(review.at("/conflicts"))
    expect(page.locator("h2")).to_have_text("No conflicts")
    page.goto(review.at("/history"))
    expect(page.locator("main")).to_contain_text("total.proof (conflict): settled")


def comments(course, student):
    return course.marker().sheet.value(Key("mark", student, "total", "proof")).comments


CELL_TESTS = {
    "grading.yaml": """\
questions:
  double:
    module: double
    criteria:
      tests: {marks: 2, tests: cells.yaml}
""",
    "cells.yaml": "format: 1\ntests:\n"
    + "".join(f"- cell: assert double({n}) == {2 * n}\n" for n in range(3, 10)),
    **{
        f"class/{student}.ipynb": notebook(f"def double(n):\n    return {slip}")
        for student, slip in (("fay", "n + 2"), ("gus", "2 + n"), ("hal", "3 * n"))
    },
}


def test_every_failing_test_of_a_notebook_opens_and_its_wrong_answers_form_a_group(
    tmp_path, serve, open_tab
):
    run_grader("grade", "class", "--jobs", "1", cwd=write_files(tmp_path, CELL_TESTS), check=True)
    page = open_tab(serve(tmp_path), f"/mark/double/tests/{key_of('fay')}")
    page.get_by_text("Every failure in full").click()
    expect(page.get_by_text("Test 7 failed")).to_be_visible()
    click(page, "with the same wrong answers")
    expect(page.locator("tbody bdi")).to_have_text(["fay", "gus"])


def test_items_are_cancelled_added_reworded_and_removed(course, serve, open_tab):
    def worths():
        return course.marker().sheet.worths("total", "proof")

    page = open_tab(serve(course.path), marking("ada"))
    keys(page, "e")
    page.get_by_label("Worth of concludes").fill("0")
    page.get_by_role("button", name="Cancel").click()
    keys(page, "e")
    page.get_by_label("A new item", exact=True).fill("vauge")
    page.get_by_label("The new item's worth").fill("-1")
    go_on(page)
    assert (worths()["concludes"], worths()["vauge"]) == (1, -1)

    course.mark("ben", items=("counts the steps", "vauge"))
    asked = answer_next_question(page, False)
    keys(page, "u")
    expect(page.locator("#toast")).to_contain_text("ben: 2 → 0 with 5 waiting")
    assert len(asked) == 1

    keys(page, "e")
    page.get_by_label("Wording of vauge").fill("vague")
    go_on(page)
    expect(page.get_by_label("Worth of vague")).to_have_value("-1")
    assert (len(worths()), course.outcome("ben")) == (4, ("marked", 2))

    keys(page, "e")
    page.get_by_label("Remove vague").check()
    asked = answer_next_question(page, True)
    click(page, "Update everyone")
    assert "ben: 2 → 3" in asked[0]
    assert (len(worths()), course.outcome("ben")) == (3, ("marked", 3))


def test_comments_are_found_keep_their_keys_and_stay_in_sight(course, serve, open_tab):
    course.mark("ben", score=1, comments=("No conclusion.",))
    course.mark("cyd", score=1, comments=tuple(f"Remark {number}." for number in range(20)))
    course.mark("ben", score=2)
    review = serve(course.path)
    page = open_tab(review, marking("ada"))
    keys(page, "1", "c")
    page.keyboard.type("concl")
    keys(page, "Tab", "Space")
    go_on(page)
    assert comments(course, "ada") == ("No conclusion.",)

    keys(page, "1", "Shift+Digit1", "c")
    page.keyboard.type("Mine.")
    keys(page, "Escape", "Shift+Digit9")
    for comment in ("No conclusion.", "Remark 7."):
        expect(page.get_by_label(comment)).to_be_in_viewport()
    go_on(page)
    assert comments(course, "dee") == ("No conclusion.", "Remark 7.", "Mine.")


def test_undo_and_confirm_drop_nothing_and_never_reach_past_a_refusal(course, serve, open_tab):
    course.mark("cyd", score=1)
    course.regrade({"cyd.ipynb": hand_in(proof="Anew.")})
    page = open_tab(serve(course.path), marking("ada"))
    for item in "12":
        keys(page, item)
        go_on(page)

    keys(page, "3")
    for key in "uy":
        with page.expect_event("dialog") as asked:
            answer_next_question(page, False)
            keys(page, key)
        assert "not saved" in asked.value.message
    expect(page.get_by_label("concludes").first).to_be_checked()
    keys(page, "Escape")

    course.mark("ben", score=5, by="alan")
    for _ in range(2):
        with page.expect_response("**/history/3/undo"):
            keys(page, "u")
        expect(page.locator("#toast")).to_contain_text("alan has since")
    outcomes = [course.outcome(one) for one in ("ada", "ben", "cyd")]
    assert outcomes == [("marked", 1), ("marked", 5), ("pending", 0)]


def test_next_follows_the_table_even_after_an_override(course, serve, open_tab):
    review = serve(course.path)
    page = open_tab(review, "/?sort=-name")
    page.get_by_label("Show").select_option("lost:total.large")
    expect(page.locator("#roll tbody th")).to_have_text(["dee", "cyd", "ben"])
    click(page, "dee")
    for student in ("cyd", "ben"):
        go_on(page, "j")
        expect(page.locator("h1")).to_have_text(student)
    click(page, "Override: total.large")
    page.get_by_label("Score").fill("2")
    page.get_by_label("A new comment").fill("The bound was ambiguous.")
    go_on(page)
    back = page.url
    go_on(page, "k")
    expect(page.locator("h1")).to_have_text("cyd")

    page.goto(back)
    click(page, "Give this mark to 1 other with the same wrong answers")
    go_on(page)
    assert course.outcome("dee", "large") == ("marked", 2)

    click(page, "Class")
    expect(page.locator("#roll tbody th")).to_have_text(["cyd"])
    review.stop()
    page.get_by_label("Show").select_option("marked")
    expect(page.locator("#roll")).to_have_text(re.compile("^The app did not answer"))


def test_keys_work_on_other_layouts(course, serve, open_tab):
    course.mark("ben", score=1, comments=tuple(f"Remark {number}." for number in range(1, 8)))
    page = open_tab(serve(course.path), marking("ada"))
    keyboard = page.context.new_cdp_session(page)

    def press(key, code, modifiers=0):
        event = {"type": "keyDown", "key": key, "code": code, "modifiers": modifiers}
        keyboard.send("Input.dispatchKeyEvent", event)

    shift = 8
    for layout, key, code, total in [
        ("French", "&", "Digit1", "1"),
        ("Czech", "ě", "Digit2", "4"),
        ("Russian", "\N{CYRILLIC SMALL LETTER EF}", "KeyA", "5"),
        ("French", "à", "Digit0", "0"),
        ("French", "a", "KeyQ", "5"),
        ("Number pad", "2", "Numpad2", "2"),
    ]:
        press(key, code)
        expect(page.locator("output"), layout).to_have_text(total)
    press("/", "Digit7", shift)  # German
    expect(page.get_by_label("Remark 7.")).to_be_checked()
    press("?", "Minus", shift)
    expect(page.get_by_role("heading", name="Keys")).to_be_visible()
