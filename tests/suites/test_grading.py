"""Verdicts, shares and feedback for `tests` criteria."""

import pytest

from grader.common.errors import GraderError
from grader.common.record import Verdict
from grader.grading import Grader
from grader.grading.runs import Runs
from grader.judging.suite import ONLY_BESIDE
from grader.results.score import automatic_score
from grader.rubric import load_rubric
from tests.suites.support import findings, grader_for, write_assignment
from tests.support import notebook

WORK = "def half(n):\n    return n / 2\n\ndef twice(n):\n    return 2 * n\n"
TWO = """\
import pytest
from work import half, twice

@pytest.mark.parametrize("n, expected", [(4242, 2121), (1, 0.5)])
def test_half(n, expected):
    assert half(n) == expected

def test_twice():
    assert twice(2) == 4

def test_refusal():
    with pytest.raises(Exception):
        twice(None)
"""
WEIGHTED = """\
import unittest
from gradescope_utils.autograder_utils.decorators import partial_credit, visibility, weight
from gradescope_utils.autograder_utils.files import check_submitted_files
import work

class All(unittest.TestCase):
    @weight(0.5)
    def test_handed_in(self):
        self.assertEqual(check_submitted_files(["work.py"]), [])

    @weight(2.5)
    @visibility("after_published")
    def test_half(self):
        self.assertEqual(work.half(1001), 500.5)

    @partial_credit(2)
    def test_twice(self, set_score=None):
        set_score(2 if work.twice(1) == 2 else 1)

    @unittest.skip("not this year")
    def test_old(self):
        self.fail()
"""
CRITERIA = {
    "public": {"tests": "test_two.py", "proportional": True, "cpu": 0.2},
    "secret": {"tests": "test_secret.py::test_half", "hidden": True},
    "weighted": {"tests": "tests/test_weighted.py", "proportional": True},
}
FILES = {"test_two.py": TWO, "test_secret.py": TWO, "tests/test_weighted.py": WEIGHTED}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with grader_for(tmp_path_factory.mktemp("grading"), FILES, CRITERIA) as one:
        yield one


def score(grader, found, key):
    return automatic_score(grader.assignment.tasks["q"].question.criteria[key], found[key])


def only(folder, suite, source, criterion=None, files=None, name="work.py", **question):
    criteria = {"it": {"tests": "test_it.py", **(criterion or {})}}
    with grader_for(folder, {"test_it.py": suite, **(files or {})}, criteria, **question) as one:
        return findings(one, source, name)["it"]


def test_a_wrong_answer_shows_both_values_unless_it_is_hidden(grader):
    found = findings(grader, WORK.replace("n / 2", "print(n) or n // 2 + 7"))
    assert {one.verdict for one in found.values()} == {Verdict.WRONG_ANSWER}
    assert "`test_half[4242-2121]` failed" in found["public"].message
    assert "assert 2128 == 2121" in found["public"].message
    assert score(grader, found, "public") == 5
    assert "`test_half` failed" in found["secret"].message
    assert "2121" in found["secret"].revealed and "500.5" in found["weighted"].revealed
    for key in ("secret", "weighted"):
        said = found[key].message + str(found[key].evidence.get("printed"))
        assert not any(word in said for word in ("2121", "4242", "500.5", "1001", "assert"))


def test_weights_and_partial_credit_decide_the_share(grader):
    assert score(grader, findings(grader, WORK.replace("2 * n", "n")), "weighted") == 8


def test_an_exception_names_the_students_line(grader):
    found = findings(grader, WORK.replace("n / 2", "m / 2"))["public"]
    assert found.verdict is Verdict.EXCEPTION and found.position.line == 2
    assert "At line 2: return m / 2" in found.message


def test_a_lacking_name_fails_the_tests_that_use_it_even_if_they_expect_an_error(grader):
    found = findings(grader, WORK.replace("def twice", "def double"))
    assert found["public"].share == (2, 4) and "`twice` is not defined" in found["public"].message
    assert found["secret"].verdict is Verdict.PASSED


