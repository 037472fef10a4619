"""A class as it was stored after all three searches and some marking. It is never edited.

Kim's corrected copy was kept, and was then graded again under a new code rule. A pack's mark for
Uma is in conflict, and Sam's flag has been looked at. The saved runs are of format 2.
"""

import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from grader.results.insights import COMMANDS
from grader.results.marks.merge import disputes
from grader.results.searches import changed_since, last_search
from grader.review.classroom import Classroom
from tests.marks.course import Course


@pytest.fixture
def course(tmp_path):
    return Course(shutil.copytree(Path(__file__).parent / "searches-and-copies", tmp_path / "c"))


def assert_whole(course):
    now = Classroom(course.folder).now()
    rows = {row.id: row for row in now.rows.values()}
    assert rows["kim"].result.score == Decimal("3.5")
    assert rows["uma"].has_flag("fails_other_inputs")
    assert [row.id for row in now.flagged("similar_code")] == ["sam", "tess"]
    assert [len(rows[student].open_flags) for student in ("sam", "tess")] == [0, 1]
    assert [dispute.theirs.value.score for dispute in disputes(now.sheet)] == [0]


def test_findings_copies_conflicts_and_checked_flags_open(course):
    assert_whole(course)
    for command in COMMANDS:
        search = last_search(course.folder, command)
        assert changed_since(search, command, course.folder.records(), ["prime"]) == set()


def test_they_outlast_another_grading(course):
    course.regrade()
    assert_whole(course)
