"""`grader grade` on a class: what it refuses, what it says, and grading again."""

import json
import shutil
import zipfile

import pytest

import grader as api
from grader.sandbox import Sandbox
from tests.grading.toy import RIGHT, TWO_GROUPS, WRONG_FROM_3, burning, toy_rubric
from tests.support import GOOD, RUBRIC, TAKEAWAY, read_submissions, run_grader, write_files


@pytest.fixture
def course(tmp_path):
    toy_rubric(tmp_path)
    return write_files(tmp_path, {"class/ann.py": RIGHT, "class/bob.py": WRONG_FROM_3})


def grade(course, *arguments, status=0, **options):
    done = run_grader("grade", *(arguments or ["class"]), cwd=course, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def scores(course):
    return {name: one["score"] for name, one in read_submissions(course / "results").items()}


def regrade(course, paths="class", **options):
    rubric = api.load_rubric(course / "grading.yaml")
    return api.grade_class(rubric, course / paths, course / "results", jobs=1, **options)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "nowhere"),
        (["empty"], "no submissions"),
        (["class", "--only", "duoble"], "did you mean `double`"),
        (["class", "--out", "reference.py"], "reference.py: cannot be written"),
        (["class", "--python", "nowhere"], "no Python"),
    ],
)
def test_a_wrong_call_is_refused_and_writes_nothing(course, arguments, words):
    (course / "empty").mkdir()
    assert words in grade(course, *arguments, status=2)
    assert not (course / "results").exists()


def test_stale_fixtures_are_refused(course):
    write_files(course, {"reference.py": RIGHT.replace("2", "3")})
    assert "grader fixtures" in grade(course, status=2)


def test_no_file_confinement_needs_a_flag_and_is_recorded(course):
    env = {"GRADER_WITHOUT": "landlock,sandbox-exec,fork"}
    assert "--allow-unconfined" in grade(course, status=2, env=env)
    assert "unconfined" in grade(course, "class", "--allow-unconfined", env=env)
    assert scores(course) == {"ann": 3, "bob": 1}
    made = read_submissions(course / "results")["ann"]["questions"]["double"]["provenance"]
    assert "landlock" not in made["confinement"]


def test_grading_again_runs_what_changed_and_says_whose_marks_moved(course):
    assert "Graded 2 submissions in" in grade(course)
    write_files(course, {"class/bob.py": RIGHT})
    said = grade(course)
    assert "Graded 1 submission, 1 unchanged" in said
    assert "bob: 1 → 3. double: high wrong answer → passed (handed in again)" in said
    assert "ann:" not in said
    toy_rubric(course, TWO_GROUPS.replace("marks: 2", "marks: 5"))
    said = grade(course)
    assert "Graded 0 submissions, 2 unchanged" in said
    assert "ann: 3 → 6. double: high 2 → 5 (the marks in the rubric changed)" in said


def test_saved_observations_are_judged_again_without_running(course, monkeypatch):
    before = regrade(course).submissions[0].questions["double"].provenance
    traced = Sandbox.replies_to

    def only_our_own(self, job):
        assert job.program.function != "double" or job.program.name != "__main__"
        return traced(self, job)

    monkeypatch.setattr(Sandbox, "replies_to", only_our_own)
    toy_rubric(course, question="compare: {tolerance: 0.5}")
    ann, bob = regrade(course).submissions
    assert (ann.score, bob.score) == (3, 1)
    assert ann.questions["double"].provenance.rubric != before.rubric
    assert "to within 0.5" in bob.questions["double"].criteria["high"].message


def test_one_late_file_keeps_the_rest_even_with_a_roster(course):
    write_files(course, {"roster.csv": "id,name\nann,Ann A\nbob,Bob B\ncy,Cy C\n", "cy.py": RIGHT})
    regrade(course, roster=course / "roster.csv")
    assert scores(course) == {"ann": 3, "bob": 1, "cy": 0}
    regrade(course, "cy.py", roster=course / "roster.csv")
    assert scores(course) == {"ann": 3, "bob": 1, "cy": 3}
    grade(course, "cy.py", "--prune")
    assert scores(course) == {"cy": 3}
    assert [path.name for path in (course / "results" / "feedback").iterdir()] == ["cy.txt"]


def test_a_late_file_with_a_roster_makes_no_absentee_of_a_sites_student(course):
    roster = course / "roster.csv"
    canvas = {"canvas/doejane_12_98_a.py": RIGHT, "canvas/roerich_13_99_a.py": RIGHT}
    write_files(course, {**canvas, "cy.py": RIGHT})
    roster.write_text("id,name\njdoe,Jane Doe\nrroe,Rich Roe\ncy,Cy C\n")
    regrade(course, "canvas", roster=roster)
    results = regrade(course, "cy.py", roster=roster)
    assert [one.score for one in results.submissions] == [3, 3, 3]


def test_a_damaged_entry_in_the_download_is_held_and_stops_nobody_else(course):
    with zipfile.ZipFile(course / "class.zip", "w") as archive:
        archive.writestr("ann.py", RIGHT)
        archive.writestr("bob.py", WRONG_FROM_3)
    damaged = (course / "class.zip").read_bytes().replace(b"n < 3", b"n < 9")
    (course / "class.zip").write_bytes(damaged)
    assert "The grader failed on" in grade(course, "class.zip", status=1)
    ann, bob = read_submissions(course / "results").values()
    assert (ann["score"], bob["pending"]) == (3, 3)