@pytest.mark.parametrize(
    ("body", "verdict"),
    [("while n == 2: pass", Verdict.TIME_LIMIT), ("n != 2 or os._exit(0)", Verdict.CRASHED)],
)
def test_a_test_that_stops_the_process_costs_only_its_own_share(grader, body, verdict):
    found = findings(grader, "import os\n" + WORK.replace("return 2", f"{body}\n    return 2"))
    assert found["public"].verdict is verdict and "during `test_twice`" in found["public"].message
    assert score(grader, found, "public") == 7.5


def test_a_suite_is_run_again_only_if_it_or_its_files_changed(tmp_path, monkeypatch):
    suite = "import work\ndef test_it(): assert work.half(2) == int(open('one.txt').read())"
    path = write_assignment(tmp_path, {"t.py": suite, "one.txt": "1"}, {"it": "t.py"})

    def run_again():
        with Grader(load_rubric(path)) as grader:
            runs, jobs, replies_to = Runs(grader.sandbox), [], grader.sandbox.replies_to
            monkeypatch.setattr(
                grader.sandbox, "replies_to", lambda job: jobs.append(job) or replies_to(job)
            )
            runs.load(tmp_path / "runs.json", "")
            record = grader.assess({"work.py": WORK.encode()}, runs=runs)["q"]
            runs.save(tmp_path / "runs.json", "", keep_unused=False)
            return any(job.probe == "suite" for job in jobs), record.provenance.rubric

    ran, first = run_again()
    (tmp_path / "notes.txt").write_text("nothing to do with the tests")
    assert ran and run_again() == (False, first)
    (tmp_path / "one.txt").write_text("2")
    ran, changed = run_again()
    assert ran and changed != first


def test_neither_pytest_nor_the_crossing_is_on_the_students_clock(tmp_path):
    suite = """\
import time, work
def test_it():
    while time.process_time() < 0.6:
        assert work.twice(1) == 2
"""
    assert only(tmp_path, suite, WORK, {"cpu": 0.2}).verdict is Verdict.PASSED


def test_the_suites_own_timeout_holds(tmp_path):
    suite = "import pytest, work\n@pytest.mark.timeout(0.2)\ndef test_it(): work.wait()"
    found = only(tmp_path, suite, "import time\ndef wait(): time.sleep(60)")
    assert found.verdict is Verdict.TIME_LIMIT and "the test's own 0.2 s" in found.message


def test_what_is_the_suites_own_fault_is_held(tmp_path):
    test = "\ndef test_it(): assert work.half(2) == 1"
    files = {
        "package.py": "import work, not_installed" + test,
        "oracle.py": "import work, solution" + test,
        "fixture.py": "import work" + test.replace("()", "(nothing)"),
        "process.py": "import work, subprocess\ndef test_it(): subprocess.run(['true'])",
        "unused.py": "def test_it(): pass",
        "empty.py": "import work",
        "solution.py": WORK,
    }
    criteria = {name[:-3]: name for name in files if name != "solution.py"}
    criteria["selector"] = "unused.py::test_other"
    with grader_for(tmp_path, files, criteria, reference="solution.py") as grader:
        found = findings(grader, WORK)
    assert {key: one.verdict for key, one in found.items()} == dict.fromkeys(criteria, "pending")
    assert "not_installed" in found["package"].message and "never import" in found["unused"].message


def test_a_test_that_passes_only_beside_the_code_waits_for_a_person(tmp_path):
    money = "class Money:\n    def __eq__(self, other): return other == 5\n"
    suite = "import work\ndef test_a(): assert work.a() == 5\ndef test_b(): assert work.b() == 6"
    criteria = {
        "a": "t.py::test_a",
        "b": "t.py::test_b",
        "both": "t.py",
        "shares": {"tests": "t.py", "proportional": True},
        "secret": {"tests": "secret.py::test_a", "hidden": True},
        "beside": {"tests": "t.py::test_a", "isolated": False},
    }
    with grader_for(tmp_path, {"t.py": suite, "secret.py": suite}, criteria) as grader:
        record = grader.assess({"work.py": (money + "a = b = lambda: Money()").encode()})["q"]
    found = record.findings
    assert [finding.verdict.value for finding in found.values()] == [
        *("pending", "wrong_answer", "wrong_answer", "pending", "pending", "passed")
    ]
    assert "do better: `test_a`." in found["shares"].message
    assert "do better" in found["secret"].revealed and "do better" not in found["secret"].message
    assert "never shown the answer" in found["b"].message
    assert any("`beside`" in note and "forged" in note for note in record.notes)


