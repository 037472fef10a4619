"""Several attempts by one student, really graded."""

import pytest
from playwright.sync_api import expect

from grader.report.publish import current_submissions
from grader.review.classroom import key_of
from tests.marks.course import OFF_BY_ONE, RIGHT, Course
from tests.review import conftest as review
from tests.support import write_files

serve, open_tab = review.serve, review.open_tab

RUBRIC = """\
format: 1
deadline: {due: 2025-03-09 23:59, timezone: UTC, penalty_per_day: 50}
questions:
  total:
    function: total
    reference: reference.py
    criteria:
      zero: {marks: 6, cases: {values: [0]}}
      small: {marks: 4, cases: {range: [1, 5]}}
"""
# Ann broke her answer. Bo mended his, a day late; so did Cy, who has an extension.
ATTEMPTS = {
    f"{number}-90 - {name}- {day} March 2025 926 PM - a.py": code
    for number, name, day, code in [
        (1, "Ann Poe", 8, RIGHT),
        (1, "Ann Poe", 9, OFF_BY_ONE),
        (2, "Bo Roe", 9, OFF_BY_ONE),
        (2, "Bo Roe", 10, RIGHT),
        (3, "Cy Doe", 9, OFF_BY_ONE),
        (3, "Cy Doe", 10, RIGHT),
    ]
}


@pytest.fixture
def course(tmp_path):
    roster = "name,extension\nAnn Poe,\nBo Roe,\nCy Doe,+24h\n"
    write_files(tmp_path, {"grading.yaml": RUBRIC, "reference.py": RIGHT, "roster.csv": roster})
    write_files(tmp_path / "class", ATTEMPTS)
    course = Course(tmp_path)
    course.run("fixtures")
    course.run("grade", "class", "--roster", "roster.csv")
    return course


def marks(course):
    return [
        (one.final_score, [attempt.counts for attempt in one.student.attempts].index(True))
        for one in current_submissions(course.folder)
    ]


def test_the_best_attempt_is_chosen_after_lateness_and_run_only_once(course, serve, open_tab):
    assert marks(course) == [(6, 1), (5, 1), (10, 1)]
    write_files(course.path, {"grading.yaml": f"{RUBRIC}attempts: best\n"})
    course.regrade()
    assert marks(course) == [(10, 0), (6, 0), (10, 1)]
    ann = course.folder.record("Ann Poe_1").student
    assert [attempt.score for attempt in ann.attempts] == [10, 6]
    assert course.folder.handed_in(ann.id) == {"a.py": RIGHT.encode()}
    assert not any(one.flags for one in current_submissions(course.folder))

    page = open_tab(serve(course.path), f"/student/{key_of(ann.id)}")
    rows = page.get_by_role("table", name="Attempts").get_by_role("row")
    expect(rows).to_contain_text(["2025-03-08 21:26 counts 10", "2025-03-09 21:26 6"])

    runs = course.folder.observations_path("Bo Roe_2")
    before = runs.read_bytes()
    write_files(course.path, {"grading.yaml": f"{RUBRIC.replace('50', '10')}attempts: best\n"})
    course.regrade()
    assert marks(course) == [(10, 0), (9, 1), (10, 1)]
    assert runs.read_bytes() == before