def test_a_late_file_named_for_its_id_is_that_student_of_the_roster(course):
    roster = course / "worksheet.csv"
    roster.write_text("Identifier,Full name\nParticipant 103,Jo Doe\nParticipant 104,Al Roe\n")
    write_files(course, {"moodle/Jo Doe_103_assignsubmission_file/a.py": RIGHT})
    write_files(course, {"late/Participant 104.py": RIGHT, "late/Jo Doe_103.py": WRONG_FROM_3})
    regrade(course, "moodle", roster=roster)
    regrade(course, "late", roster=roster)
    assert scores(course) == {"Participant 104": 3, "Jo Doe_103": 1}


def test_going_back_to_a_hand_in_that_was_replaced_is_flagged_and_not_done(course):
    write_files(course, {"bob.py": RIGHT})
    regrade(course)
    assert not regrade(course, "bob.py").submissions[1].flags
    assert [flag.kind for flag in regrade(course).submissions[1].flags] == ["earlier_attempt"]
    assert scores(course)["bob"] == 3
    with pytest.raises(api.GraderError, match="holds results"):
        regrade(course, "results")


def test_kept_results_from_an_earlier_rubric_are_flagged_until_graded_again(course):
    regrade(course)
    toy_rubric(course, TWO_GROUPS.replace("[3, 5]", "[3, 6]"))
    results = regrade(course, "class/ann.py")
    assert [[flag.kind for flag in one.flags] for one in results.submissions] == [[], ["stale"]]
    assert not any(one.flags for one in regrade(course).submissions)


def test_a_question_counts_once_it_is_attempted_or_named_and_keeps_the_other(tmp_path):
    rubric, out = api.load_rubric(RUBRIC), tmp_path / "results"
    write_files(tmp_path, {"class/ann.py": TAKEAWAY, "class/bob.py": TAKEAWAY})
    results = api.grade_class(rubric, tmp_path / "class", out)
    assert (results.questions, results.submissions[0].max_score) == (("takeaway",), 10)
    assert "Nobody attempted `coingame`" in results.notices[0]
    write_files(tmp_path, {"later/ann.py": GOOD})
    ann, bob = api.grade_class(rubric, tmp_path / "later", out, only="coingame").submissions
    assert (ann.score, bob.score, bob.max_score) == (25, 10, 30)
    assert bob.questions["coingame"].criteria["small"].verdict == "missing"


def test_damaged_work_files_are_made_again(course):
    regrade(course)
    for path in (course / "results").rglob("*.json"):
        path.write_text("{")
    assert [one.score for one in regrade(course).submissions] == [3, 1]


def test_a_folder_from_a_later_release_is_left_alone(course):
    regrade(course)
    path = course / "results" / "work" / "class.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 99}))
    with pytest.raises(api.GraderError, match="Upgrade grader"):
        regrade(course)


def test_a_missing_package_is_named_once_with_its_command(course):
    source = "import sklearn9\ndef double(n):\n    return sklearn9.twice(n)\n"
    write_files(course, {"class/ann.py": source, "class/bob.py": source})
    assert grade(course).count("-m pip install sklearn9") == 1


def test_a_close_call_is_finished_after_the_rest(course):
    toy_rubric(course, top="limits: {cpu: 0.3}")
    write_files(course, {"class/amy.py": burning(0.24)})
    assert "near_limit: amy" in grade(course, "class", "--jobs", "3")
    assert scores(course) == {"amy": 3, "ann": 3, "bob": 1}


def test_students_text_stays_text(course):
    shutil.rmtree(course / "class")
    names = ["=cmd()", "[red]x", "::error::x", "a ##[error]b", "\x1b[2J"]
    source = "def double(n):\n    raise ValueError('\\x1b[2J\\n::error::x\\ud800')\n"
    write_files(course, {f"class/{name}.py": source for name in names})
    said = grade(course)
    assert "[red]x" in said
    assert "\x1b" not in said
    assert "##[" not in said
    assert not any(line.lstrip().startswith("::") for line in said.splitlines())
    assert '"\'=cmd()"' in (course / "results" / "grades.csv").read_text(encoding="utf-8")
    for path in (course / "results" / "feedback").iterdir():
        assert "\x1b" not in path.read_text(encoding="utf-8")


def test_results_read_back_whole(course):
    results = regrade(course)
    assert api.read_results(course / "results" / "results.json") == results
    assert results.submissions[1].questions["double"].criteria["high"].verdict is (
        api.Verdict.WRONG_ANSWER
    )


def test_asking_for_hidden_inputs_to_be_shown_grades_the_class_again(tmp_path):
    rubric = (
        "questions:\n  odd:\n    function: odd\n    reference: r.py\n    criteria:\n"
        "      a: {marks: 1, hidden: true, cases: {values: [12, 13]}}\n"
    )
    right, wrong = (f"def odd(n):\n    return {test}\n" for test in ("n % 2 == 1", "n > 20"))
    write_files(tmp_path, {"grading.yaml": rubric, "r.py": right, "class/eli.py": wrong})
    run_grader("fixtures", cwd=tmp_path)
    for keys, is_shown in (("hidden: true", False), ("hidden: true, show_input: true", True)):
        write_files(tmp_path, {"grading.yaml": rubric.replace("hidden: true", keys)})
        run_grader("grade", "class", cwd=tmp_path)
        assert ("odd(13)" in (tmp_path / "results/feedback/eli.txt").read_text()) == is_shown
