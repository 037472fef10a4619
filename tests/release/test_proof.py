"""What `grader release` leaves out of a kit, and which kits it refuses."""

import json

import pytest
import yaml

from tests.fixtures.assignments import command
from tests.support import Markdown, notebook, write_files

HELPER = "def times(a, b):\n    return sum(a for _ in range(b))\n"
SQUARE = f"{HELPER}def square(n):\n    return times(n, n)\n"
STUB = "def square(n):\n    ...\n"
PUBLIC = {"marks": 1, "cases": {"values": [2, 3]}}
HIDDEN = {"marks": 1, "hidden": True, "cases": {"values": [1111]}}


def released(folder, files, criteria=None, top=None, **keys):
    """Return what `release` printed, and the text of the kit's files, if it wrote any."""
    criteria = criteria or {"seen": PUBLIC, "unseen": HIDDEN}
    asked = {} if "names" in keys else {"function": "square"}
    question = {**asked, "reference": "r.py", **keys, "criteria": criteria}
    rubric = yaml.safe_dump({"seed": 7, **(top or {}), "questions": {"q": question}})
    write_files(folder, {"grading.yaml": rubric, "r.py": SQUARE, **files})
    made = command("fixtures", "--rubric", folder / "grading.yaml")
    assert made.exit_code == 0, made.output
    done = command("release", "--rubric", folder / "grading.yaml", "--out", folder / "kit")
    paths = [path for path in folder.glob("kit/**/*") if path.is_file() and path.suffix != ".whl"]
    assert done.exit_code == (0 if paths else 2), done.output
    return done.output, {path.name: path.read_text() for path in paths}


@pytest.mark.parametrize(
    ("starter", "refusal"),
    [
        ("\ndef square(n):\n    return n ** 2\n", "line 2: handed in as it is, it earns 2"),
        ("def square(n):\n    return {2: 4, 3: 9}.get(n)\n", "line 1: handed in as it is"),
        (STUB + HELPER, "line 4: holds the code of `times`"),
        (STUB + "#   return times( n, n )\n", "line 3: holds the code of `square`"),
        (STUB + "def spare(k):\n    return k ** 2\n", "line 3: `spare` gives every answer"),
        (STUB + "# square(1111) is 1234321\n", "line 3: holds the hidden case `square(1111)`"),
        (STUB + "TABLE = {1111: 1234321}\n", "line 3: holds the hidden case"),
        (STUB + "@check50.hidden('No.')\ndef big(): ...\n", "line 3: holds a hidden test"),
        (STUB + "### BEGIN HIDDEN TESTS\n", "line 3: is marked for staff"),
    ],
)
def test_a_starter_that_gives_an_answer_is_refused_by_line(tmp_path, starter, refusal):
    output, kit = released(tmp_path, {"s.py": starter}, starter="s.py")
    assert (kit, f"s.py, {refusal}" in output) == ({}, True), output


def test_code_that_is_marked_as_given_is_released(tmp_path):
    starter = f"# given\n{HELPER}{STUB}# square(2) is 4, and n * n is no secret.\n"
    assert released(tmp_path, {"s.py": starter}, starter="s.py")[1]["s.py"] == starter


