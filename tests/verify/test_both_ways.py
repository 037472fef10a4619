"""`verify` finds a rubric that leaves code untested or is too strict, and `init` drafts neither."""

import shutil

import pytest
import yaml

from grader.fixtures.derived import Relatives
from grader.sandbox.case import Case
from tests.fixtures.assignments import command, generated, group
from tests.support import PROJECT, notebook, write_files
from tests.verify.test_checks import named, verify

REFUSING = "def f(n):\n    if n < 0:\n        raise ValueError{}\n    return 2 * n\n"


@pytest.mark.parametrize(("ending", "fails"), [("", True), ("  # pragma: no cover", False)])
def test_a_line_that_no_case_runs(tmp_path, ending, fails):
    output = verify(generated(tmp_path, REFUSING.format(ending)).folder)
    assert ("lines" in named("FAILED", output)) == fails
    assert ("ref.py, line 3: `raise ValueError`" in output) == fails


def test_a_line_that_no_test_runs(tmp_path):
    files = {"test_f.py": "from ref import f\ndef test_it():\n    assert f(3) == 6\n"}
    criteria = {"a": {"marks": 1, "tests": "test_f.py"}}
    reference = "def f(n):\n    if n is None:\n        return\n    return int(f'{n + n}')\n"
    output = verify(generated(tmp_path, reference, files, module="ref", criteria=criteria).folder)
    assert named("FAILED", output) == ["lines"]
    assert "nothing runs 1 part" in output
    assert "line 3: `return`" in output


def test_a_reference_that_fails_on_a_leap_day(tmp_path):
    reference = (
        "import datetime\ndef f(n):\n    datetime.date.today().replace(year=2001)\n    return n"
    )
    output = verify(generated(tmp_path, reference).folder)
    assert named("FAILED", output) == ["elsewhere"]
    assert "`a` fails on 2028-02-29" in output


def test_only_what_students_write_is_checked(tmp_path):
    given = "RAIN = [3, 1, 4, 1, 5]\ndef show(x):\n    return x + 1"
    files = {
        "ref.ipynb": notebook(
            given, "def f(n):\n    if n > 99:\n        show(n)\n    return RAIN[n]"
        ),
        "start.ipynb": notebook(given, "def f(n):\n    pass"),
    }
    rubric = generated(tmp_path, files=files, starter="start.ipynb")
    rubric.path.write_text(rubric.path.read_text().replace("ref.py", "ref.ipynb"))
    assert command("fixtures", "--rubric", rubric.path).exit_code == 0
    output = verify(tmp_path, "--all")
    assert "cell 2, line 3: `show(n)`" in output
    assert "cell 1" not in output


def test_the_report_keeps_to_a_screen(tmp_path):
    reference = f"def f(n):\n    return {list(range(20))}[n]\n"
    folder = generated(tmp_path, reference).folder
    assert verify(folder).count("\n") < 30 < verify(folder, "--all").count("\n")


def test_a_tolerance_under_which_zero_passes(tmp_path):
    reference = "def f(n):\n    return 6.6e-19 * n or 1.0\n"
    criteria = {"a": group(cases={"range": [0, 3]})}
    rubric = generated(tmp_path, reference, criteria=criteria, compare={"tolerance": 1e-9})
    assert "0 passes in 3 of 4 cases" in verify(rubric.folder)


def test_fixtures_of_an_older_format(tmp_path):
    shutil.copytree(PROJECT / "tests/stored/format-1", tmp_path, dirs_exist_ok=True)
    output = verify(tmp_path)
    assert "older grader" in output
    assert "grader fixtures" in output


def drafted(tmp_path, source):
    write_files(tmp_path, {"s.py": source})
    result = command("init", tmp_path / "a", "--from", tmp_path / "s.py")
    assert result.exit_code == 0, result.output
    (question,) = yaml.safe_load((tmp_path / "a/grading.yaml").read_text())["questions"].values()
    return question, " ".join(result.output.split())


def test_init_reaches_each_line_or_says_which_it_could_not(tmp_path):
    source = '''\
def f(n):
    """
    >>> f(2)
    4
    """
    if n < 0:
        raise ValueError
    if str(n) == "90210"[::-1]:
        return 0
    return 2 * n
'''
    question, output = drafted(tmp_path, source)
    assert question["criteria"]["edges"] == {"marks": 1, "cases": {"values": [-1]}}
    assert question["raises"] == ["ValueError"]
    assert "no input was found that runs line 9: `return 0`" in output


def test_init_types_an_invalid_answer_and_then_a_valid_one(tmp_path):
    source = "while True:\n    n = int(input())\n    if n >= 0:\n        break\nprint(n + 1)\n"
    question, _ = drafted(tmp_path, source)
    assert any(run["stdin"][0] == "-" for run in question["criteria"]["runs"]["cases"]["runs"])


@pytest.mark.parametrize("as_argument", [list, " ".join])
@pytest.mark.parametrize(("last", "has_ties"), [("bb", False), ("ddd", True)])
def test_derived_cases_have_ties_only_if_the_given_ones_do(as_argument, last, has_ties):
    given = [["a", "ccc", last], ["pear", "fig"]]
    cases = Relatives([Case.of_call([as_argument(words)]) for words in given]).draws(0)
    drawn = [case.arguments[0] for case in cases]
    distinct = [set(words.split() if isinstance(words, str) else words) for words in drawn]
    assert len(drawn) > 10
    assert any(len(set(map(len, words))) < len(words) for words in distinct) == has_ties
