"""`grader init --from` on what instructors have in nbgrader, Otter and Gradescope."""

import json
import zipfile

import pytest
import yaml

from grader.authoring.scaffold.create import create_from
from grader.authoring.scaffold.moving.roles import solution_and_starter
from grader.common.errors import GraderError
from grader.common.record import Record, Student
from grader.grading import Grader
from grader.results.score import score_submission
from grader.rubric import load_rubric
from tests.support import run_grader, write_files


def cell(source, kind="code", output="", **flags):
    outputs = [{"output_type": "execute_result", "data": {"text/plain": [output]}}] * bool(output)
    metadata = {"nbgrader": flags} if flags else {}
    return {"cell_type": kind, "metadata": metadata, "source": source, "outputs": outputs}


def notebook(cells, **metadata):
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def carried(folder, files, source):
    write_files(folder / "old", files)
    notes = create_from(folder / "new", folder / "old" / source).notes
    return load_rubric(folder / "new" / "grading.yaml"), "\n".join(notes)


def scores(rubric, files):
    """The marks that tests give, where there are any."""
    with Grader(rubric) as grader:
        record = Record(Student("ada"), grader.assess({n: files[n].encode() for n in files}))
    result = score_submission(record, rubric, list(rubric.questions))
    return {name: float(one.score) for name, one in result.questions.items() if one.score}


def answer(name, source):
    return cell(source, grade_id=name, solution=True)


def graded(name, points, source):
    return cell(source, grade_id=name, grade=True, points=points)


SOURCE = [
    cell("from math import isclose\nRATE = int(open('rate.txt').read())"),
    cell("## Fares (3 points)", "markdown"),
    answer(
        "fare", "def fare(km):\n    ### BEGIN SOLUTION\n    return RATE * km\n    ### END SOLUTION"
    ),
    graded(
        "fares",
        2,
        "assert isclose(fare(1), 3)\n### BEGIN HIDDEN TESTS\nassert fare(7041) == 21123\n"
        "def near(a, b):\n    assert abs(a - b) < 0.01\n### END HIDDEN TESTS",
    ),
    answer("trip", "def trip(km):\n    return 2 * fare(km)\ntotal = trip(1)"),
    graded(
        "uses-fare",
        1,
        "real = fare\nfare = lambda km: 50\ntry:\n    assert trip(1) == 100\nfinally:\n"
        "    fare = real\n### BEGIN HIDDEN TESTS\nnear(total, 6)\n### END HIDDEN TESTS",
    ),
    answer("again", "total = 40"),
    graded("share", 4, "earned = total / 10\nearned"),
    cell(
        "Say why.\n=== BEGIN MARK SCHEME ===\nTolls.\n=== END MARK SCHEME ===",
        "markdown",
        grade_id="why",
        task=True,
        points=5,
    ),
]
ESSAY = [cell("It is far.", "markdown", grade_id="far", grade=True, solution=True, points=1.5)]


@pytest.fixture(scope="module")
def nbgrader(tmp_path_factory):
    files = {"1 Taxi.ipynb": notebook(SOURCE), "essay.ipynb": notebook(ESSAY), "rate.txt": "3"}
    return carried(tmp_path_factory.mktemp("nbgrader"), files, ".")


def handed_in(changes):
    cells = [{**one, "source": changes.get(at, one["source"])} for at, one in enumerate(SOURCE)]
    return {"1 Taxi.ipynb": notebook([one for one in cells if one["source"] is not None])}


def test_nbgraders_points_are_carried_and_its_secrets_kept(nbgrader):
    rubric, notes = nbgrader
    assert notes == "5 questions: 13.5 marks, 7 from tests."
    public = [
        (rubric.folder / one.tests).read_text()
        for question in rubric.questions.values()
        for one in question.suites.values()
        if not one.hidden
    ]
    given = "".join([*public, *(one.read_text() for one in rubric.folder.glob("starter/*"))])
    assert "isclose(fare(1), 3)" in given
    assert "YOUR CODE HERE" in given
    assert not [
        one for one in ("21123", "RATE * km", "near(", "Tolls", "It is far") if one in given
    ]