def test_a_notebook_loses_its_outputs_and_its_prose_is_searched(tmp_path):
    run = json.loads(notebook(STUB + "square(1111)"))
    run["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "1234321"}]
    _, kit = released(tmp_path / "a", {"s.ipynb": json.dumps(run)}, starter="s.ipynb")
    assert "square(1111)" in kit["s.ipynb"] and "1234321" not in "".join(kit.values())
    telling = notebook(STUB, Markdown("Try\n`return times(n, n)`."))
    output, _ = released(tmp_path / "b", {"s.ipynb": telling}, starter="s.ipynb")
    assert "s.ipynb, cell 2, line 2: holds the code of `square`" in output


def test_only_data_that_is_seen_to_be_used_is_released(tmp_path):
    reference = "BASE = int(open('base.txt').read())\n"
    reference += "def square(n):\n    return BASE + int(open(f'{n}.txt').read()) ** 2\n"
    data = dict.fromkeys(["base.txt", "2.txt", "3.txt", "1111.txt", "spare.txt", "told.txt"], "5")
    files = {**data, "r.py": reference, "s.py": f"# See told.txt.\n{STUB}"}
    output, kit = released(tmp_path, files, data=list(data), starter="s.py")
    assert data.keys() - kit.keys() == {"1111.txt", "spare.txt"}
    assert "spare.txt" in output
    checked = command("check", tmp_path / "r.py", "--rubric", tmp_path / "kit/grading.yaml")
    assert "Passed: 1 of the 1" in checked.output


def test_a_notebook_keeps_the_data_of_its_hidden_answers(tmp_path):
    files = {"r.ipynb": notebook("total = len(open('rain.csv').read())"), "rain.csv": "1,2"}
    criteria = {"value": {"marks": 1, "hidden": True, "cases": {"steps": ["total"]}}}
    keys = {"names": ["total"], "reference": "r.ipynb", "data": ["rain.csv"]}
    assert "rain.csv" in released(tmp_path, files, criteria, **keys)[1]


def test_a_key_that_the_reference_checks_itself_against_stays_behind(tmp_path):
    files = {"r.py": SQUARE + "assert square(1111) == int(open('key.txt').read())\n"}
    output, kit = released(tmp_path, {**files, "key.txt": "1234321"}, data=["key.txt"])
    assert kit and "key.txt" not in kit, output


def test_a_mark_scheme_in_a_starters_text_is_refused(tmp_path):
    starter = notebook(STUB, Markdown("Why?\n=== BEGIN MARK SCHEME ===\nStorms."))
    output, _ = released(tmp_path, {"s.ipynb": starter}, starter="s.ipynb")
    assert "s.ipynb, cell 2, line 2: is marked for staff" in output


def test_a_helper_of_the_tests_loses_what_only_hidden_tests_use(tmp_path):
    shared = "import pytest\nSMALL = [(2, 4)]\n@pytest.fixture\ndef small():\n    return SMALL\n"
    secret = (
        "EXAM = [(1111, 1234321)]\n@pytest.fixture\ndef exam(small):\n    return EXAM + small\n"
    )
    test = (
        "from work import square\ndef test_it({0}):\n    for n, s in {0}: assert square(n) == s\n"
    )
    files = {
        "conftest.py": shared + secret,
        "a.py": test.format("small"),
        "b.py": test.format("exam"),
    }
    criteria = {
        "a": {"marks": 1, "tests": "a.py"},
        "b": {"marks": 1, "tests": "b.py", "hidden": True},
    }
    _, kit = released(tmp_path, files, criteria, imported_as="work")
    assert kit["conftest.py"] == shared
    checked = command("check", tmp_path / "r.py", "--rubric", tmp_path / "kit/grading.yaml")
    assert "Passed: 1 of the 1" in checked.output


def test_a_module_among_the_data_loses_what_only_hidden_groups_use(tmp_path):
    shared = "SMALL = 2\ndef unused():\n    return 0\n"
    files = {"tools.py": shared + "class Key:\n    nine = 81\n"}
    steps = {"seen": "square(tools.SMALL)", "unseen": "square(tools.SMALL + 7) - tools.Key.nine"}
    criteria = {
        name: {
            "marks": 1,
            "hidden": name == "unseen",
            "cases": {"steps": [f"import tools\n{step}"]},
        }
        for name, step in steps.items()
    }
    assert released(tmp_path, files, criteria, data=["tools.py"])[1]["tools.py"] == shared
    checked = command("check", tmp_path / "r.py", "--rubric", tmp_path / "kit/grading.yaml")
    assert "Passed: 1 of the 1" in checked.output


SMALL = "SMALL = [2]\nfor k in (3,):\n    SMALL.append(k)\nSMALL.sort()\n"
SETUP = SMALL + "def oracle(n):\n    return n ** 2\n"


def test_setup_loses_what_only_hidden_groups_use(tmp_path):
    criteria = {
        "seen": {"marks": 1, "cases": {"steps": ["square(SMALL[1])"]}},
        "unseen": {"marks": 1, "hidden": True, "cases": {"steps": ["square(9) == oracle(9)"]}},
    }
    _, kit = released(tmp_path, {"given.py": SETUP}, criteria, setup="given.py")
    assert kit["given.py"] == SMALL
    checked = command("check", tmp_path / "r.py", "--rubric", tmp_path / "kit/grading.yaml")
    assert "Passed: 1 of the 1" in checked.output


def test_an_oracle_that_a_public_group_needs_is_refused(tmp_path):
    criteria = {"seen": {"marks": 1, "cases": {"steps": ["square(9) == oracle(9)", "square(2)"]}}}
    output, _ = released(tmp_path, {"given.py": SETUP}, criteria, setup="given.py")
    assert "given.py, line 5: `oracle` gives every answer of `q`" in output


def test_a_solution_among_the_helpers_of_tests_is_refused(tmp_path):
    files = {
        "cube.py": "from work import square\ndef cube(n):\n    return n * square(n)\n",
        "t.py": "from cube import cube\ndef test_it():\n    assert cube(2) == 8\n",
    }
    criteria = {"t": {"marks": 1, "tests": "t.py"}}
    output, _ = released(tmp_path, files, criteria, imported_as="work")
    assert "cube.py, line 1: looks like more of the solution" in output


def test_the_line_that_a_refusal_names_settles_it(tmp_path):
    files = {"s.py": HELPER + "def square(n):\n    return 4\n", "notes.md": "Find the bug."}
    criteria = {"seen": {**PUBLIC, "proportional": True}}
    output, _ = released(tmp_path, files, criteria, starter="s.py")
    top = yaml.safe_load(output.splitlines()[-1])
    assert top == {"given": ["times", "s.py"]}
    top["given"].append("notes.md")
    assert files.items() <= released(tmp_path, files, criteria, top, starter="s.py")[1].items()


@pytest.mark.parametrize(
    ("body", "public", "hidden"),
    [("sum(items)", [1, 2, 3], [1, 2]), ("max(items, key=len)", ["a", "tree", "is"], ["a", "is"])],
)
def test_a_public_example_is_not_taken_for_a_shorter_hidden_case(tmp_path, body, public, hidden):
    files = {
        "r.py": f"def square(items):\n    return {body}\n",
        "s.py": f"# Try square({public}).\n{STUB}",
    }
    criteria = {
        "seen": {"marks": 1, "cases": {"values": [public]}},
        "unseen": {"marks": 1, "hidden": True, "cases": {"values": [hidden]}},
    }
    output, kit = released(tmp_path, files, criteria, starter="s.py")
    assert kit, output
