"""Marks and packs of each format, in which an item was reworded. They are never edited.

In each, a marker added the item "vauge", gave it to ann, made a pack, marked ann again without it
(change 5), and reworded it as "vague" (change 6). In the pack, bob was then given "vauge".
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grader.results.marks.database import MARKS_FORMAT
from tests.marks.course import Course

STORED = Path(__file__).parent


@pytest.fixture(params=["reworded-item-1", "reworded-item-2"])
def course(request, tmp_path):
    place = shutil.copytree(STORED / "format-1", tmp_path / "course")
    shutil.copy(STORED / request.param / "marks.sqlite", place / "results")
    shutil.copy(STORED / request.param / "before.pack", place)
    return Course(place)


def proof(course, student):
    outcome = course.republished(student)["questions"]["double"]["criteria"]["proof"]
    items = outcome["marking"]["items"] if outcome["marking"] else ()
    return outcome["score"], [item["text"] for item in items if item["given"]]


def history_and_format(path):
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT * FROM changes").fetchall()
        return rows, database.execute("PRAGMA user_version").fetchone()[0]


def test_reading_changes_nothing_and_the_first_new_mark_keeps_the_whole_history(course):
    stored = course.file.path.read_bytes()
    before, _ = history_and_format(course.file.path)
    assert proof(course, "ann") == (3, ["claim", "argument"])
    assert course.file.path.read_bytes() == stored

    course.run("mark", "bob", "proof", "--item", "argument", "--item", "vague")
    after, format = history_and_format(course.file.path)
    assert (after[:-1], format) == (before, MARKS_FORMAT)
    assert proof(course, "bob") == (1.5, ["argument", "vague"])


def test_a_mark_from_before_the_rewording_counts_when_it_is_brought_back(course):
    course.run("mark", "--undo", "5")
    assert proof(course, "ann") == (1.5, ["argument", "vague"])


def test_the_rewording_itself_can_be_undone(course):
    course.run("mark", "--undo", "6")
    course.run("mark", "--undo", "5")
    assert proof(course, "ann") == (1.5, ["argument", "vauge"])


def test_a_pack_that_was_out_during_the_rewording_can_be_marked_and_merged(course):
    assert "1 change taken, 0 new conflicts" in course.run("merge", "before.pack")
    assert proof(course, "bob") == (0.5, ["claim", "vague"])

    course.run("mark", "bob", "proof", "--item", "2", "--item", "3", "--results", "before.pack")
    assert "1 change taken, 0 new conflicts" in course.run("merge", "before.pack")
    assert proof(course, "bob") == (1.5, ["argument", "vague"])
