"""In Chromium: a marker is shown the right evidence, and changes only the marks that were meant.

The tests share one class and one running app. Each takes back the marks that it gave.
"""

import io
import zipfile
from decimal import Decimal

import pytest
import yaml
from playwright.sync_api import expect

from grader.results.marks import MarkSheet
from grader.results.marks.marker import ItemEdit
from grader.review.classroom import key_of
from tests.marks.course import Course
from tests.review import lab
from tests.review.browsers import answer_next_question, click, go_on, keys
from tests.review.conftest import serving
from tests.support import write_files


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(write_files(tmp_path_factory.mktemp("lab"), lab.FILES))
    course.run("fixtures")
    course.run("grade", "class", "--roster", "roster.csv", "--jobs", "1")
    with serving(course.path, ["--as", "grace"]) as review:
        yield course, review


@pytest.fixture
def course(graded):
    course, _ = graded
    yield course
    with course.marker().acting("Started afresh") as writer:
        for change in MarkSheet.load(course.folder).standing():
            writer.put(change.key, None)


@pytest.fixture
def visit(graded, course, open_tab):
    return lambda path: open_tab(graded[1], path)


def regrade(course, submissions=None, **options):
    course.regrade(submissions, roster=course.path / "roster.csv", **options)


def marking(place, student):
    return f"/mark/{place.replace('.', '/')}/{key_of(student)}"


def score(course, student, question):
    return (
        MarkSheet.load(course.folder).score(course.folder.record(student)).questions[question].score
    )


def members(page):
    """Return whether each student who is listed is ticked."""
    boxes = page.locator("[name=target]").all()
    return {box.get_attribute("aria-label"): box.is_checked() for box in boxes}


def colours(page):
    drawn = (
        "images => images.map(image => atob(image.src.split(',')[1]).match(/stroke=.(\\w+)/)[1])"
    )
    return page.locator("main img").evaluate_all(drawn)


def search(page, button):
    page.get_by_role("button", name=button).click()
    expect(page.locator("#search")).to_contain_text("Searching")
    expect(page.locator("#search")).to_contain_text("are up to date", timeout=300_000)


def test_a_group_goes_by_the_criterion_in_hand_and_nobody_is_lowered_unasked(course, visit):
    page = visit(marking("prime.large", "liam"))
    click(page, "with the same wrong answers")
    assert members(page) == {"liam": True, "mona": True}

    page = visit(marking("prime.large", "olu"))
    click(page, "with the same exception")
    assert members(page) == {"olu": True, "pia": True}

    page = visit(marking("prime.small", "mona"))
    click(page, "with the same verdict")
    page.get_by_label("Score").fill("1")
    page.get_by_label("A new comment").fill("Why not.")
    asked = answer_next_question(page, False)
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("This lowers these totals")
    assert ("ned: 13 with 4 waiting → 11" in asked[0], score(course, "ned", "prime")) == (True, 3)


def test_one_decision_settles_all_who_wait_for_one_cause(course, visit):
    page = visit("/mark")
    click(page, "Decide for 2 students at once: primal is not installed")
    assert members(page) == {"abe": True, "bea": True}
    page.get_by_label("Give them").select_option("Full marks")
    click(page, "Decide for 2 students")
    expect(page.locator("main")).not_to_contain_text("primal")
    assert [score(course, student, "prime") for student in ("abe", "bea")] == [5, 5]
    go_on(page, "u")
    assert members(page) == {"abe": True, "bea": True}


def test_a_marker_can_open_every_failing_case(visit):
    page = visit(marking("volume.cases", "quin"))
    expect(page.get_by_text("volume(4) returned 32; expected 64")).to_be_hidden()
    page.get_by_text("Every failure in full").click()
    expect(page.get_by_text("volume(4) returned 32; expected 64")).to_be_visible()


def test_those_who_handed_in_nothing_are_in_no_group(visit):
    page = visit(f"/group/volume/cases/outcome?like={key_of('xia')}")
    assert members(page).keys() == {"xia"}


def test_an_answer_has_its_own_plots_and_is_alike_only_with_the_same_plots(visit):
    assert colours(visit(marking("report.trend", "mona"))) == ["red"]
    assert colours(visit(marking("report.neat", "mona"))) == ["red", "grey"]

    page = visit(marking("report.trend", "kim"))
    click(page, "with the same written answer")
    assert (list(members(page)), colours(page)) == (["kim", "liam", "wen"], ["blue"])


