"""Growth and code rules go by what the code does when it runs."""

import pytest

from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from tests.suites.support import findings, grader_for
from tests.support import assess, write_files

RUBRIC = """
questions:
  search:
    function: search
    reference: reference.py
    size: {generator: haystack}
    criteria:
      cases: {marks: 1, cases: {calls: [[[1, 3, 5], 5]]}}
      rule: {marks: 1, growth: O(log n)}
  distinct:
    function: distinct
    reference: reference.py
    size: {generator: shuffled}
    criteria:
      cases: {marks: 1, cases: {values: [[1, 3, 1]]}}
      rule: {marks: 1, growth: O(n)}
  factorial:
    function: factorial
    reference: reference.py
    criteria:
      cases: {marks: 1, cases: {values: [0, 1, 2, 3]}}
      rule: {marks: 1, code: {require: [recursion]}}
  smallest:
    function: smallest
    reference: reference.py
    criteria:
      cases: {marks: 1, cases: {values: [[2, 1]]}}
      rule: {marks: 1, code: {require_calls: [heapq.heapify], forbid_calls: [list.sort]}}
  length:
    function: length
    reference: reference.py
    criteria:
      cases: {marks: 1, cases: {values: [[2, 1]]}}
      rule: {marks: 1, code: {forbid: [recursion], forbid_calls: [list.pop]}}
  countdown:
    program: countdown.py
    reference: countdown.py
    criteria:
      cases: {marks: 1, cases: {runs: [{stdin: "0"}, {stdin: "2"}]}}
      rule: {marks: 1, code: {require: [while, f_string, slice, if]}}
"""
REFERENCE = """
import bisect, heapq, math, random
def haystack(n): return list(range(n)), n - 1
def shuffled(n): return (random.sample(range(10 * n), n),)
def search(xs, t): return bisect.bisect_left(xs, t)
def distinct(xs): return len(set(xs))
def factorial(n): return math.factorial(n)
def smallest(xs): return min(xs)
def length(xs): return len(xs)
"""
COUNTDOWN = """n = int(input())
if n:
    while n:
        print(f"{n:>{1}}"[:])
        n -= 1
"""
HALVING = """low, high = 0, len(xs)
    while low < high:
        middle = (low + high) // 2
        low, high = (min(middle + 1, high), high) if xs[middle] < t else (low, middle)
    return low"""
COLLECTING = (
    "seen = {}\n    for x in xs:\n        if x not in seen: seen.{}(x)\n    return len(seen)"
)


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    files = {"grading.yaml": RUBRIC, "reference.py": REFERENCE, "countdown.py": COUNTDOWN}
    rubric = load_rubric(write_files(tmp_path_factory.mktemp("runs"), files) / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as grader:

        def finding(question, source, cases="passed"):
            findings = assess({f"{question}.py": source}, question, grader).findings
            assert findings["cases"].verdict == cases, findings["cases"].message
            return findings["rule"]

        yield finding


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (HALVING, "passed"),
        ("print(xs)\n    return bisect.bisect_left(xs, t)", "passed"),
        ("return xs.index(t)", "not_met"),
        ("if t not in xs: return -1\n    " + HALVING, "not_met"),
        ("return sum(map(t.__gt__, xs))", "not_met"),
        ("return dict(zip(xs, range(len(xs))))[t]", "not_met"),
        ("return operator.indexOf(xs, t)", "pending"),
        ("return list.index(xs, t)", "pending"),
        ("xs = xs[:]\n    " + HALVING, "pending"),
    ],
)
def test_a_search_in_a_built_in_is_not_logarithmic(judge, body, verdict):
    finding = judge("search", f"import bisect, operator\ndef search(xs, t):\n    {body}\n")
    assert finding.verdict == verdict, finding.message
    assert ("line 3" in finding.message) == (verdict != "passed")


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return len(set(xs))", "passed"),
        ("return len(collections.Counter(xs))", "passed"),
        (COLLECTING.format("set()", "add"), "passed"),
        ("s = ''\n    for x in xs: s = s + 'ab'[x in (1, 2)]\n    return len({*xs})", "passed"),
        (COLLECTING.format("[]", "append"), "not_met"),
        ("return len(set(map(xs.index, xs)))", "not_met"),
        ("return round(sum(1 / xs.count(x) for x in xs))", "not_met"),
        ("return len(set(sorted(xs)))", "pending"),
        ("s, q = set(), xs[:]\n    while q: s.add(q.pop())\n    return len(s)", "passed"),
        ("s, q = set(), xs[:]\n    while q: s.add(q.pop(0))\n    return len(s)", "pending"),
        ("s, q = set(), xs[:]\n    while q: s.add(q[0]); del q[0]\n    return len(s)", "pending"),
    ],
)
def test_a_search_of_a_list_in_a_loop_is_not_linear(judge, body, verdict):
    finding = judge("distinct", f"import collections\ndef distinct(xs):\n    {body}\n")
    assert finding.verdict == verdict, finding.message


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("def f(n): return n * f(n - 1) if n else 1", "passed"),
        ("@functools.cache\ndef f(n): return n * f(n - 1) if n else 1", "passed"),
        ("def f(n):\n    again = [f][0]\n    return n * again(n - 1) if n else 1", "passed"),
        ("def g(n): return f(n - 1)\ndef f(n): return n * g(n) if n else 1", "passed"),
        ("def f(n): return f(-n) if n < 0 else math.factorial(n)", "not_met"),
        ("def g(n): return n < 0 and f(n)\ndef f(n): return g(n) or math.factorial(n)", "not_met"),
    ],
)
def test_required_recursion_must_happen(judge, source, verdict):
    finding = judge("factorial", f"import functools, math\n{source}\nfactorial = f\n")
    assert finding.verdict == verdict, finding.message
    assert ("no case makes it run" in finding.message) == (verdict == "not_met")


