"""After grading, the instructor is shown the cases that many students fail alone and alike."""

from grader.fixtures.generate import generate_fixtures
from grader.rubric import load_rubric
from tests.support import read_submissions, run_grader, write_files

RUBRIC = """\
questions:
  longest:
    function: longest
    reference: solution.py
    criteria:
      unseen:
        marks: 4
        hidden: true
        cases: {values: [a bb, ccc d, e ff g, hh, ii jj]}
"""
FIRST = "def longest(text):\n    return max(text.split(), key=len)\n"
LAST = "def longest(text):\n    return max(text.split()[::-1], key=len)\n"
WRONG = "def longest(text):\n    return text.split()[-1]\n"
CRASHES = FIRST.replace("    return", "    assert text != 'hh'\n    return")


def graded(folder, answers, more=()):
    work = {f"class/s{number}.py": answer for number, answer in enumerate(answers)}
    write_files(folder, {"grading.yaml": RUBRIC, "solution.py": FIRST, **work, **dict(more)})
    generate_fixtures(load_rubric(folder / "grading.yaml"))
    done = run_grader("grade", "class", "--jobs", "1", cwd=folder)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.partition("may be unfair")[2].split())


def test_both_answers_are_shown_and_no_mark_changes(tmp_path):
    shown = graded(tmp_path, [FIRST, *3 * [LAST], *3 * [WRONG], *3 * [CRASHES]])
    assert "longest('ii jj') returned 'jj'; expected 'ii'. (3 students: s1, s2" in shown
    assert "raised AssertionError (it should give 'hh') (3 students: s7, s8" in shown
    assert "s4" not in shown
    entries = read_submissions(tmp_path / "results").values()
    assert [entry["score"] for entry in entries] == [4, *9 * [0]]
    assert "expected 'ii'" not in (tmp_path / "results/feedback/s1.txt").read_text("utf-8")


def test_two_students_are_too_few(tmp_path):
    assert graded(tmp_path, [FIRST, LAST, LAST, CRASHES]) == ""


def test_a_known_mistake_is_not_unfair(tmp_path):
    rubric = RUBRIC.replace("    criteria", "    mistakes: mistakes\n    criteria")
    known = {"grading.yaml": rubric, "mistakes/last.py": f'"Take the first of a tie."\n{LAST}'}
    assert graded(tmp_path, 3 * [LAST], known) == ""
