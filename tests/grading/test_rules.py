"""The rules that turn one submission's runs into verdicts."""

from decimal import Decimal

import pytest

import grader as api
from grader.common.errors import SandboxFault
from grader.grading import Grader
from grader.grading.runs import NeedsQuiet, Runs
from grader.sandbox import Sandbox
from tests.grading.toy import RIGHT, WRONG_FROM_3, burning, toy_rubric
from tests.support import GOOD, assess, shipped_grader, verdicts, write_files


def assess_toy(rubric, source):
    with Grader(rubric) as grader:
        return assess(source, "double", grader)


def score(rubric, source):
    return api.grade_file(rubric, write_files(rubric.folder, {"a.py": source}) / "a.py")


def test_a_wrong_answer_does_not_stop_the_next_group_but_a_time_out_does(tmp_path):
    rubric = toy_rubric(tmp_path, top="limits: {cpu: 0.1}")
    wrong = assess_toy(rubric, "def double(n):\n    return 2 * n if n > 2 else 0\n")
    assert verdicts(wrong) == {"low": "wrong_answer", "high": "passed"}
    slow = assess_toy(rubric, "def double(n):\n    while n == 2: pass\n    return 0\n")
    assert verdicts(slow) == {"low": "time_limit", "high": "skipped"}
    assert "during double(2)" in slow.findings["low"].message
    assert "double(1) returned 0; expected 2" in slow.findings["low"].message
    assert "`low`" in slow.findings["high"].message


def test_an_exception_outranks_a_wrong_answer(tmp_path):
    found = assess_toy(toy_rubric(tmp_path), "def double(n):\n    return 1 // (n - 5)\n")
    high = found.findings["high"]
    assert high.verdict == "exception"
    assert "double(5) raised ZeroDivisionError" in high.message
    assert "At line 2: return 1 // (n - 5)" in high.message


def test_the_smallest_failing_input_is_named_whatever_the_order(tmp_path):
    rubric = toy_rubric(tmp_path, "only: {marks: 1, cases: {values: [90, 4, 1, 7]}}")
    assert "double(4) returned 0" in assess_toy(rubric, WRONG_FROM_3).findings["only"].message


def test_a_hidden_case_keeps_its_answer_from_the_student(tmp_path):
    rubric = toy_rubric(tmp_path, "only: {marks: 1, hidden: true, cases: {values: [4321]}}")
    finding = assess_toy(rubric, WRONG_FROM_3).findings["only"]
    assert "8642" in finding.revealed
    assert "8642" not in repr(score(rubric, WRONG_FROM_3))


def test_prerequisites_hold_in_any_order(tmp_path):
    criteria = """\
bonus: {marks: 1, cases: {values: [1]}, needs: [high]}
high: {marks: 1, cases: {values: [3]}}
style: {marks: 1, manual: true}
"""
    found = assess_toy(toy_rubric(tmp_path, criteria), WRONG_FROM_3)
    assert verdicts(found) == {"bonus": "skipped", "high": "wrong_answer", "style": "pending"}


def test_fractions_add_up_exactly_and_a_criterion_may_be_worth_nothing(tmp_path):
    criteria = """\
a: {marks: 0.1, cases: {values: [1]}}
b: {marks: 0.2, cases: {values: [2]}}
c: {marks: 0, cases: {values: [3]}}
d: {marks: 1, proportional: true, cases: {range: [1, 3]}}
"""
    rubric = toy_rubric(tmp_path, criteria)
    assert score(rubric, RIGHT).score == Decimal("1.3")
    assert score(rubric, WRONG_FROM_3).score == Decimal("0.96")


def test_a_time_out_earns_no_share(tmp_path):
    rubric = toy_rubric(
        tmp_path, "a: {marks: 1, cpu: 0.1, proportional: true, cases: {range: [1, 3]}}"
    )
    assert score(rubric, "def double(n):\n    while n == 3: pass\n    return 2 * n\n").score == 0


def test_a_run_near_its_limit_is_repeated_alone_and_flagged(tmp_path):
    rubric = toy_rubric(tmp_path, top="limits: {cpu: 0.4}")
    files = {"a.py": burning(0.33).encode()}
    with Grader(rubric) as grader:
        with pytest.raises(NeedsQuiet):
            grader.assess(files, runs=Runs(grader.sandbox, alone=False))
        found = grader.assess(files)["double"]
        assert assess(burning(0.01), "double", grader).flags == ()
    assert verdicts(found)["low"] == "passed"
    assert [flag.kind for flag in found.flags] == ["near_limit"]


