"""Marks that are out of date, half remade or lost never pass for sound ones."""

import json

import pytest

import grader as api
from grader.fixtures.generate import generate_fixtures
from grader.grading.batch import Options, grade_into
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.marks import MarksFile
from tests.grading.toy import RIGHT
from tests.support import write_files

RUBRIC = """\
format: 1
questions:
  q1:
    function: double
    reference: reference.py
    criteria: {values: {marks: 5, cases: {range: [1, 2]}}}
  q2:
    function: double
    reference: reference.py
    criteria: {values: {marks: 1, cases: {range: [7, 8]}}}
"""


class Course:
    def __init__(self, path):
        self.path = write_files(path, {"reference.py": RIGHT})
        write_files(path, {f"class/{name}.py": RIGHT for name in ("ann", "bob", "cy")})
        self.folder = ResultsFolder(path / "results")
        self.set_rubric(RUBRIC)
        self.grade()

    def set_rubric(self, text, fixtures=True):
        write_files(self.path, {"grading.yaml": text})
        self.rubric = api.load_rubric(self.path / "grading.yaml")
        if fixtures:
            generate_fixtures(self.rubric)

    def grade(self, path="class", **options):
        return api.grade_class(self.rubric, self.path / path, self.folder.path, jobs=1, **options)

    def interrupt(self):
        def after_one(done, total):
            if done:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            grade_into(
                self.folder, self.rubric, [self.path / "class"], Options(jobs=1), progress=after_one
            )


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


def flags(results):
    return [[(flag.kind, flag.question) for flag in one.flags] for one in results.submissions]


def test_an_unfinished_grading_shows_until_every_part_of_it_is_done(course):
    course.set_rubric(RUBRIC.replace("[1, 2]", "[1, 3]"))
    course.interrupt()
    assert (
        "q1 and q2 is unfinished for 3 students" in api.read_results(course.folder.path).notices[0]
    )
    publish(course.folder)
    assert course.folder.grades_csv.read_text(encoding="utf-8").count('"unfinished"') == 3
    assert "unfinished for 2 students" in course.grade("class/ann.py").notices[0]
    assert "of q1 is unfinished" in course.grade(only="q2").notices[0]
    with pytest.raises(api.GraderError, match="unfinished"):
        course.folder.require_whole()
    results = course.grade()
    assert (results.notices, flags(results)) == ((), [[], [], []])
    course.folder.require_whole()


@pytest.mark.parametrize("fixtures", [True, False])
def test_a_changed_question_that_is_left_out_is_flagged(course, fixtures):
    assert flags(course.grade(only="q2")) == [[], [], []]
    course.set_rubric(RUBRIC.replace("[1, 2]", "[1, 3]"), fixtures)
    assert flags(course.grade("class/ann.py", only="q2")) == [[("stale", "q1")]] * 3
    generate_fixtures(course.rubric)
    assert flags(course.grade(only="q1")) == [[], [], []]


def test_a_question_left_on_earlier_files_stays_flagged_while_others_are_graded(course):
    write_files(course.path, {"class/ann.py": RIGHT + "# Again.\n"})
    for path, only in (("class", "q2"), ("class/bob.py", ())):
        assert flags(course.grade(path, only=only)) == [[("stale", "q1")], [], []]
    assert flags(course.grade()) == [[], [], []]


def test_a_checker_judges_again_when_what_it_uses_changes(course):
    checker = (
        "import json, pathlib\ndef same(arguments, expected, returned):\n"
        "    return json.loads(pathlib.Path(__file__).with_name('rule.json').read_text())\n"
    )
    write_files(course.path, {"check.py": checker, "rule.json": "true"})
    course.set_rubric(RUBRIC + "    compare: {checker: 'check.py:same'}\n")
    assert course.grade().submissions[0].score == 6
    write_files(course.path, {"rule.json": json.dumps(False)})
    assert course.grade().submissions[0].score == 5


@pytest.mark.parametrize("source", [RIGHT, b"PK\x03\x04 damaged"])
def test_a_lost_record_is_no_absence(course, source):
    (course.path / "class/ann.py").unlink()
    name = "class/ann.py" if source == RIGHT else "class/ann.zip"
    write_files(course.path, {name: source, "roster.csv": "id\nann\nbob\ncy\n"})
    course.grade()
    course.folder.record_path("ann").unlink()
    results = course.grade("class/bob.py", roster=course.path / "roster.csv")
    assert "lost the results of ann" in results.notices[0]
    with pytest.raises(api.GraderError, match="lost the results of ann"):
        course.folder.require_whole()
    assert not course.grade().notices
    course.folder.record_path("ann").unlink()
    grade_into(course.folder, course.rubric, [course.path / "class/bob.py"], Options(prune=True))
    course.folder.require_whole()


def test_lost_marks_are_reported(course):
    with MarksFile.of(course.folder).writing("Kim", "Marked"):
        pass
    publish(course.folder)
    course.folder.marks_sqlite.unlink()
    assert "marks.sqlite is gone" in course.grade().notices[0]
    with pytest.raises(api.GraderError, match="is gone"):
        course.folder.require_whole()


@pytest.mark.parametrize("damage", [b"", b"PK damaged", None])
def test_the_files_as_handed_in_are_kept_again(course, damage):
    path = course.folder.handed_in_path("ann")
    path.unlink() if damage is None else path.write_bytes(damage)
    course.grade()
    assert course.folder.handed_in("ann") == {"ann.py": RIGHT.encode()}


def test_cases_that_ask_for_nothing_get_a_notice(course):
    write_files(course.path, {"reference.py": "def double(n):\n    2 * n\n"})
    course.set_rubric(RUBRIC)
    assert "Code that does nothing passes `q1.values`" in course.grade().notices[0]


def test_a_change_to_a_module_that_a_checker_imports_counts(course, monkeypatch):
    monkeypatch.syspath_prepend(course.path)
    checker = "import strictness\ndef same(*_):\n    return strictness.PASSES\n"
    write_files(course.path, {"check.py": checker, "strictness.py": "PASSES = True\n"})
    course.set_rubric(RUBRIC + "    compare: {checker: 'check.py:same'}\n")
    assert course.grade().submissions[0].score == 6
    write_files(course.path, {"strictness.py": "PASSES = False\n"})
    results = course.grade("class/ann.py")
    assert results.submissions[0].score == 5
    assert flags(results) == [[], [("stale", "q2")], [("stale", "q2")]]