def test_beside_the_code_a_test_finds_the_students_files_among_its_callers(tmp_path):
    suite = """\
import inspect, os, work

def callers():
    return [os.path.basename(frame.filename) for frame in inspect.stack()[1:3]]

def test_callers():
    assert work.call(callers) == ["helper.py", "work.py"]

def test_source():
    assert inspect.getsource(work.call).startswith("def call")
    work.call(None)
"""
    criteria = {
        "apart": "t.py::test_callers",
        "beside": {"tests": "t.py::test_callers", "isolated": False},
        "error": {"tests": "t.py::test_source", "isolated": False},
    }
    work = b"import helper\n\ndef call(f):\n    return helper.call(f)\n"
    with grader_for(tmp_path, {"t.py": suite}, criteria) as grader:
        files = {"work.py": work, "helper.py": b"\n\ndef call(f):\n    return f()\n"}
        found = grader.assess(files)["q"].findings
    assert found["apart"].held_for == ONLY_BESIDE
    assert found["beside"].verdict is Verdict.PASSED
    assert "TypeError" in found["error"].message and "return f()" in found["error"].message


def test_the_second_opinion_keeps_no_text_and_a_public_one_has_no_hidden_file(tmp_path):
    suite = "import os, work\ndef test_it(): assert work.f(os.path.join('cases', '{}.txt')) == 1"
    files = {"t.py": suite.format("open"), "secret.py": suite.format("shut")}
    files |= {"cases/open.txt": "", "cases/shut.txt": "90210"}
    criteria = {"public": "t.py", "secret": {"tests": "secret.py", "hidden": True}}
    work = "def f(_):\n    print(text := open('cases/shut.txt').read())\n    return int(text[3])"
    with grader_for(tmp_path, files, criteria) as grader:
        runs = Runs(grader.sandbox)
        record = grader.assess({"work.py": work.encode()}, runs=runs)["q"]
        runs.save(tmp_path / "runs.json", "", keep_unused=True)
    passes_only_beside = [found.held_for == ONLY_BESIDE for found in record.findings.values()]
    assert passes_only_beside == [False, True]
    assert "90210" not in repr(record) + (tmp_path / "runs.json").read_text()


def test_skips_and_expected_failures_go_by_the_reference(tmp_path):
    suite = """\
import pytest, unittest, work
class All(unittest.TestCase):
    def test_half(self): self.assertEqual(work.half(2), 1)
    def test_skips(self):
        for n in (1, 2):
            with self.subTest(n):
                if work.twice(n) is None: self.skipTest("not written")
    def test_optional(self):
        if not hasattr(work, "thrice"): self.skipTest("optional")
@pytest.mark.xfail
def test_may_fail(): assert work.twice(1) == 2
@pytest.mark.xfail
def test_known_fault(): assert work.half(2) == 3
"""
    criteria = {"it": {"tests": "t.py", "proportional": True}}
    with grader_for(tmp_path, {"t.py": suite, "r.py": WORK}, criteria, reference="r.py") as grader:
        assert findings(grader, WORK)["it"].share == (3, 3)
        found = findings(grader, WORK.replace("2 * n", "None if n == 1 else 4"))["it"]
    assert (found.verdict, found.share) == (Verdict.WRONG_ANSWER, (1, 3))


def test_a_test_counts_though_the_reference_skips_one_of_its_subtests(tmp_path):
    suite = """\
import unittest, work
class All(unittest.TestCase):
    def test_half(self): self.assertEqual(work.half(2), 1)
    def test_twice(self):
        for n in (1, 2, 3):
            with self.subTest(n):
                if n == 2 or work.twice(n) is None: self.skipTest("not this one")
                self.assertEqual(work.twice(n), 2 * n)
"""
    criteria = {"it": {"tests": "t.py", "proportional": True}}
    answers = {"2 * n": (2, 2), "3 * n": (1, 2), "2 if n == 1 else None": (1, 2)}
    with grader_for(tmp_path, {"t.py": suite, "r.py": WORK}, criteria, reference="r.py") as grader:
        found = {new: findings(grader, WORK.replace("2 * n", new))["it"].share for new in answers}
    assert found == answers


