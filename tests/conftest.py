import os
import shutil

import pytest

from grader.cli import waiting
from grader.grading import limits

# The first is the same engine without the desktop's parts, and opens a page much sooner.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")


@pytest.fixture(scope="session", autouse=True)
def usual_machine():
    """A slow host would hold time-outs, and print progress. Tests of those set their own speed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "_YARDSTICK_SECONDS", 1e3)
        patch.setattr(waiting, "PATIENCE_SECONDS", 1e3)
        yield


@pytest.fixture(scope="session")
def browser():
    """One for all tests: a process cannot start Playwright while it is already running."""
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not chromium:
        reason = "the browser tests need Chromium (apt-get install chromium-headless-shell)"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()