BOX = "class Box:\n        def sort(self): {}\n    Box().sort(); heapq.heapify(ys)"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("heapq.heapify(ys)", "passed"),
        ("arrange = heapq.heapify; arrange(ys)", "passed"),
        ("unused = heapq.heapify; ys = [min(ys)]", "not_met"),
        ("if not ys: heapq.heapify(ys)\n    ys = [min(ys)]", "not_met"),
        (BOX.format("pass"), "passed"),
        (BOX.format("ys.sort()"), "not_met"),
    ],
)
def test_calls_are_judged_by_running_them(judge, body, verdict):
    source = f"import heapq\ndef smallest(xs):\n    ys = xs[:]\n    {body}\n    return ys[0]\n"
    finding = judge("smallest", source)
    assert finding.verdict == verdict, finding.message


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return len(xs)", "passed"),
        ("xs[:].pop(); return len(xs)", "not_met"),
        ("if not xs: xs.pop()\n    return len(xs)", "not_met"),
        ("set(xs).pop(); return len(xs)", "pending"),
        ("return 1 + [length][0](xs[1:]) if xs else 0", "pending"),
    ],
)
def test_a_ban_that_reading_cannot_settle_is_settled_by_running(judge, body, verdict):
    assert judge("length", f"def length(xs):\n    {body}\n").verdict == verdict


@pytest.mark.parametrize("question", ["length", "distinct"])
def test_doing_nothing_earns_no_marks_for_speed_or_for_keeping_a_ban(judge, question):
    assert judge(question, f"def {question}(xs): return 0", "wrong_answer").verdict == "pending"


def test_a_program_s_constructs_may_run_in_any_of_its_runs(judge):
    assert judge("countdown", COUNTDOWN).verdict == "passed"
    unused = "for n in range(int(input()), 0, -1): print(f'{n}'[:])\nif 0:\n    while 1: pass\n"
    assert judge("countdown", unused).message.startswith("A `while` loop must be used. It is in")


def test_a_required_construct_must_run_under_an_instructors_own_tests(tmp_path):
    files = {"test_f.py": "from work import f\ndef test():\n    assert f(3) == 6\n"}
    criteria = {"t": "test_f.py", "how": {"code": {"require": ["recursion"]}}}
    answers = {
        "def f(n):\n    return n and n + f(n - 1)\n": "passed",
        "def f(n):\n    return f(-n) if n < 0 else sum(range(n + 1))\n": "not_met",
    }
    with grader_for(tmp_path, files, criteria) as grader:
        assert {source: findings(grader, source)["how"].verdict for source in answers} == answers
