"""The export page, in Chromium."""

import csv
import io

from playwright.sync_api import expect

from tests.review import conftest as review

course, graded_course = review.course, review.graded_course
serve, open_tab = review.serve, review.open_tab

# Eli's work is under another name, and Fay handed in nothing.
GRADEBOOK = "Student,ID,SIS Login ID,Section,Sums (77)\nPoints Possible,,,,20\n" + "".join(
    f"{login.title()} Poe,{number},{login},A,\n"
    for number, login in enumerate(("ada", "ben", "cyd", "dee", "elias", "fay"), 101)
)


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value


def test_refusals_choices_and_grades_are_all_on_the_page(course, serve, open_tab):
    page = open_tab(serve(course.path), "/export")
    gradebook = {"name": "canvas.csv", "mimeType": "text/csv", "buffer": GRADEBOOK.encode()}
    page.locator("[name=gradebook]").set_input_files(gradebook)
    page.get_by_label("Give 0 for nothing handed in").check()
    for remedy in ("Convert to the column's maximum", "Count pending marks as 0"):
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_role("alert")).to_contain_text(f"“{remedy}”")
        expect(page.locator("main")).not_to_contain_text("--")
        page.get_by_label(remedy).check()

    page.get_by_role("button", name="Preview").click()
    grades = page.get_by_role("table", name="Grades").get_by_role("row")
    expect(grades).to_have_count(4)
    expect(grades.first).to_have_text("Ada Poe (ada) 10")
    expect(page.get_by_text("No zeros were given")).not_to_contain_text("--")

    page.get_by_label("eli has no row").select_option("elias")
    page.get_by_role("button", name="Apply these choices").click()
    expect(grades).to_have_count(6)
    text = download(page, "Download canvas-grades.csv").path().read_text(encoding="utf-8")
    rows = list(csv.reader(io.StringIO(text)))
    assert [row[2::2] for row in rows[-2:]] == [["elias", "10"], ["fay", "0"]]

    assert course.published("elias")["name"] == "Elias Poe"

    page.get_by_role("button", name="Preview").click()
    page.get_by_label("eli was given to a student").select_option("fay")
    page.get_by_label("Give 0 for nothing handed in").uncheck()
    page.get_by_role("button", name="Apply these choices").click()
    expect(page.get_by_text("Elias Poe (elias) was sent 10")).to_be_visible()
    download(page, "Download canvas-grades.csv")
    assert [course.published(name)["score"] for name in ("elias", "fay")] == [0, 5]

    safe = download(page, "Download a page for each student").suggested_filename
    page.get_by_label("Show a failing hidden case").check()
    revealed = download(page, "Download a page for each student").suggested_filename
    assert (safe, revealed) == ("plain-feedback.zip", "plain-feedback-revealed.zip")