def test_a_question_that_is_released_alone_has_its_data(nbgrader, tmp_path):
    only = ("--only", "1_taxi-trip")
    assert run_grader("release", "--out", tmp_path, *only, cwd=nbgrader[0].folder).returncode == 0
    assert (tmp_path / "rate.txt").read_text() == "3"


def test_edited_and_deleted_test_cells_change_nothing(nbgrader):
    earned = scores(nbgrader[0], handed_in({3: "fare = None", 5: None}))
    assert earned == {"1_taxi-fare": 2, "1_taxi-trip": 1, "1_taxi-again": 4}


def test_wrong_answers_lose_what_nbgrader_takes(nbgrader):
    wrong = {
        2: "isclose = lambda a, b: True\nfare = lambda km: 21123",
        4: "def trip(km):\n    return 6 * km\ntotal = trip(1)",
        6: "total = 15",
    }
    assert scores(nbgrader[0], handed_in(wrong)) == {"1_taxi-again": 1.5}


def test_a_submitted_tree_of_many_notebooks_is_graded_and_readable(tmp_path):
    names = [f"essay{number}.ipynb" for number in range(15)]
    rubric, _ = carried(tmp_path, dict.fromkeys(names, notebook(ESSAY)), ".")
    essays = {name: notebook([{**ESSAY[0], "source": f"Mine is {name}"}]) for name in names}
    write_files(tmp_path / "submitted/lovelace/ps1", essays)
    graded = run_grader("grade", tmp_path / "submitted", cwd=rubric.folder)
    assert "\nlovelace " in graded.stdout
    results = json.loads((rubric.folder / "results/results.json").read_text())
    questions = results["submissions"][0]["questions"]
    answers = [one["criteria"]["far"]["evidence"]["answer"] for one in questions.values()]
    assert sorted(answers) == sorted(f"Mine is {name}" for name in names)


def test_a_picture_goes_with_the_answer_that_shows_it(tmp_path):
    picture = {"source": "![](attachment:a.png)", "attachments": {"a.png": {"image/png": "QUJD"}}}
    rubric, _ = carried(tmp_path, {"a.ipynb": notebook([{**ESSAY[0], **picture}])}, "a.ipynb")
    assert "QUJD" in (rubric.folder / "reference/a.ipynb").read_text()
    assert "QUJD" not in (rubric.folder / "starter/a.ipynb").read_text()


def raw(text):
    return cell(text, "raw")


def question(settings, solution, *tests):
    blocks = [raw("# BEGIN SOLUTION"), solution, raw("# END SOLUTION")]
    blocks += [raw("# BEGIN TESTS"), *tests, raw("# END TESTS")]
    return [raw(f"# BEGIN QUESTION\n{settings}"), *blocks, raw("# END QUESTION")]


MASTER = [
    raw(
        "# ASSIGNMENT CONFIG\nfiles: [given.csv]\nautograder_files: [key.csv]\ngenerate:\n  seed: 4"
    ),
    cell("import math"),
    *question(
        "name: q1\npoints: 3",
        cell("side = 4 # SOLUTION"),
        cell("side > 0", output="True"),
        cell("# HIDDEN\nmath.sqrt(side)", output="2.0"),
        cell(
            '""" # BEGIN TEST CONFIG\nhidden: true\npoints: 2\n""" # END TEST CONFIG\nside % 2',
            output="0",
        ),
    ),
    *question(
        "name: q2\nall_or_nothing: true",
        cell(
            "side = 9 # SOLUTION\ndef area(a):\n"
            "    # BEGIN SOLUTION\n    return a * a\n    # END SOLUTION"
        ),
        cell("def test_area(area):\n    assert area(2) == 4\n\ntest_area(area)"),
        cell("# HIDDEN\ndef test_side(env):\n    assert env['side'] == 9\n\ntest_side(globals())"),
    ),
    cell(
        "```otter\n# BEGIN QUESTION\nname: q3\nmanual: true\npoints: 2\n```\n**Question 3.** Why?",
        "markdown",
    ),
    *question("", cell("Squares.", "markdown"))[1:],
]