def test_extra_credit_a_report_and_errors_that_are_hidden(tmp_path):
    suite = """\
import unittest, work
from gradescope_utils.autograder_utils.decorators import *
from gradescope_utils.autograder_utils.files import check_submitted_files
class All(unittest.TestCase):
    @partial_credit(4)
    def test_extra(self, set_score=None): set_score(4 + work.twice(1))
    @weight(1)
    @hide_errors(val="Hand in the report.")
    def test_report(self): self.assertEqual(check_submitted_files(["report.pdf"]), [])
    @weight(9)
    @leaderboard("speed")
    def test_ranked(self, set_leaderboard_value=None): set_leaderboard_value(1)
"""
    criteria = {"it": {"tests": "t.py", "proportional": True}}
    with grader_for(tmp_path, {"t.py": suite}, criteria) as grader:
        whole = findings(grader, {"work.py": WORK, "report.pdf": "%PDF-1.4"})
        part = findings(grader, WORK)
        assert (score(grader, whole, "it"), score(grader, part, "it")) == (14, 12)
    assert "Hand in the report." in part["it"].message


def test_tests_read_the_file_as_it_was_handed_in(tmp_path):
    suite = """\
import inspect, work
def test_it():
    assert inspect.getsource(work) == open("work.py").read()
    assert "# Why." in inspect.getsource(work) and inspect.getsource(work.A) == "class A: pass\\n"
"""
    source = "# Why.\n\nclass A: pass\nif __name__ == '__main__':\n    input()\n"
    assert only(tmp_path, suite, source).verdict is Verdict.PASSED


def test_a_doctest_names_the_exception_that_it_did_not_expect(tmp_path):
    files = {"t.txt": ">>> half('')\nTraceback (most recent call last):\nValueError: empty\n"}
    with grader_for(tmp_path, files, {"it": "t.txt"}) as grader:
        message = findings(grader, WORK)["it"].message
    assert "It gave TypeError: unsupported" in message and "expected ValueError: empty" in message
    assert "File" not in message


def test_a_skip_that_the_student_brought_about_earns_nothing(tmp_path):
    suite = """\
import pytest, work
@pytest.mark.skipif(not hasattr(work, "thrice"), reason="not written")
def test_thrice(): assert work.thrice(1) == 3
def test_twice(): assert work.twice(1) == 2
"""
    assert only(tmp_path, suite, WORK).share == (1, 2)


def test_a_function_is_imported_by_the_starters_name_from_a_notebook(tmp_path):
    suite = "from hw1 import half\ndef test_it(): assert half(3) == 1.5"
    work = notebook("1 / 0", WORK.replace("half", "halve"))
    question = {"function": "half", "aliases": ["halve"], "starter": "hw1.py"}
    found = only(tmp_path, suite, work, files={"hw1.py": "# Write it."}, name="a.ipynb", **question)
    assert found.verdict is Verdict.PASSED


def test_a_program_is_imported_or_run(tmp_path):
    suite = """\
import runpy
def test_imported(capsys):
    import hello
    assert hello.greet("A") == "Hi A" and not capsys.readouterr().out
def test_run(monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda: "B")
    runpy.run_path("hello.py", run_name="__main__")
    assert capsys.readouterr().out == "Hi B\\n"
"""
    work = "def greet(n): return 'Hi ' + n\nif __name__ == '__main__':\n    print(greet(input()))"
    assert only(tmp_path, suite, work, name="hello.py", program="hello.py").share == (2, 2)


def test_runpy_gives_the_files_names_and_heeds_the_run_name(tmp_path):
    suite = """\
import runpy
def test_as_a_module():
    names = runpy.run_path("work.py")
    assert names["half"](names["total"]) == 2 and "shown" not in names
def test_as_a_program():
    assert runpy.run_path("work.py", run_name="__main__")["shown"] == 2
"""
    work = "total = 4\nhalf = lambda n: n // 2\nif __name__ == '__main__':\n    shown = half(total)"
    assert only(tmp_path, suite, work).share == (2, 2)


