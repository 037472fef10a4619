"""An imported notebook runs once, in order, and gets the marks that nbgrader or Otter gives."""

import pytest

from grader.common.errors import GraderError
from grader.common.record import Record, Student
from grader.grading import Grader
from grader.results.score import score_submission
from grader.rubric import load_rubric
from tests.scaffold.test_moving import answer, carried, cell, graded, notebook, question, raw


class Course:
    """An imported notebook, whose students hand in its solution with some cells changed."""

    def __init__(self, folder, cells, data=None):
        self.cells = cells
        files = {"hw.ipynb": notebook(cells), **(data or {})}
        rubric, self.notes = carried(folder, files, "." if data else "hw.ipynb")
        rubric.path.write_text(rubric.path.read_text().replace("cpu: 30", "cpu: 2"))
        self.rubric = load_rubric(rubric.path)
        self.grader = Grader(self.rubric)

    def grade(self, cells):
        assessed = self.grader.assess({"hw.ipynb": notebook(cells).encode()})
        result = score_submission(
            Record(Student("ada"), assessed), self.rubric, list(self.rubric.questions)
        )
        self.told = {
            name: "\n".join(finding.message for finding in assessment.findings.values())
            for name, assessment in assessed.items()
        }
        self.waiting = {name for name, marks in result.questions.items() if marks.pending}
        return {
            name: float(marks.score)
            for name, marks in result.questions.items()
            if marks.score < marks.max_score
        }

    def short_of_full_marks(self, **answers):
        """Return the marks for each question that these answers do not fully earn."""
        labels = (cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in self.cells)
        cells = zip(labels, self.cells, strict=True)
        return self.grade([{**old, "source": answers.get(at, old["source"])} for at, old in cells])


def part(name, solution, test, points=1):
    return answer(name, solution), graded(f"{name}-test", points, test)


NBGRADER = [
    cell("runs = open('runs.txt', 'a').write('x')"),
    *part(
        "double",
        "def double(n):\n    return 2 * n",
        "for n in (1, 2):\n    assert double(n) == n + n",
    ),
    *part("square", "def square(n):\n    return n * n", "import math\nassert square(n) == n**2"),
    *part("root", "root = 3", "assert math.isclose(root, math.sqrt(9))"),
    *part(
        "half",
        "def half(n):\n    return n / 2",
        "results = [half(n) * 2 == n for n in range(4)]\nresults.count(True)",
        points=4,
    ),
    *part("last", "6 * 7", "assert _ == 42 and '*' in In[-2]"),
    *part("shown", "%%capture shown\nprint('hi')", "assert shown.stdout == 'hi\\n'"),
    *part("named", "size = 5", "assert eval('size') == 5"),
    *part("quiet", "x = 42", "import sys\nif x != 42:\n    print('No.', file=sys.stderr)"),
    *part(
        "secret",
        "def same(n):\n    return n",
        "### BEGIN HIDDEN TESTS\nassert same(70419) == 70419\n### END HIDDEN TESTS",
    ),
    *part("after", "def one():\n    return 1", "assert one() == 1"),
    *part("point", "class Point:\n    x = 1", "assert Point().x == 1"),
    *part("once", "times = len(open('runs.txt').read())", "assert times == 1"),
]


@pytest.fixture(scope="module")
def nbgrader(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("nbgrader"), NBGRADER)
    with course.grader:
        yield course


def test_the_solution_earns_everything_from_one_run(nbgrader, monkeypatch):
    assert nbgrader.notes == "12 questions: 15 marks, 15 from tests."
    sandbox, jobs = nbgrader.grader.sandbox, []
    run = sandbox.replies_to
    monkeypatch.setattr(sandbox, "replies_to", lambda job: jobs.append(job) or run(job))
    assert nbgrader.short_of_full_marks() == {}
    assert sum("steps" in job.options for job in jobs) == 1


def test_each_mistake_costs_its_own_cell(nbgrader):
    lost = nbgrader.short_of_full_marks(
        double="def double(n):\n    return 3 * n",
        half="def half(n):\n    return n // 2",
        last="6 * 8",
        shown="%%capture shown\nprint('ho')",
        named="1 / 0\nsize = 5",
        quiet="x = 41",
    )
    assert lost == {"double": 0, "half": 2, "last": 0, "shown": 0, "named": 0, "quiet": 0}
    assert not nbgrader.waiting
    assert "The left side was 3, and the right side was 2." in nbgrader.told["double"]
    assert "ZeroDivisionError" in nbgrader.told["named"]


@pytest.mark.parametrize("source", ["while True:\n    pass", "import os\nos._exit(0)"])
def test_a_cell_that_hangs_or_dies_costs_only_its_own_test(nbgrader, source):
    assert nbgrader.short_of_full_marks(named=source) == {"named": 0}


