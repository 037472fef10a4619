"""The "Near misses" queue, in a real browser."""

from decimal import Decimal
from types import SimpleNamespace

from playwright.sync_api import expect

from grader.review.fix_trials import offered_deduction
from tests.review.browsers import click, go_on
from tests.review.conftest import open_tab, serve  # noqa: F401
from tests.support import read_submissions


def test_one_key_keeps_a_fix_for_one_student_or_for_all_who_have_it(course, serve, open_tab):  # noqa: F811
    review = serve(course, "--as", "grace")
    page = open_tab(review, "/near-misses")
    expect(page.locator("summary")).to_have_text("No fix was found for 2 failing answers")
    expect(page.locator("h2").first).to_have_text("largest · 3 students with this fix")
    click(page, "Look")
    expect(page.locator(".listing")).to_contain_text("n<best")
    page.get_by_label("ada3").uncheck()
    page.keyboard.press("d")
    page.keyboard.type("1.5")
    page.keyboard.press("Escape")
    go_on(page, "a")
    expect(page.locator("#toast")).to_contain_text("Kept the fix for 2 students.")
    expect(page.locator("h1")).to_contain_text("ada3")
    go_on(page)
    expect(page.locator("#toast")).to_contain_text("Kept the fix for ada3.")
    go_on(page, "u")
    expect(page.locator("h1")).to_contain_text("ada3")
    review.stop()

    results = read_submissions(course / "results")
    assert [results[name]["score"] for name in ("ada", "ada2", "ada3", "ben")] == [8.5, 8.5, 0, 0]
    assert results["ada"]["questions"]["largest"]["fix"] is None
    assert "+        if n>best:" in (course / "results/feedback/ada.txt").read_text()


def test_the_deduction_that_is_offered_lowers_nobody_who_starts_ticked():
    def trial(gain, overridden=()):
        return SimpleNamespace(gain=Decimal(gain), overridden=overridden, deducted_in="")

    assert offered_deduction([trial(10), trial(0, overridden=["small"])]) == 2
    assert offered_deduction([trial(10), trial("0.5")]) == Decimal("0.5")
    assert offered_deduction([trial(-1)]) == 0