def test_a_submission_of_several_modules(tmp_path):
    suite = """\
from shop.till import total
from shop.prices import PRICES
import report
def test_it():
    PRICES["egg"] = 2
    assert total("egg") == 2 and report.line() == "egg"
"""
    work = {
        "shop/till.py": "from .prices import PRICES\ndef total(item): return PRICES[item]",
        "shop/prices.py": "PRICES = {}",
        "report.py": "from shop import prices\ndef line(): return min(prices.PRICES)",
    }
    found = only(tmp_path, suite, work, module="shop.till")
    assert found.verdict is Verdict.PASSED, found.message


def test_doctests_find_the_names_without_an_import_and_without_fork(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_WITHOUT", "fork")
    files = {"examples.md": ">>> half(3)\n1.5\n>>> twice(2)\n5\n"}
    with grader_for(tmp_path, files, {"it": "examples.md"}) as grader:
        found = findings(grader, WORK)["it"]
    assert "twice(2)" in found.message and "It gave 4; expected 5" in found.message


@pytest.mark.parametrize(
    ("criteria", "words"),
    [
        ({"a": "t.py::x", "b": {"tests": "./t.py::y", "hidden": True}}, "both a public and"),
        ({"a": "absent.py"}, "which is no file"),
        ({"a": "../t.py"}, "outside the rubric's folder"),
    ],
)
def test_a_rubric_is_refused(tmp_path, criteria, words):
    with pytest.raises(GraderError, match=words):
        load_rubric(write_assignment(tmp_path, {"t.py": TWO}, criteria))


def test_a_statement_that_hangs_is_dropped_and_an_alarm_is_a_time_limit(tmp_path):
    suite = """\
import signal, work
def test_half(): assert work.half(2) == 1
def test_alarm():
    signal.signal(signal.SIGALRM, lambda _, frame: frame.f_code.co_name == "receive" and 1 / 0)
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    work.wait()
"""
    work = notebook("import time", "n = 0\nwhile True: pass", WORK, "wait = lambda: time.sleep(9)")
    files = {"tests/__init__.py": "", "__init__.py": "", "tests/t.py": suite}
    criteria = {"it": {"tests": "tests/t.py", "cpu": 0.2, "proportional": True}}
    with grader_for(tmp_path, files, criteria) as grader:
        found = findings(grader, work, "a.ipynb")["it"]
    assert found.share == (1, 2) and "longer than the test allows" in found.message


def test_a_stub_does_not_hide_what_is_wrong_with_the_rest(grader):
    message = findings(grader, "def half(n): return 7\ndef twice(n): pass")["public"].message
    assert "stub" in message and "assert 7 == 2121" in message


def test_a_variable_that_a_cell_failed_to_set_is_traced_to_that_cell(tmp_path):
    suite = "import work\n\ndef test_it():\n    assert work.total == 3\n"
    files = {"test_a.py": suite, "test_b.py": suite}
    criteria = {"a": "test_a.py", "b": {"tests": "test_b.py", "hidden": True}}
    cells = notebook("other = 1 / 0", "rows = {}['kk']", "total = sum(rows)")
    with grader_for(tmp_path, files, criteria, until="q") as grader:
        found = findings(grader, cells, "work.ipynb")
    assert "KeyError: 'kk'\nAt cell 2, line 1: rows = {}['kk']" in found["a"].message
    assert "ZeroDivisionError" not in found["a"].message
    assert "At cell 2, line 1." in found["b"].message
    assert "kk" not in found["b"].message


def test_recursion_ends_where_the_tests_are_told_that_it_does(tmp_path):
    suite = """\
import sys, pytest, work
def test_within(): assert work.down(sys.getrecursionlimit() - 50) == 0
def test_past():
    with pytest.raises(RecursionError): work.down(sys.getrecursionlimit() + 5)
"""
    with grader_for(tmp_path, {"t.py": suite}, {"a": "t.py"}) as grader:
        found = findings(grader, "def down(n):\n    return n and down(n - 1)\n")
    assert found["a"].verdict is Verdict.PASSED