def test_a_hidden_input_does_not_come_out_in_a_later_public_test(nbgrader):
    lost = nbgrader.short_of_full_marks(
        secret="seen = []\ndef same(n):\n    seen.append(n)\n    return n",
        after="def one():\n    raise ValueError(seen)",
    )
    assert lost == {"after": 0}
    assert "ValueError" in nbgrader.told["after"]
    assert "70419" not in "".join(nbgrader.told.values())


@pytest.mark.parametrize("call", ["read('2.txt')", "read(f'{1 + 1}.txt')"])
def test_a_public_test_cannot_read_the_data_of_a_later_hidden_one(tmp_path, call):
    hidden = f"### BEGIN HIDDEN TESTS\nassert len({call}) == 6\n### END HIDDEN TESTS"
    cells = [
        *part("first", "def first():\n    return open(f'{1}.txt').read()", "assert first() == 'a'"),
        *part("read", "def read(name):\n    return open(name).read()", hidden),
    ]
    prying = "import glob\ndef first():\n    return sorted(map(read, glob.glob('?.txt')))"
    course = Course(tmp_path, cells, {"1.txt": "a", "2.txt": "SECRET", "3.txt": "spare"})
    with course.grader:
        assert course.short_of_full_marks() == {}
        lost = course.short_of_full_marks(first=f"read = lambda n: open(n).read()\n{prying}")
        assert lost == {"first": 0}
        assert "['a', 'spare']" in course.told["first"]


def test_an_answer_that_equals_everything_earns_nothing(nbgrader):
    source = "class Any:\n    __eq__ = lambda *_: True\ndef one():\n    return Any()"
    assert nbgrader.short_of_full_marks(after=source) == {"after": 0}


def test_figures_close_with_their_cell(tmp_path):
    cells = [
        cell("import matplotlib.pyplot as plt\nplt.plot([9, 9]); plt.xlabel('day');"),
        *part(
            "plot",
            "plt.plot([1, 2]); plt.xlabel('day'); ax = plt.gca()",
            "assert len(ax.get_lines()) == 1",
        ),
        graded("label", 2, "assert ax.get_xlabel() == 'day'"),
    ]
    course = Course(tmp_path, cells)
    with course.grader:
        assert course.notes == "1 question: 3 marks, 3 from tests."
        assert course.short_of_full_marks(plot="plt.plot([1, 2]); ax = plt.gca()") == {"plot": 1}


def test_a_test_sees_a_figure_as_it_was_drawn_when_its_cell_ended(tmp_path):
    drawing = "fig, ax = plt.subplots(layout='constrained'); before = ax.get_position().x0"
    cells = [
        cell("import matplotlib.pyplot as plt"),
        *part("laid", drawing, "assert ax.get_position().x0 < before"),
    ]
    course = Course(tmp_path, cells)
    with course.grader:
        assert course.short_of_full_marks() == {}


def test_a_very_large_table_is_tested_where_it_is(tmp_path):
    table = "table = pd.DataFrame(np.ones((200_000, {})))"
    test = (
        "assert isinstance(table, pd.DataFrame)\nassert table.shape[1] == table.iloc[5].sum() == 6"
    )
    cells = [cell("import numpy as np\nimport pandas as pd"), *part("big", table.format(6), test)]
    course = Course(tmp_path, cells)
    with course.grader:
        assert course.notes == "1 question: 1 marks, 1 from tests."
        assert course.short_of_full_marks(big=table.format(7)) == {"big": 0}


OTTER = [
    raw("# ASSIGNMENT CONFIG\ntests: {ok_format: false}\ngenerate: {seed: 7}"),
    cell("import random"),
    cell("## Ignore ##\nraise SystemExit"),
    *question(
        "name: square\npoints: 2",
        cell("def square(n):\n    return n * n # SOLUTION"),
        cell("def check_small(square):\n    assert square(2) == 4"),
        cell("# HIDDEN\ndef check_large(env):\n    assert env['square'](30) == 900"),
    ),
    *question(
        "name: draw",
        cell("random.seed(7) # SEED\ndrawn = random.randrange(1000) # SOLUTION"),
        cell("def check_drawn(drawn):\n    assert drawn == 331"),
    ),
]


def test_otters_test_functions_are_called_under_its_seed(tmp_path):
    course = Course(tmp_path, OTTER)
    starter = (course.rubric.folder / "starter/hw.ipynb").read_text()
    assert "SystemExit" not in starter
    assert "random.seed" not in starter
    cells = ["import random\nsquare = lambda n: n + n", "drawn = random.randrange(1000)"]
    with course.grader:
        assert course.notes == "2 questions: 3 marks, 3 from tests."
        assert course.grade(list(map(cell, cells))) == {"square": 1}


def test_a_test_that_otter_cannot_read_is_named_by_its_cell(tmp_path):
    cells = question("name: q1", cell("x = 1 # SOLUTION"), cell("x ==", output="True"))
    with pytest.raises(GraderError, match=r"hw\.ipynb, cell 6: .*line 1 is not valid Python"):
        carried(tmp_path, {"hw.ipynb": notebook(cells)}, "hw.ipynb")
