import json
import os
import subprocess
import sys

import pytest

from grader import read_results
from grader.grading import pipeline
from tests.release.kits import FITS_THE_EXAMPLES
from tests.support import GOOD, GRADER, RUBRIC, TAKEAWAY, run_grader, write_files

WRONG_WHEN_LARGE = GOOD.replace("ways[n])", "ways[n] + (n > 100))")


def test_one_function_passes_and_is_told_of_the_rest(check):
    done = check(GOOD)
    assert done.exit_code == 0
    assert "Passed: 12 of the 12 marks decided so far." in done.stdout
    assert "Decided later: 3 marks by hidden cases and 5 marks by a person." in done.stdout
    assert "Not checked: Takeaway (10 marks)" in done.stdout


def test_a_question_that_is_named_must_be_there(check):
    done = check(GOOD, "--only", "takeaway")
    assert done.exit_code == 1
    assert "no function called can_win" in done.stdout


def test_a_starter_fails_on_its_own_question_and_passes_once_written_in(check, kit):
    starter = (kit / "takeaway.py").read_text(encoding="utf-8")
    done = check(starter, name="takeaway.py")
    assert done.exit_code == 1
    assert "Fix this first (takeaway: examples)" in done.stdout
    assert "Not checked: The coin game" in done.stdout
    assert check(f"{starter}    return n % 7 > 1\n", name="takeaway.py").exit_code == 0


def test_a_cause_that_criteria_share_is_given_once(check):
    done = check("def coingame_dp(n:\n    return 1\n")
    assert done.exit_code == 1
    assert done.stdout.count("Syntax error in") == 1
    assert done.stdout.count("| def coingame_dp(n):") == 1


def test_hidden_groups_are_shown_but_only_min_score_counts_them(check):
    done = check(FITS_THE_EXAMPLES, "--rubric", RUBRIC)
    assert done.exit_code == 0
    assert "wrong answer (hidden)" in done.stdout
    assert "does not decide the exit status; --min-score counts it" in done.stdout
    assert check(FITS_THE_EXAMPLES, "--rubric", RUBRIC, "--min-score", 41).exit_code == 1


@pytest.mark.parametrize(("percent", "status"), [("58.3", 0), ("58.4%", 1), ("0", 0)])
def test_min_score_is_a_share_of_the_marks_decided_so_far(check, percent, status):
    done = check(WRONG_WHEN_LARGE, "--min-score", percent)
    assert done.exit_code == status
    assert "7 of the 12 marks decided so far, which is 58.3%" in done.stdout


@pytest.mark.parametrize("flags", [(), ("--min-score", 50)])
def test_a_public_group_that_could_not_run_does_not_pass(check, flags):
    done = check("import nowhere_at_all\ndef can_win(n):\n    return nowhere_at_all.f(n)\n", *flags)
    assert done.exit_code == 1
    assert "could not be checked" in done.stdout


def test_a_method_that_goes_to_a_person_does_not_fail(check, kit):
    rubric = (kit / "grading.yaml").read_text(encoding="utf-8")
    write_files(kit, {"grading.yaml": rubric + "      how: {marks: 1, method: [bottom_up]}\n"})
    done = check(TAKEAWAY)
    assert done.exit_code == 0
    assert "1 mark by a person" in done.stdout


def test_a_question_with_only_hidden_cases_needs_only_a_function(check, kit):
    only_hidden = "{function: f, criteria: {c: {marks: 2, hidden: true, cases: []}}}"
    write_files(kit, {"grading.yaml": f"questions: {{q: {only_hidden}}}"})
    done = check("def f(n):\n    return n\n", "--min-score", 50)
    assert (done.exit_code, "no marks are decided so far" in done.stdout) == (0, True)
    assert check("def g(n):\n    return n\n").exit_code == 1


def test_our_own_error_fails_whatever_the_min_score(check, monkeypatch):
    monkeypatch.setattr(pipeline, "choose_reading", None)
    done = check(TAKEAWAY, "--min-score", 0)
    assert done.exit_code == 1
    assert "not your fault" in done.stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--min-score", "nan"], "from 0 to 100"),
        (["--min-score", "101"], "from 0 to 100"),
        (["--only", "takeway"], "takeaway"),
        (["--rubric", "absent.yaml"], "absent.yaml"),
        (["--watch", "--format", "json"], "--watch shows text"),
    ],
)
def test_a_wrong_call_is_status_2(check, flags, words):
    done = check(TAKEAWAY, *flags)
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr


def test_json_reads_as_results(check, kit):
    done = check(WRONG_WHEN_LARGE, "--format", "json")
    (result,) = read_results(write_files(kit, {"results.json": done.stdout})).submissions
    assert (result.id, result.score, result.pending) == ("answer", 7, 8)
    assert json.loads(done.stdout)["check"] == {"passed": False, "not_attempted": ["takeaway"]}


def test_the_rubric_is_looked_for_above_but_never_beside_the_file(kit, tmp_path):
    write_files(kit, {"deep/er/mine.py": TAKEAWAY, "mine.py": TAKEAWAY})
    above = run_grader("check", "mine.py", cwd=kit / "deep/er")
    assert above.returncode == 0
    assert f"Checked against {kit / 'grading.yaml'}" in above.stdout
    beside = run_grader("check", kit / "mine.py", cwd=tmp_path)
    assert beside.returncode == 2
    assert "there is no rubric" in beside.stderr


def test_it_needs_no_confinement_and_imports_nothing_heavy(kit):
    write_files(kit, {"answer.py": TAKEAWAY})
    without = {"GRADER_WITHOUT": "fork,landlock,seccomp,rlimits", "PYTHONPROFILEIMPORTTIME": "1"}
    done = run_grader("check", "answer.py", cwd=kit, env=without)
    assert done.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"rich", "jinja2", "IPython", "nbformat", "flask", "numpy", "pytest"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals_that_want_it(check, kit, no_color, coloured):
    assert "\x1b" not in check(TAKEAWAY).stdout
    ours, theirs = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([*GRADER, "check", "answer.py"], stdout=theirs, env=environment, check=True)
    shown = os.read(ours, 4096)
    for end in (ours, theirs):
        os.close(end)
    assert (b"\x1b[32m" in shown, b"\x1b" in shown) == (coloured, coloured)