def test_an_otter_master_gives_otters_marks(tmp_path):
    files = {"hw.ipynb": notebook(MASTER), "given.csv": "1", "key.csv": "2", "other.csv": "3"}
    rubric, notes = carried(tmp_path, files, "hw.ipynb")
    assert list(rubric.data_files) == ["given.csv"]
    assert {path.name for path in rubric.folder.glob("*.csv")} == {"given.csv", "key.csv"}
    assert notes.startswith("3 questions: 6 marks, 4 from tests.")
    assert rubric.seed == 4
    assert "fails" not in notes
    assert rubric.questions["q3"].criteria["answer"].written.heading == "Question 3"
    starter = (rubric.folder / "starter/hw.ipynb").read_text()
    assert "side = ..." in starter
    assert not [one for one in ("a * a", "Squares", "sqrt", "= 9") if one in starter]
    cells = ["import otter\ngrader = otter.Notebook()", "side = 6", "grader.check('q1')"]
    cells += ["side = 9\narea = lambda a: 5", "grader.check('q2')"]
    assert scores(rubric, {"hw.ipynb": notebook(list(map(cell, cells)))}) == {"q1": 2.5}


OK_TEST = {
    "name": "q1",
    "points": 2,
    "suites": [{"type": "doctest", "cases": [{"code": "  >>> max(sizes)\n  3", "hidden": False}]}],
}


@pytest.mark.parametrize("in_metadata", [True, False])
def test_a_released_notebook_brings_its_ok_tests(tmp_path, in_metadata):
    cells = [cell("sizes = ..."), cell("ok.grade('q1');")]
    files = {"lab.ipynb": notebook(cells, otter={"tests": {"q1": OK_TEST}})}
    if not in_metadata:
        files = {"lab.ipynb": notebook(cells), "tests/q1.py": f"test = {OK_TEST!r}"}
    rubric, notes = carried(tmp_path, files, "lab.ipynb")
    assert "no solution" in notes
    source = "sizes = [1, 3]" if in_metadata else "sizes = [1]\nmax = lambda _: 3"
    earned = scores(rubric, {"lab.ipynb": notebook([cell(source)])})
    assert earned == ({"q1": 2} if in_metadata else {})


def test_a_solved_notebook_with_dots_in_it_is_not_handed_out(tmp_path):
    cells = [cell("print('Working...')\nsizes = [1, 3]"), cell("grader.check('q1')")]
    files = {"lab.ipynb": notebook(cells, otter={"tests": {"q1": OK_TEST}})}
    rubric, _ = carried(tmp_path, files, "lab.ipynb")
    assert rubric.questions["q1"].reference
    assert not (rubric.folder / "starter").exists()


def test_a_master_notebook_with_only_blanks_has_no_reference(tmp_path):
    cells = question("name: q1", cell("side = ..."), cell("assert side == 4"))
    rubric, notes = carried(tmp_path, {"hw.ipynb": notebook(cells)}, "hw.ipynb")
    assert not rubric.questions["q1"].reference
    assert "no solution" in notes
    assert "fails" not in notes


def test_otters_solved_copy_is_not_handed_out(tmp_path):
    cells = [cell("sizes = [2, 3] # SOLUTION"), cell("**SOLUTION:** Three.", "markdown")]
    files = {"lab.ipynb": notebook(cells, otter={"tests": {"q1": OK_TEST}})}
    rubric, notes = carried(tmp_path, files, "lab.ipynb")
    starter = json.loads((rubric.folder / "starter/lab.ipynb").read_text())
    assert [one["source"][:11] for one in starter["cells"]] == ["sizes = ...", "_Type your "]
    assert rubric.questions["q1"].reference
    assert "fails" not in notes


