"""`grader fixes` on an invented class."""

import ast
import json
import shutil
from dataclasses import replace

import pytest

from grader.insight.fixes.answers import find_fixes
from grader.insight.survey import Survey, grader_of
from grader.mutation.edits import EditableSource, spelt
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.insights import Insights
from tests.insight.course import LARGEST, RUBRIC, STUDENTS
from tests.support import read_submissions, run_grader, write_files


def changes(fix):
    return [line for line in fix["diff"].split("\n")[2:] if line[0] in "+-"]


def fixes_in(course):
    results = read_submissions(course / "results")
    return {
        (student, name): question["fix"]
        for student, result in results.items()
        for name, question in result["questions"].items()
        if question["fix"]
    }


@pytest.mark.parametrize(
    ("student", "expected"),
    [
        ("ada", ["-        if n<best:  # keep it", "+        if n>best:  # keep it"]),
        ("ada2", ["-        if n<best:  # keep it", "+        if n>best:  # keep it"]),
        ("ben", ["-        return top", "+    return top"]),
        ("cy", ["-    for n in numbers", "+    for n in numbers:"]),
        ("di", ["-    print(best)", "+    return best"]),
        ("eve", ["-def largets(numbers):", "+def largest(numbers):"]),
        ("flo", ["+        at += 1"]),
        ("hal", ["-    best = 0", "+    best = numbers[0]"]),
    ],
)
def test_the_fix_is_the_students_own_code_with_the_slip_undone(searched, student, expected):
    assert changes(fixes_in(searched)[student, "largest"]) == expected


def test_slips_are_combined(searched):
    code = fixes_in(searched)["gus", "largest"]["code"]
    assert code == LARGEST


def test_a_script_comes_whole_and_a_notebook_by_its_cell(searched):
    fixes = fixes_in(searched)
    assert fixes["ada", "largest"]["code"] == STUDENTS["ada.py"].replace("n<best", "n>best")
    assert fixes["ben", "largest"]["code"] is None
    assert fixes["ben", "largest"]["position"] == {"file": "ben.ipynb", "cell": 2, "line": 6}


def test_no_answer_is_written_for_a_student_and_no_rule_is_broken(searched):
    fixed = {student for student, _ in fixes_in(searched)}
    assert not fixed & {"stub", "banned", "right"}
    folder = ResultsFolder(searched / "results")
    note = Insights(folder, "fixes").of(folder.record("stub"))["largest"].evidence["note"]
    assert note.startswith("No change of up to three lines")


def test_no_mark_moves_and_students_see_nothing(searched):
    results = searched / "results"
    assert (results / "grades.csv").read_bytes() == (searched / "before/grades.csv").read_bytes()
    for path in (results / "feedback").iterdir():
        assert path.read_bytes() == (searched / "before/feedback" / path.name).read_bytes()


@pytest.mark.parametrize(
    ("shown", "said", "withheld"),
    [
        ("line", "starting at line 6 of di.py", "return best"),
        ("diff", "+    return best", "starting at"),
    ],
)
def test_the_rubric_chooses_what_students_see(course, shown, said, withheld):
    folder = ResultsFolder(course / "results")
    folder.save_info(replace(folder.info, rubric={**folder.info.rubric, "show_fixes": shown}))
    assert run_grader("feedback", cwd=course).returncode == 0
    publish(folder)
    (page,) = (course / "results/export").rglob("di*.html")
    for path in (folder.feedback_path("di"), page):
        assert said in path.read_text(encoding="utf-8")
        assert withheld not in path.read_text(encoding="utf-8")


def test_a_regrade_keeps_the_fixes_that_still_hold(course):
    before = fixes_in(course)
    write_files(course / "class", {"di.py": STUDENTS["di.py"] + "# again\n"})
    assert run_grader("grade", "class", cwd=course).returncode == 0
    assert fixes_in(course) == {key: one for key, one in before.items() if key[0] != "di"}


def test_an_interrupted_search_goes_on_from_where_it_stopped(course):
    folder = ResultsFolder(course / "results")
    store, seen = Insights(folder, "fixes"), []
    saved = {name: store.path(name).read_bytes() for name in ("cy", "di")}
    store.path("cy").unlink()
    store.path("di").write_text("{")

    def interrupt(done, total):
        seen.append(total - done)
        if seen == [2, 1]:
            raise KeyboardInterrupt

    with grader_of(folder, ["largest"], False) as grader:
        survey = Survey(store, grader, 1, False, interrupt)
        with pytest.raises(KeyboardInterrupt):
            find_fixes(survey)
        find_fixes(survey)
    assert seen == [2, 1, 1, 0]
    assert {name: store.path(name).read_bytes() for name in saved} == saved


