"""What `grader init --from` puts in a starter."""

import json

import pytest

from grader.authoring.scaffold.create import create_from
from grader.authoring.scaffold.moving.imported import Notebook
from grader.authoring.scaffold.prompts import PLACEHOLDER
from grader.authoring.scaffold.starter import StarterDraft
from tests.fixtures.assignments import command
from tests.support import Markdown, notebook, write_files

SOLUTION = '''\
"""Week 1."""
import functools
from tools import halve

MOVES = (2, 3, 5)


def walk(n):
    return n if n < 2 else walk(n - 1) + walk(n - 2)


# Question 1: the numbers.
# The trick is recursion.
@functools.cache
def fib(n):  # see walk
    """
    >>> fib(10)
    55
    """
    return walk(n)


class Purse:
    rate = 17

    def add(self, k):
        self.coins += k

    def _round(self):
        return 0


if __name__ == "__main__":
    print(halve(fib(int(input()))))
'''
FILES = {"s.py": SOLUTION, "tools.py": "def halve(n):\n    return n // 2\n"}
STARTER = '''\
"""Week 1."""
import functools
# Question 1: the numbers.


def fib(n):
    """
    >>> fib(10)
    55
    """
    raise NotImplementedError


class Purse:
    rate = ...

    def add(self, k):
        raise NotImplementedError
'''


def test_a_starter_has_only_signatures_docstrings_and_prompts(tmp_path):
    done = command("init", tmp_path / "a", "--from", write_files(tmp_path, FILES) / "s.py")
    assert (tmp_path / "a/starter/s.py").read_text() == STARTER
    assert "leaves out tools, MOVES, walk, Purse and __main__" in done.output
    assert not (tmp_path / "a/tools.py").exists()


def test_what_the_instructor_names_or_agrees_to_is_given(tmp_path):
    source = write_files(tmp_path, FILES) / "s.py"
    create_from(tmp_path / "a", source, given=["MOVES", "tools"], ask=lambda name, _: "_" in name)
    starter = (tmp_path / "a/starter/s.py").read_text()
    for given in ("MOVES = (2, 3, 5)", "import halve", '"__main__":\n    print(halve('):
        assert given in starter
    assert "walk" not in starter
    assert (tmp_path / "a/tools.py").exists()
    done = command("init", tmp_path / "b", "--from", source, "--given", "MOVE")
    assert (done.exit_code, "did you mean `MOVES`" in done.output) == (2, True)


def starter_of(tmp_path, *cells):
    solved = Notebook.read(write_files(tmp_path, {"a.ipynb": notebook(*cells)}) / "a.ipynb")
    drafted = json.loads(StarterDraft(frozenset("x")).notebook(solved))
    return [cell["source"] for cell in drafted["cells"]]


@pytest.mark.parametrize(
    ("solved", "left"),
    [
        ("names = !ls\nx = names[0]", "x = ..."),
        ("%time x = 6 * 7", "x = ..."),
        ("%%time\nx = 6 * 7\nx += 1\nx", "x = ...\nx"),
        ("oops(]\nx = 6 * 7", "x = ..."),
        ("n = 2; x = 3 * n\nassert x == 6", "x = ..."),
        ("%matplotlib inline\nimport math\n# x is 42", "%matplotlib inline\nimport math"),
        ("# given\nrows = [1, 2]\ntotal = sum(rows)", "# given\nrows = [1, 2]"),
        ("# Given a list, add it up.\ntotal = sum([1])", "# Write your code here."),
        ("# Q1: Find x. Solution: 42\nx = 42", "# Q1: Find x.\nx = ..."),
        ("# Question 2: it is 42, by symmetry\nx = 42", "# Question 2:\nx = ..."),
        ("# TODO: set x\nx = 42", "# TODO: set x\nx = ..."),
        ("def x(): ...\nx.memo = {}", "def x():\n    raise NotImplementedError"),
        ("%%bash\nx=3", "# Write your code here."),
    ],
)
def test_a_cell_keeps_no_working(tmp_path, solved, left):
    assert starter_of(tmp_path, solved) == [left]