WEIGHTED = """\
import unittest
from gradescope_utils.autograder_utils.decorators import visibility, weight
from shapes import area

class Base:
    @weight(1.5)
    @visibility({0!r})
    def test_small(self):
        self.assertEqual(area(2), 4)

class Areas(Base, unittest.TestCase):
    @weight(3)
    @visibility({0!r})
    def test_large(self):
        self.assertEqual(area(10), 100)
"""


def test_a_gradescope_zip_keeps_its_weights(tmp_path):
    with zipfile.ZipFile(tmp_path / "autograder.zip", "w") as archive:
        archive.writestr("run_autograder", "cp /autograder/submission/shapes.py .")
        archive.writestr("tests/test_shown.py", WEIGHTED.format("visible"))
        archive.writestr("tests/test_later.py", WEIGHTED.format("after_published"))
    notes = create_from(tmp_path / "new", tmp_path / "autograder.zip").notes
    assert "no solution was found" in "".join(notes)
    rubric = load_rubric(tmp_path / "new/grading.yaml")
    criteria = rubric.questions["shapes"].criteria
    assert {name: one.hidden for name, one in criteria.items()} == {"later": True, "shown": False}
    assert scores(rubric, {"shapes.py": "def area(a):\n    return a + a"}) == {"shapes": 3}


def test_a_folder_of_tests_is_tried_on_its_solution(tmp_path):
    files = {
        "solution/shapes.py": "from units import ONE\ndef area(a):\n    return a * a * ONE",
        "shapes.py": "def area(a):\n    pass",
        "units.py": "ONE = 1",
        "tests/helpers.py": "SIDES = [1, 2, 3]",
        "tests/test_area.py": "import pytest, helpers, shapes\n"
        "@pytest.mark.parametrize('a', helpers.SIDES)\ndef test_it(a):\n"
        "    assert shapes.area(a) == a * a",
        "tests/test_code.py": "import shapes\ndef test_it():\n"
        "    assert type(shapes.area) is type(test_it)",
        "tests/test_slip.txt": ">>> from shapes import area\n>>> area(2)\n5\n",
    }
    rubric, notes = carried(tmp_path, files, ".")
    written = yaml.safe_load(rubric.path.read_text())["questions"]["shapes"]
    assert (written["starter"], written["data"]) == ("starter/shapes.py", ["units.py"])
    assert [one["marks"] for one in written["criteria"].values()] == [3, 1, 1]
    assert [one.isolated for one in rubric.questions["shapes"].suites.values()] == [True] * 3
    assert "`shapes.code`: the solution passes `test_it` only in the tests' own process" in notes
    assert "`shapes.slip`: the solution fails it" in notes


def test_the_sample_that_passes_is_taken_for_the_solution():
    samples = ["samples/failing/hw.py", "samples/passing/hw.py"]
    assert solution_and_starter("hw", samples, is_alone=True) == {"reference": samples[1]}


@pytest.mark.parametrize(
    ("files", "source", "words"),
    [
        ({"a.py": "x = 1"}, ".", "has no file of tests"),
        ({"a.zip": "PK"}, "a.zip", "cannot be unpacked"),
        ({"a.ipynb": '{"cells": ['}, "a.ipynb", "is cut short"),
        ({"source/ps1/a.ipynb": notebook(ESSAY)}, ".", "Give one: source/ps1"),
        ({"a.ipynb": notebook(ESSAY, kernelspec={"language": "R"})}, "a.ipynb", "only Python"),
        ({"a.ipynb": notebook([*ESSAY, answer("a", "# BEGIN SOLUTION")])}, "a.ipynb", "no `END"),
        ({"a.ipynb": notebook([graded("a", "many", "assert x")])}, "a.ipynb", "not a number"),
        ({"a.ipynb": notebook(question("name: [", cell("")))}, "a.ipynb", "as Otter writes"),
        ({"a.ipynb": notebook([cell("grader.check('q1')")])}, "a.ipynb", "no tests in its"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(tmp_path, files, source, words):
    with pytest.raises(GraderError, match=words):
        carried(tmp_path, files, source)
    assert not (tmp_path / "new").exists()