def test_a_missing_zip_loses_no_fix_and_grading_restores_it(course):
    before = fixes_in(course)
    (course / "results/work/handed-in/ada.zip").unlink()
    done = run_grader("fixes", "--fresh", cwd=course)
    assert done.returncode == 0
    assert "Not searched: 1 submission (ada)" in done.stdout
    assert fixes_in(course) == before
    assert run_grader("grade", "class", cwd=course).returncode == 0
    assert (course / "results/work/handed-in/ada.zip").is_file()


def test_a_changed_rubric_is_refused(course):
    shutil.rmtree(course / "results/work/fixes")
    rubric = json.loads(RUBRIC)
    rubric["questions"]["largest"]["criteria"]["rules"]["code"]["forbid_calls"].append("min")
    write_files(course, {"grading.yaml": json.dumps(rubric)})
    done = run_grader("fixes", cwd=course)
    assert done.returncode == 2
    assert "Run `grader grade` first" in done.stderr


TALLY = """\
class Tally:
    def __init__(self):
        self.total = 0

    def add(self, n):
        self.total += n
        return self.total
"""
KINDS = """\
questions:
  tally:
    names: [Tally]
    reference: tally.py
    criteria:
      steps: {marks: 1, cases: {steps: ["t = Tally()\\nt.add(2)\\nt.add(5)"]}}
  twice:
    program: twice.py
    reference: twice.py
    criteria:
      runs: {marks: 1, cases: {runs: [{stdin: "4\\n"}, {stdin: "x\\n7\\n"}]}}
  leap:
    module: leap
    criteria:
      suite: {marks: 1, tests: test_leap.py}
"""
TWICE = """\
while True:
    try:
        n = int(input())
        break
    except ValueError:
        pass
print(n * 2)
"""
SUITE = "from leap import leap\n\ndef test_it():\n    assert leap(8) and not leap(9)\n"


def test_steps_programs_and_test_files_are_served_too(tmp_path):
    given = {"tally.py": TALLY, "twice.py": TWICE}
    write_files(tmp_path, {"grading.yaml": KINDS, "test_leap.py": SUITE, **given})
    handed_in = {
        "tally.py": TALLY.replace("+=", "-="),
        "twice.py": TWICE.replace("* 2", "* 3"),
        "leap.py": "def leap(year):\n    return year % 4 != 0\n",
    }
    write_files(tmp_path / "class/kit", handed_in)
    for command in (["fixtures"], ["grade", "class"], ["fixes"]):
        done = run_grader(*command, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
    assert "leap: a fix for 1 of 1 failing answer." in done.stdout
    assert {name: changes(fix)[1:] for (_, name), fix in fixes_in(tmp_path).items()} == {
        "tally": ["+        self.total += n"],
        "twice": ["+print(n * 2)"],
        "leap": ["+    return year % 4 == 0"],
    }


def test_the_references_words_are_tried_and_a_program_may_need_its_own_process(tmp_path):
    slips = {
        "method": ("method = 'ab cd'.upper().split()", "upper", "title"),
        "option": ("option = sorted([1, 3, 2], reverse=True)", ", reverse=True", ""),
        "rate": ("rate = len('abcd') * 1.25", "1.25", "1.5"),
        "leaves": ("import os\nprint(2 * int(input()), flush=True)\nos._exit(0)", "2", "3"),
    }
    questions = {}
    for name, (right, old, new) in slips.items():
        write_files(
            tmp_path, {f"{name}.py": right, f"class/kit/{name}.py": right.replace(old, new)}
        )
        asked, cases = {"names": [name]}, {"steps": [name]}
        if name == "leaves":
            asked, cases = {"program": "leaves.py"}, {"runs": [{"stdin": "4"}, {"stdin": "7"}]}
        criteria = {"a": {"marks": 1, "cases": cases}}
        questions[name] = {**asked, "reference": f"{name}.py", "criteria": criteria}
    write_files(tmp_path, {"grading.yaml": json.dumps({"questions": questions})})
    for command in (["fixtures"], ["grade", "class"], ["fixes"]):
        assert run_grader(*command, cwd=tmp_path).returncode == 0
    assert {name: changes(fix)[1:] for (_, name), fix in fixes_in(tmp_path).items()} == {
        name: [f"+{line}" for line in right.split("\n") if old in line]
        for name, (right, old, _) in slips.items()
    }


@pytest.mark.parametrize(
    ("line", "new", "expected"),
    [
        ('x = ["a", b]', "('a', b)", 'x = ("a", b)'),
        ("x = a<b", "a in b", "x = a in b"),
        ("x = sum(a for a in b)", "sum((a for a in c))", "x = sum(a for a in c)"),
    ],
)
def test_an_edit_keeps_the_students_spelling(line, new, expected):
    source = EditableSource(line)
    put = source.put(source.tree.body[0].value, spelt(ast.parse(new, mode="eval").body))
    assert put == expected