def test_feedback_draws_a_written_answer_and_a_refusal_keeps_the_preview(visit):
    page = visit("/export")
    page.get_by_label("Count pending marks as 0").check()
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text("grades out of")
    page.get_by_label("Count pending marks as 0").uncheck()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("pending")
    expect(page.locator("#preview")).to_contain_text("grades out of")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download a page for each student").click()
    pages = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))
    page.goto("about:blank")
    page.set_content(pages.read("mona.html").decode())
    expect(page.locator(".answer strong")).to_have_text("rises")
    expect(page.locator(".answer math msup")).to_be_visible()
    expect(page.locator(".answer img")).to_have_js_property("naturalWidth", 240)


def test_a_reworded_item_keeps_its_key_its_tick_and_its_marks(course, visit):
    added = [ItemEdit("vauge", None, Decimal(-1)), ItemEdit("late", None, Decimal("-0.5"))]
    course.marker().edit_items("report", "trend", added)
    earlier = course.mark("kim", "trend", items=("gives the rate", "vauge"))
    course.mark("kim", "trend", score=3)

    page = visit(marking("report.trend", "liam"))
    keys(page, "2", "3", "e")
    page.get_by_label("Wording of vauge").fill("vague")
    go_on(page)
    expect(page.locator("label:has([data-key='3']:checked)")).to_contain_text("vague")
    course.marker().undo(earlier + 1)
    assert score(course, "kim", "report") == 1

    # Another tab makes an item that is ticked here worth less.
    other = visit(marking("report.trend", "mona"))
    keys(other, "e")
    other.keyboard.type("0.5")
    expect(other.get_by_label("Worth of says it rises")).to_have_value("0.5")
    other.get_by_label("Worth of gives the rate").fill("2.5")
    go_on(other)
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("“gives the rate” is now worth 2.5")
    click(page, "Reload, keeping what I chose")
    expect(page.locator("output")).to_have_text("1.5")
    go_on(page)
    assert score(course, "liam", "report") == Decimal("1.5")

    course.mark("kim", "trend", score=0)
    expect(visit("/history").locator("td p").first).to_contain_text("was 1.5 / 3")


def test_a_deduction_comes_off_a_typed_score_and_enter_picks_a_comment(course, visit):
    course.marker().edit_items("report", "trend", [ItemEdit("untidy", None, Decimal(-1))])
    address = "https://example.org/" + "notes" * 50
    course.mark("kim", "trend", score=1, comments=(f"No conclusion. See {address}",))
    page = visit(marking("report.trend", "liam"))
    page.get_by_label("Or set a score").fill("2.5")
    page.get_by_label("untidy").first.check()
    expect(page.locator("output")).to_have_text("1.5")
    page.get_by_label("A new comment").fill("concl")
    keys(page, "Enter")
    go_on(page)

    page = visit(marking("report.trend", "liam"))
    expect(page.get_by_label("Or set a score")).to_have_value("2.5")
    expect(page.locator(".chosen label")).to_contain_text(["No conclusion."])
    assert score(course, "liam", "report") == Decimal("1.5")
    expect(visit("/history").get_by_role("button", name="Undo").first).to_be_in_viewport(ratio=1)


def test_undo_names_what_is_in_its_way_and_asks_before_it_reaches_others(course, visit):
    page = visit("/")
    for mark in "123":
        page.goto(page.url.split("/mark")[0].rstrip("/") + marking("report.trend", "kim"))
        page.get_by_label("Or set a score").fill(mark)
        go_on(page)
    go_on(page, "u")
    with course.file.reading() as reader:
        first, second = (reader.actions()[0].id - back for back in (3, 2))

    history = visit("/history")
    history.get_by_label(f"Undo change {first}", exact=True).click()
    expect(history.get_by_role("alert")).to_contain_text(f"change {second}. Undo that first.")
    click(history, f"Undo change {second}")
    keys(page, "u")
    expect(page.locator("#toast")).to_contain_text("was undone already")
    go_on(page, "u")
    assert score(course, "kim", "report") == 0
    history.reload()
    click(history, f"Redo change {first}")
    expect(history.locator("#toast")).to_contain_text(f"Redid change {first}.")

    write_files(course.path, {"marks.csv": "id,criterion,score\nliam,neat,1\nmona,neat,1\n"})
    course.run("mark", "--csv", "marks.csv")
    page = visit(f"/history?student={key_of('liam')}")
    answer_next_question(page, False)
    page.get_by_role("button", name="Undo all").first.click()
    expect(page.get_by_role("alert")).to_contain_text("takes back a change to 2 students")
    assert score(course, "mona", "report") == 1


