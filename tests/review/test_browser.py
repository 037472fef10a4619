"""A marker's sitting, in Chromium."""

import csv
import io
import shutil
import zipfile

from playwright.sync_api import expect

from grader.review.classroom import key_of
from tests.marks.course import RIGHT, hand_in

GRADEBOOK = "Student,ID,SIS Login ID,Section,Sums (77)\nPoints Possible,,,,10\n" + "".join(
    f"Student {login},{number},{login},A,\n"
    for number, login in enumerate(("ada", "ben", "cyd", "dee", "eli"), 101)
)


def marking(student, criterion="proof"):
    return f"/mark/total/{criterion}/{key_of(student)}"


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def save(page, key="Enter"):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).click()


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


def test_mark_override_regrade_and_export(course, serve, open_tab):
    review = serve(course.path, "--as", "grace")
    page = open_tab(review)
    preview(page, review)
    expect(page.get_by_role("alert")).to_contain_text("pending for 5 students")

    # Three proofs by keyboard, one with a reused comment; then the blank ones together.
    page.goto(review.at("/"))
    click(page, "Mark total.proof")
    expect(page.locator(".answer math")).to_have_count(2)
    keys(page, "1", "2", "c")
    page.keyboard.type("No conclusion.")
    expect(page.locator("output")).to_have_text("4")
    save(page)
    expect(page.locator(".bounds")).to_contain_text("O(n^2)")
    keys(page, "1", "Shift+Digit1")
    save(page)
    keys(page, "a")
    save(page)
    save(page, "b")
    keys(page, "0")
    save(page)
    expect(page.get_by_text("Nothing waits for a person.")).to_be_visible()

    # An override is refused until it has a reason.
    page.goto(review.at(f"/student/{key_of('ben')}"))
    click(page, "Override: total.small")
    keys(page, "s", "2", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("needs a reason")
    page.get_by_label("A new comment").fill("Off by one.")
    save(page)
    expect(page.locator("#total")).to_have_text("3 / 10")

    preview(page, review)
    assert download_grades(page) == {"ada": 9, "ben": 3, "cyd": 5, "dee": 0, "eli": 5}

    # Ada hands in again while the app is open, and an item comes to be worth less.
    (course.path / "class/ada.ipynb").write_text(hand_in(RIGHT, "Reworded: $O(n)$."), "utf-8")
    course.run("grade", "class")
    page.goto(review.at("/mark/total/proof"))
    expect(page.get_by_text("The answer has changed since it was marked.").last).to_be_visible()
    save(page, "y")
    page.goto(review.at(marking("ada")))
    keys(page, "e")
    page.get_by_label("Worth of counts the steps").fill("2.5")
    save(page)

    preview(page, review)
    page.get_by_role("button", name="Download canvas-grades.csv").click()
    expect(page.get_by_role("alert")).to_contain_text("would lower 2 grades")
    page.get_by_label("Lower 2 grades").check()
    assert download_grades(page) == {"ada": 8.5, "ben": 3, "cyd": 4.5, "dee": 0, "eli": 5}

    with page.expect_download() as download:
        page.get_by_role("button", name="Download a page for each student").click()
    with zipfile.ZipFile(download.value.path()) as pages:
        assert b"No conclusion." in pages.read("ben.html")
    assert review.stop() == 0
    assert course.published("ada")["score"] == 8.5


def test_a_second_tab_is_refused_and_loses_nothing(course, serve, open_tab):
    review = serve(course.path)
    first, second = open_tab(review, marking("ada")), open_tab(review, marking("ada"))
    keys(first, "a")
    save(first)

    keys(second, "1", "c")
    second.keyboard.type("From the second tab.")
    keys(second, "Enter")
    expect(second.get_by_role("alert")).to_contain_text("changed this since you opened it")
    expect(second.get_by_label("A new comment")).to_have_value("From the second tab.")
    assert course.outcome("ada") == ("marked", 5)

    click(second, "Save mine in its place")
    assert course.outcome("ada") == ("marked", 1)
    save(second, "u")
    expect(second.locator("output")).to_have_text("5")
    assert course.outcome("ada") == ("marked", 5)


def test_a_killed_app_has_kept_what_it_confirmed_and_owns_up_to_the_rest(course, serve, open_tab):
    review = serve(course.path)
    page = open_tab(review, marking("ada"))
    keys(page, "2")
    save(page)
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

    save(page, "h")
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
    save(page)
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
    save(page)
    review.stop()
    assert [path.name for path in elsewhere.iterdir()] == ["alan.pack"]

    away.rename(course.path)
    course.mark("ada", score=1)
    course.run("merge", elsewhere / "alan.pack", status=1)
    click(open_tab(serve(course.path), "/conflicts"), "Take theirs")
    assert course.outcome("ada") == ("marked", 3)
