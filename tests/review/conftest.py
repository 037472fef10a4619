"""The real `grader review` on loopback, and a real browser."""

import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from grader.review.app import create_app
from grader.review.classroom import Classroom, Publisher
from grader.review.context import Sitting
from tests.marks.course import Course
from tests.review.browsers import ChromiumTab, FirefoxTab
from tests.support import GRADER


@pytest.fixture(scope="session")
def graded_course(tmp_path_factory):
    return Course.make(tmp_path_factory.mktemp("graded"))


@pytest.fixture
def course(graded_course, tmp_path):
    return graded_course.copy(tmp_path / "course")


@pytest.fixture
def client(course):
    """The app with no server, for what needs no browser. It has been given its token.

    Its publisher is never started, or it could put older reports over those that a test reads.
    """
    classroom = Classroom(course.folder)
    app = create_app(Sitting(classroom, Publisher(classroom), "grace"), "secret", 80)
    client = app.test_client()
    client.environ_base["HTTP_ORIGIN"] = "http://localhost"
    client.get("/?token=secret")
    return client


@dataclass
class Review:
    process: subprocess.Popen
    address: str

    def at(self, path):
        return self.address.partition("/?")[0] + path

    def stop(self):
        self.process.terminate()
        return self.process.wait()


@contextmanager
def serving(cwd, arguments):
    command = [*GRADER, "review", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield Review(process, re.search(r"http://\S+", process.stdout.readline())[0])
        finally:
            process.kill()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda cwd, *arguments: stack.enter_context(serving(cwd, arguments))


@pytest.fixture
def open_tab(browser):
    """Opens tabs of one browser profile; an error in the app's own script fails the test."""
    context = browser.new_context()
    errors = []

    def open_tab(review, path=None):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(review.address)
        if path:
            page.goto(review.at(path))
        return page

    yield open_tab
    context.close()
    assert errors == []


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    program = shutil.which("firefox-esr")
    if not program:
        reason = "this test needs Firefox (apt-get install firefox-esr)"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    from marionette_driver.geckoinstance import GeckoInstance
    from marionette_driver.marionette import Marionette

    # Or Firefox would call its maker's services in the background.
    monkeypatch.setenv("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")
    offline = {
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "network.dns.disabled": True,
    }
    # Firefox picks its own port: one that was free a moment ago may be taken while it starts.
    instance = GeckoInstance.create(
        bin=program,
        port=0,
        headless=True,
        prefs=offline,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "gecko.log"),
    )
    try:
        instance.start()
        announced = Path(instance.profile.profile) / "MarionetteActivePort"
        while not (announced.exists() and (port := announced.read_text().strip())):
            assert instance.runner.is_running(), (tmp_path / "gecko.log").read_text()
            time.sleep(0.1)
        marionette = Marionette(port=int(port))
        marionette.start_session()
        yield FirefoxTab(marionette)
        marionette.cleanup()
    finally:
        instance.close(clean=True)


@pytest.fixture
def chromium(browser):
    with browser.new_context() as context:
        yield ChromiumTab(context.new_page())
