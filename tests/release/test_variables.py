"""What students learn of an answer that is a variable's value, or one of a few."""

import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.values import sealing
from grader.values.equality import Equality
from grader.values.sealing import fits_seal, is_easy_to_guess, seal
from tests.fixtures.assignments import command
from tests.release.test_proof import released
from tests.support import write_files

RUBRIC = """\
questions:
  q:
    names: [total, month]
    reference: r.py
    compare: {tolerance: 0.001}
    criteria:
      total: {marks: 1, cases: {steps: [total, "round(total)"]}}
      month: {marks: 1, cases: {steps: [month]}}
"""


def test_a_variable_is_checked_and_never_shown(tmp_path):
    files = {
        "grading.yaml": RUBRIC,
        "r.py": "total = 86421.25\nmonth = 'may'\n",
        "right.py": "total = 86421.3\nmonth = 'june'\n",
        "wrong.py": "total = 7\nmonth = 'june'\n",
    }
    course = write_files(tmp_path, files) / "grading.yaml"
    command("fixtures", "--rubric", course)
    assert command("release", "--rubric", course, "--out", tmp_path / "kit").exit_code == 0
    kit = tmp_path / "kit/grading.yaml"
    texts = [path.read_text() for path in (kit, *kit.parent.glob("fixtures/*/*"))]
    for rubric in (course, kit):
        wrong = command("check", tmp_path / "wrong.py", "--rubric", rubric)
        assert (wrong.exit_code, "total is 7, which is not right" in wrong.output) == (1, True)
        texts.append(wrong.output)
    assert [text for text in texts if "86421" in text or "'may'" in text or '"may"' in text] == []
    right = command("check", tmp_path / "right.py", "--rubric", kit)
    assert (right.exit_code, "decided later" in right.output) == (0, True)
    assert "`month` could be found by trying" in command("verify", "--rubric", course).output


@pytest.mark.parametrize("step", ["print(total)", "f'{total:.1f}'", "100 * total", "answers['q1']"])
def test_no_form_of_a_variable_is_in_the_kit(tmp_path, step):
    criteria = {"a": {"marks": 1, "cases": {"steps": [step]}}}
    files = {"r.py": "total = 86421.25\nanswers = {'q1': 'june'}\n"}
    _, kit = released(tmp_path, files, criteria, names=["total", "answers"])
    assert kit and not re.search("86421|june", "".join(kit.values()))


@pytest.fixture
def quick_digest(monkeypatch):
    monkeypatch.setattr(sealing, "_scrypt", lambda message, salt: message.hex())


@settings(max_examples=150, deadline=None, suppress_health_check=["function_scoped_fixture"])
@given(
    number=st.floats(-1e9, 1e9).filter(lambda number: abs(number) > 1e-9),
    tolerance=st.sampled_from([None, 1e-9, 0.01]),
    sign=st.sampled_from([-1, 1]),
)
def test_a_seal_keeps_to_the_tolerance_at_any_boundary(quick_digest, number, tolerance, sign):
    equality = Equality(tolerance)
    reach = tolerance * max(1, abs(number)) if tolerance else equality.precision * abs(number)
    sealed = seal(number, equality, False)
    assert fits_seal(number + sign * 0.99 * reach, sealed, equality, False)
    assert not fits_seal(number + sign * 1.1 * reach, sealed, equality, False)


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (1234, 1234.0, 1234.5),
        (10**400, 10**400, 10**400 + 1),
        ({"a": 0.3, "b": [2.0]}, {"b": [2], "a": 0.1 + 0.2}, {"a": 2.0, "b": [0.3]}),
        ({0.3, 5.5}, {5.5, 0.1 + 0.2}, [0.3, 5.5]),
        ([0.0, 1.5, math.nan], [1.8e-17, 1.5, math.nan], (0.0, 1.5, math.nan)),
        ([1.5, "12"], [1.5, "12"], [1.5, 12]),
    ],
)
def test_a_seal_compares_as_grading_does(quick_digest, expected, right, wrong):
    sealed = seal(expected, Equality(), False)
    assert [fits_seal(value, sealed, Equality(), False) for value in (right, wrong)] == [
        True,
        False,
    ]


def test_what_a_few_tries_would_find_is_not_sealed():
    assert all(map(is_easy_to_guess, [True, None, 42, "B", [True, False], {"a": 3}, 0.0]))
    assert not any(map(is_easy_to_guess, [1234, 0.5, list(range(9)), "a sentence of some length"]))


@pytest.mark.parametrize(("kinds", "is_named"), [(3, False), (4, True)])
def test_a_hidden_input_is_not_named_among_few_answers(tmp_path, kinds, is_named):
    group = "{c: {marks: 1, hidden: true, cases: {range: [11, 18]}}}"
    files = {
        "grading.yaml": f"questions:\n q: {{function: f, reference: r.py, criteria: {group}}}",
        "r.py": f"def f(n):\n    return n % {kinds}\n",
        "w.py": "def f(n):\n    return 9\n",
    }
    rubric = write_files(tmp_path, files) / "grading.yaml"
    command("fixtures", "--rubric", rubric)
    assert ("f(11)" in command("check", tmp_path / "w.py", "--rubric", rubric).output) == is_named


def test_a_variable_that_a_step_prints_is_not_shown_either(tmp_path):
    criteria = "{shown: {marks: 1, cases: {steps: ['print(total)']}}}"
    rubric = f"questions:\n  q: {{names: [total], reference: r.py, criteria: {criteria}}}\n"
    files = {"grading.yaml": rubric, "r.py": "total = 86421\n", "wrong.py": "total = 7\n"}
    course = write_files(tmp_path, files) / "grading.yaml"
    command("fixtures", "--rubric", course)
    said = command("check", tmp_path / "wrong.py", "--rubric", course).output
    assert "printed '7', which is not right" in said and "86421" not in said


def test_a_small_whole_number_is_as_easy_to_guess_when_it_is_a_float():
    assert [is_easy_to_guess(number) for number in (20.0, 20.25, 86421.0)] == [True, False, False]