def test_total_time_is_over_the_groups_that_it_needs(tmp_path):
    criteria = "a: {marks: 1, cases: {values: [1]}}\nfast: {marks: 1, total_cpu: 0.1, needs: [a]}"
    rubric = toy_rubric(tmp_path, criteria)
    assert verdicts(assess_toy(rubric, RIGHT))["fast"] == "passed"
    assert verdicts(assess_toy(rubric, burning(0.16))) == {"a": "passed", "fast": "time_limit"}


def test_a_limit_can_follow_the_references_time(tmp_path):
    rubric = toy_rubric(tmp_path, top="limits: {cpu: 4x}", files={"reference.py": burning(0.05)})
    with Grader(rubric) as grader:
        low, high = (one.limits.cpu for one in grader.assignment.tasks["double"].groups.values())
        assert verdicts(assess(burning(5), "double", grader))["low"] == "time_limit"
    assert low >= 0.2
    assert high == 0.1


def test_the_rubrics_data_is_in_the_working_folder(tmp_path):
    rubric = toy_rubric(tmp_path, question="data: [data/k.txt]", files={"data/k.txt": "2"})
    source = "def double(n):\n    return n * int(open('k.txt').read())\n"
    assert set(verdicts(assess_toy(rubric, source)).values()) == {"passed"}


def test_our_own_failure_is_held_and_is_no_zero(tmp_path, monkeypatch):
    rubric = toy_rubric(tmp_path)

    def fail(self, job):
        raise SandboxFault("no worker")

    monkeypatch.setattr(Sandbox, "_try", fail)
    result = score(rubric, RIGHT)
    assert (result.score, result.pending) == (0, 3)
    assert result.questions["double"].criteria["low"].verdict == "grader_error"


def test_a_missing_package_is_held_but_a_wrong_name_in_one_is_not(tmp_path):
    rubric = toy_rubric(tmp_path)
    lacking = assess_toy(rubric, "import gmpy9\ndef double(n):\n    return gmpy9.mul(2, n)\n")
    assert (verdicts(lacking)["low"], lacking.missing_packages) == ("pending", ("gmpy9",))
    slip = assess_toy(rubric, "from math import twice\ndef double(n):\n    return twice(n)\n")
    assert (verdicts(slip)["low"], slip.missing_packages) == ("exception", ())


def test_importing_the_reference_is_a_failure_and_no_missing_package(tmp_path):
    source = "import reference\ndef double(n):\n    return reference.double(n)\n"
    found = assess_toy(toy_rubric(tmp_path), source)
    assert (verdicts(found)["low"], found.missing_packages) == ("exception", ())


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("def double(n, seen=[]):\n    seen.append(n)\n    return 2 * sum(seen)\n", "wrong_answer"),
        (
            "top = 0\ndef double(n):\n    global top\n    top = max(top, n)\n    return 2 * top\n",
            "passed",
        ),
    ],
)
def test_answers_that_depend_on_earlier_calls_are_noticed(tmp_path, source, verdict):
    found = assess_toy(toy_rubric(tmp_path), source)
    assert verdicts(found)["low"] == verdict
    assert [flag.kind for flag in found.flags] == ["call_order"]
    assert "earlier calls" in found.findings["low"].message + "".join(found.notes)


def test_a_sound_memo_is_not_taken_for_stale_state(tmp_path):
    source = "def double(n, memo={}):\n    return memo.setdefault(n, 2 * n)\n"
    assert assess_toy(toy_rubric(tmp_path), source).flags == ()


def test_like_wrong_answers_share_a_signature_and_a_known_mistake_has_its_hint():
    known = assess(GOOD.replace("(1, 2, 4)", "(1, 2, 3)"))
    hints = {
        one.name: one.hint
        for one in shipped_grader().assignment.tasks["coingame"].fixtures.known_mistakes
    }
    assert known.mistake.name == "takes_three"
    assert hints["takes_three"] in known.findings["small"].message
    one, same, other = (
        assess(f"def coingame_dp(n):\n    return ('Bob', {answer})\n").mistake
        for answer in ("2 * n", "n + n", "3 * n")
    )
    assert one.name is None
    assert one.signature == same.signature != other.signature