@pytest.mark.timeout(600)
def test_fixes_are_searched_from_their_page_and_each_slip_is_deducted_once(course, visit):
    course.mark("rosa", "area.cases", score=2, comments=("Half.",))
    page = visit("/near-misses")
    search(page, "Start the search")

    page = visit(f"/near-misses/area/{key_of('quin')}")
    expect(page.get_by_label("rosa")).not_to_be_checked()
    expect(page.locator(".other")).to_contain_text("grace has already given cases 2 / 4")
    expect(page.get_by_label("Deduction")).to_have_value("1")
    page.get_by_label("Reason").fill("You added the sides.")
    page.get_by_label("Deduction").fill("1.5")
    expect(page.locator(".panel .score")).to_have_text("0 → 3.5 / 5")
    keys(page, "Escape")
    go_on(page, "k")
    expect(page.get_by_label("Reason")).to_have_value("One small change makes your answer right.")
    go_on(page, "j")
    expect(page.get_by_label("Deduction")).to_have_value("1.5")
    go_on(page)
    page.go_back()
    expect(page.locator("h2")).to_contain_text("The fix was kept by grace, less 1.5")

    page = visit(f"/near-misses/volume/{key_of('quin')}")
    expect(page.locator(".panel")).to_contain_text("has been deducted for in area")
    go_on(page)
    assert [score(course, "quin", name) for name in ("area", "volume")] == [Decimal("3.5"), 5]


@pytest.mark.timeout(600)
def test_the_audit_names_who_splits_the_class_and_its_lines_fit_the_rubric(course, visit):
    page = visit("/audit")
    search(page, "Start the search")
    prime = page.locator(".card", has_text="Inputs that split the class")
    expect(prime.locator("summary")).to_have_text("is_prime(9) is failed by 2 answers")
    expect(prime.get_by_role("link")).to_have_text(["uma", "vic"])
    expect(page.locator("main")).to_contain_text("Not audited: report.")

    pasted = lab.RUBRIC.replace(
        "criteria:\n", f"criteria:\n{prime.locator('pre').inner_text()}\n", 1
    )
    criteria = yaml.safe_load(pasted)["questions"]["prime"]["criteria"]
    assert [name.endswith("_audit") for name in criteria] == [True, False, False]


@pytest.mark.timeout(600)
def test_a_pair_lasts_as_long_as_both_students_code_does(course, visit):
    page = visit("/similar")
    search(page, "Start the search")
    click(page, "sam and tess")
    expect(page.locator("main")).to_contain_text("# Found on the board in room 4.")

    added = "            rule: {marks: 1, code: {forbid_calls: [eval]}}\n    area:\n"
    write_files(course.path, {"grading.yaml": lab.RUBRIC.replace("    area:\n", added)})
    regrade(course, {"sam.ipynb": lab.hand_in(lab.UNUSUAL, trend="Other words.")})
    page = visit("/similar")
    expect(page.locator("tbody tr").first).to_contain_text("sam and tess")
    expect(page.locator("#search")).to_contain_text("the work changed for 1 student")

    (course.path / "class/liam.ipynb").unlink()
    expect(page.locator("tbody")).to_contain_text("kim and liam")
    regrade(course, prune=True)
    page.reload()
    expect(page.locator("tbody")).not_to_contain_text("liam")

    regrade(course, {"tess.ipynb": lab.hand_in()})
    page.reload()
    expect(page.locator("main")).not_to_contain_text("sam and tess")
    expect(visit(f"/student/{key_of('sam')}").locator("main")).not_to_contain_text("Similar code")
    write_files(course.path, lab.FILES)
    regrade(course)