@pytest.mark.parametrize(
    "texts",
    [
        ["## Q2\nWhy?", "SECRET gathers."],
        ["## Q2\nWhy?\n\nSECRET gathers."],
        ["## Q2\nWhy? SECRET gathers.", None],
        ["## Q2\nWhy?", "SECRET gathers. Why? Find out.", None],
        ["## Q2\nWhy?", "Compare May with June: SECRET."],
        ["## Q2: Why?", "It rains.", "SECRET gathers.", None],
        ["## Q2\nExplain why.\nSECRET gathers.\n## Q3\nWrite `f`.", None],
        ["## Q2\nFind the month.\n\n**Answer:** SECRET", None],
        ["## Q2\nFind the month.", None, "It is SECRET, as we see.", None],
        ["# Rain\nWhy?", "SECRET gathers."],
        ["## Q2\nFind the month.", None, "## Conclusion\nSECRET is wettest."],
        ["## Q2\nExplain it.", "### SECRET in June"],
        ["## Q2\nWhich is wettest?", "Set against the others, SECRET is.", None],
        ["## Q2\nWhy? SECRET gathers. Compare May with June.", None],
        ["## Q2\nFind it.\n<details><summary>Open</summary>SECRET</details>", None],
        ["## Q2\nFind it.\n<font color=red><b>Answer</b>: SECRET</font>", None],
        ["## Q2\nWhy? <!-- SECRET. Explain that. -->", "Storms."],
    ],
)
def test_a_written_answer_gives_way_to_a_placeholder(tmp_path, texts):
    cells = starter_of(tmp_path, *(Markdown(text) if text else "x = 1" for text in texts))
    assert "SECRET" not in "".join(cells)
    assert PLACEHOLDER in "".join(cells)
    assert cells[0].startswith(texts[0][:10])


def test_prompts_are_kept(tmp_path):
    prompts = [
        "# Rain\nThis week is about rainfall.",
        "## Q1\nThe total goes in `x`.",
        "Now compute the mean. It is a float.",
        "<!-- given -->\nSome background.",
        "## Q2\nMay is wet. Explain why.",
    ]
    cells = [cell for prompt in prompts for cell in (Markdown(prompt), "x = 1")]
    assert starter_of(tmp_path, *cells)[::2] == prompts


def test_a_draft_with_given_parts_is_released(tmp_path):
    main = (
        "if __name__ == '__main__':\n    for k in range(3):\n"
        + "        print(k, fib(k) + 1)\n" * 5
    )
    files = {**FILES, "s.py": SOLUTION.partition("if __name__")[0] + f"# given\n{main}"}
    command("init", tmp_path / "a", "--from", write_files(tmp_path, files) / "s.py", "--given=walk")
    done = command("release", "--rubric", tmp_path / "a/grading.yaml", "--out", tmp_path / "kit")
    assert "`walk` gives every answer of `fib`" not in done.output, done.output
    starter = (tmp_path / "kit/s.py").read_text()
    assert "walk(n - 1)" in starter and "fib(k) + 1" in starter


def test_a_question_below_the_last_statement_is_kept_without_its_answer():
    source = "def f(n):\n    return n\n\n# Q4: Why is it quick?\n# SECRET takes no time.\n"
    starter = StarterDraft(frozenset({"f"})).script(source)
    assert starter.endswith("\n# Q4: Why is it quick?\n")


SALES = (
    "sales = {'tea': 3, 'milk': 4}",
    Markdown("## Q1\nCompute `doubled` and `most`."),
    "sales['all'] = sum(sales.values())\ndoubled = [2000 * n for n in sales.values()]\n"
    "most = max(doubled)",
    Markdown("## Q2\nWhy is that?"),
    Markdown("It is the sum."),
)


@pytest.mark.parametrize(
    ("mark", "options"),
    [
        ("# given cell\n", {}),
        ("# given\n", {}),
        ("", {"given": ["sales"]}),
        ("", {"given": ["cell 1"]}),
        ("", {"ask": lambda _, text: "tea" in text}),
    ],
)
def test_giving_a_variable_does_not_give_what_is_later_done_to_it(tmp_path, mark, options):
    write_files(tmp_path, {"s.ipynb": notebook(mark + SALES[0], *SALES[1:])})
    create_from(tmp_path / "a", tmp_path / "s.ipynb", **options)
    starter = (tmp_path / "a/starter/s.ipynb").read_text()
    assert ("'tea': 3" in starter, "sum(sales" in starter) == (True, False)


def test_agreeing_to_one_statement_does_not_give_the_rest_of_its_cell(tmp_path):
    cell = "print('Hello')\nworking = 6 * 7\nx = working + 1"
    solved = Notebook.read(write_files(tmp_path, {"a.ipynb": notebook(cell)}) / "a.ipynb")
    draft = StarterDraft(frozenset("x"), ask=lambda _, text: "Hello" in text)
    starter = draft.notebook(solved)
    assert ("Hello" in starter, "6 * 7" in starter) == (True, False)


def test_a_draft_grades_what_the_text_names_and_tells_of_a_written_answer(tmp_path):
    write_files(tmp_path, {"s.ipynb": notebook("# given\n" + SALES[0], *SALES[1:])})
    done = command("init", tmp_path / "a", "--from", tmp_path / "s.ipynb")
    assert "doubled = ..." in (tmp_path / "a/starter/s.ipynb").read_text()
    assert "a written answer in cell 5, with no marks" in done.output
