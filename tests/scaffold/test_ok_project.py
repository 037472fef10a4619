"""`grader init --from` on a project of `ok` gives the points that `ok --score` gives."""

import hmac
import json

import pytest

from grader.common.errors import GraderError
from tests.scaffold.test_moving import carried, scores

SOLUTION = '''\
from words import VOWELS

def vowels(word):
    """Count the vowels.

    >>> vowels("tea")
    2
    """
    # BEGIN PROBLEM 1
    return sum(letter in VOWELS for letter in word)
    # END PROBLEM 1

def initial(word):
    # BEGIN PROBLEM 2
    return word[0]
    # END PROBLEM 2
'''
LOCKED = hmac.new(b"Spell", b"'j'", "md5").hexdigest()


def suite(*cases):
    return {"type": "doctest", "scored": True, "setup": ">>> from spell import *", "cases": cases}


INITIAL = {
    "name": "Problem 2",
    "points": 4,
    "suites": [
        {"type": "concept", "scored": False, "cases": [{"question": "Why?", "answer": "So."}]},
        suite({"code": f">>> initial('jam')\n{LOCKED}\n# locked", "locked": True}),
        suite({"code": ">>> initial('')\nIndexError", "hidden": True}),
    ],
}
CONFIG = {
    "name": "Spell",
    "src": ["words.py", "spell.py"],
    "tests": {"spell.py": "doctest", "tests/*.py": "ok_test"},
}
PROJECT = {
    "spell.ok": json.dumps(CONFIG),
    "spell.py": SOLUTION,
    "words.py": "VOWELS = 'aeiou'",
    "tests/02.py": f"test = {INITIAL!r}",
}


def test_each_suite_earns_its_share_of_a_questions_points(tmp_path):
    rubric, notes = carried(tmp_path, PROJECT, ".")
    assert notes.startswith("2 questions: 5 marks, 5 from tests.")
    assert "fails" not in notes
    debugging = SOLUTION.replace(
        "    return word[0]", "    print('DEBUG:', word)\n    return word[:1]"
    )
    assert scores(rubric, {"spell.py": debugging}) == {"vowels": 1, "02": 2}
    wrong = SOLUTION.replace("letter in VOWELS", "1").replace("word[0]", "word[-1]")
    assert scores(rubric, {"spell.py": wrong.replace("    2\n", "    3\n")}) == {"02": 2}


@pytest.mark.parametrize("is_solved", [True, False])
def test_the_tests_tell_a_solution_from_a_starter_with_the_same_markers(tmp_path, is_solved):
    text = SOLUTION.replace("    # END", '    "*** YOUR CODE HERE ***"\n    # END')
    text = text if is_solved else text.replace("return word[0]", "pass")
    rubric, _ = carried(tmp_path, {**PROJECT, "spell.py": text}, ".")
    assert (rubric.folder / "reference/spell.py").exists() == is_solved
    assert (rubric.folder / "starter/spell.py").exists() != is_solved


def test_a_source_in_a_folder_is_the_students_though_it_has_no_marker(tmp_path):
    half = 'def half(n):\n    """\n    >>> half(4)\n    2\n    """\n    return n // 2\n'
    tests = {"spell.py": "doctest", "extra/halves.py:half": "doctest"}
    config = {**CONFIG, "src": [*CONFIG["src"], "extra/halves.py"], "tests": tests}
    files = {**PROJECT, "spell.ok": json.dumps(config), "extra/halves.py": half}
    rubric, notes = carried(tmp_path, files, ".")
    assert "`words`: has no blank" in notes
    assert scores(rubric, {"extra/halves.py": half}) == {"half": 1}
    assert scores(rubric, {"extra/halves.py": half.replace("// 2", "// 4")}) == {}


def test_a_damaged_project_is_explained(tmp_path):
    with pytest.raises(GraderError, match=r"spell\.ok: .*not as `ok` writes them"):
        carried(tmp_path, {**PROJECT, "tests/02.py": "test = {"}, ".")
