"""The "Near misses" queue, in a real browser."""

import pytest

from tests.review.conftest import open_tab, serve  # noqa: F401
from tests.support import read_submissions

expect = pytest.importorskip("playwright.sync_api").expect


def test_one_key_keeps_a_fix_for_one_student_or_for_all_who_have_it(course, serve, open_tab):  # noqa: F811
    review = serve(course, "--as", "grace")
    page = open_tab(review, "/near-misses")
    expect(page.locator("summary")).to_have_text("No fix was found for 2 failing answers")
    expect(page.locator("h2").first).to_have_text("largest · 3 students with this fix")
    page.get_by_role("link", name="Look").first.click()
    expect(page.locator(".listing")).to_contain_text("n<best")
    page.get_by_label("ada3").uncheck()
    page.keyboard.press("d")
    page.keyboard.type("1.5")
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text("Kept the fix for 2 students.")
    expect(page.locator("h1")).to_contain_text("ada3")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Kept the fix for ada3.")
    page.keyboard.press("u")
    expect(page.locator("h1")).to_contain_text("ada3")
    review.stop()

    results = read_submissions(course / "results")
    assert [results[name]["score"] for name in ("ada", "ada2", "ada3", "ben")] == [8.5, 8.5, 0, 0]
    assert results["ada"]["questions"]["largest"]["fix"] is None
    assert "+        if n>best:" in (course / "results/feedback/ada.txt").read_text()
