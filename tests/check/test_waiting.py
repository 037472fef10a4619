"""A slow check says what it is running."""

import threading

import click

from grader.cli import waiting
from grader.grading.single import grade_one
from grader.rubric import load_rubric
from tests.support import RUBRIC, TAKEAWAY, write_files


def test_each_criterion_is_announced_as_it_starts(tmp_path):
    write_files(tmp_path, {"takeaway.py": TAKEAWAY})
    started = []
    grade_one(load_rubric(RUBRIC), tmp_path / "takeaway.py", ["takeaway"], None, started.append)
    assert started == [f"`{name}` on `can_win`" for name in ("examples", "medium", "large")]


def test_only_work_that_outlasts_the_wait_is_named(monkeypatch):
    said, has_spoken = [], threading.Event()
    monkeypatch.setattr(click, "echo", lambda text, err: (said.append(text), has_spoken.set()))
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 1000)
    with waiting.saying_what_runs() as announce:
        announce("quick")
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0.01)
    with waiting.saying_what_runs() as announce:
        announce("slow")
        has_spoken.wait()
    assert said == ["Running slow..."]
