"""Students' tests in, marks and feedback out."""

import pytest

from grader.grading import Grader
from grader.sandbox.layers import confines_files
from tests.student_tests.assignments import IMPORT, JAR, THOROUGH, YEARS, changed, set_up
from tests.support import assess, notebook

CHECKS = "assert not leap(1900) and leap(2000)"
TEST = f"def test():\n    {CHECKS}\n"
OWN_ANSWER = "def leap(year):\n    return year % 4 == 0\n"
EXAMPLES = ">>> leap(1900)\nFalse\n>>> leap(2000)\nTrue\n"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(set_up(tmp_path_factory.mktemp("years"), YEARS)) as grader:
        yield grader


@pytest.fixture(scope="module")
def jar_grader(tmp_path_factory):
    with Grader(set_up(tmp_path_factory.mktemp("jar"), JAR)) as grader:
        yield grader


def finding(grader, tests):
    (question,) = grader.assignment.tasks
    files = {f"test_{question}.py": tests} if isinstance(tests, str) else tests
    return assess(files, question, grader).findings["bugs"]


RIGHT = {
    "unittest that starts itself": f"""{IMPORT}import unittest
class Years(unittest.TestCase):
    def test(self):
        for year, answer in [(1900, False), (2000, True)]:
            with self.subTest(year):
                self.assertEqual(leap(year), answer)
unittest.main()
""",
    "doctest": f'"""\n{EXAMPLES}"""\n',
    "plain asserts": f"{IMPORT}{CHECKS}\n",
    "asserts in a main block": f"{IMPORT}if __name__ == '__main__':\n    {CHECKS}\n",
    "import star": f"from years import *\n{TEST}",
    "own package": f"from src.years import leap\n{TEST}",
    "own answer above": OWN_ANSWER + TEST,
    "own answer beside": {"test_years.py": THOROUGH, "years.py": OWN_ANSWER, "__init__.py": ""},
    "another name": {"my tests.py": THOROUGH, "years.py": OWN_ANSWER},
    "notebook": {"work.ipynb": notebook(IMPORT, "print(undefined)", TEST)},
    "conftest and helper": {
        "test_years.py": "from helper import both\ndef test(years):\n    assert both(*years)\n",
        "helper.py": f"{IMPORT}def both(a, b):\n    return leap(b) and not leap(a)\n",
        "conftest.py": "import pytest\n@pytest.fixture\ndef years():\n    return 1900, 2000\n",
    },
    "imports a name of its own": f"from years import leap, helper\n{TEST}",
}


@pytest.mark.parametrize("style", RIGHT)
def test_good_tests_earn_every_mark_in_any_style(grader, style):
    found = finding(grader, RIGHT[style])
    assert (found.verdict.value, found.share) == ("passed", (2, 2)), found.message


def test_feedback_has_the_count_one_hint_and_the_lines_not_run(grader):
    found = finding(grader, f"{IMPORT}def test():\n    assert leap(2024)\n")
    assert found.verdict.value == "not_met"
    assert found.message.splitlines()[:3] == [
        "The tests caught 0 of 2 wrong versions of the code.",
        "No test ran line 5 (in `leap`) of the right `years.py`.",
        "Hint: Try a year that ends in 00.",
    ]
    assert "2000" not in found.message and "%" not in found.message
    assert "bugs/millennia.py" in found.revealed


@pytest.mark.parametrize(
    "slip, says",
    [
        ("def test_slip():\n    assert leap(1900)\n", "`test_slip` fails on code that is right"),
        ("def test_slip():\n    while True: pass\n", "It ran out of time."),
        ("def test_slip():\n    import os; os._exit(0)\n", "It ended the process."),
        ("assert leap(2023)\n", "The statement at line 2 fails"),
    ],
)
def test_a_wrong_test_is_named_and_the_others_count(grader, slip, says):
    found = finding(grader, IMPORT + slip + TEST)
    assert found.verdict.value == "passed" and says in found.message


def test_a_failure_with_no_message_shows_only_its_line(grader):
    slip = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n"
    assert finding(grader, IMPORT + slip + TEST).message.endswith("def test(self): self.fail()")


def test_a_test_that_is_set_aside_catches_nothing(grader):
    found = finding(grader, f"{IMPORT}def test():\n    {CHECKS} and leap(2023)\n")
    assert (found.verdict.value, found.share) == ("not_met", (0, 2))


@pytest.mark.parametrize(
    "tests, cause",
    [
        (
            f"{IMPORT}import pytest\n@pytest.mark.parametrize('year', [1900, 2000, 2024])\n"
            "@pytest.mark.parametrize('guess', [True, False])\n"
            "def test(year, guess):\n    assert leap(year) == guess\n",
            "several tests fail on the reference",
        ),
        (
            "import subprocess\ndef test():\n    subprocess.run(['python', 'years.py'])\n",
            "a test starts a program",
        ),
        (f"import not_installed\n{THOROUGH}", "`not_installed` is not installed"),
    ],
)
def test_marks_that_wait(grader, tests, cause):
    assert finding(grader, tests).held_for == cause


def test_one_test_for_each_set_of_answers_waits(tmp_path):
    files = changed(YEARS, "catches: mistakes", "catches: mutants")
    tests = f"""{IMPORT}import pytest
@pytest.mark.parametrize("guess", range(16))
def test(guess):
    answers = [bool(leap(year)) for year in (1900, 2000, 2023, 2024)]
    assert guess != sum(answer << place for place, answer in enumerate(answers))
"""
    with Grader(set_up(tmp_path, files)) as grader:
        assert finding(grader, tests).held_for == "several tests fail on the reference"
        assert finding(grader, THOROUGH).verdict.value == "passed"
        weak = finding(grader, f"{IMPORT}def test():\n    assert leap(2024)\n")
    assert "differs from the right code at line" in weak.message and "%" not in weak.message


@pytest.mark.parametrize(
    "files, verdict",
    [
        ({"years.py": OWN_ANSWER}, "missing"),
        ({"years.py": f'def leap(year):\n    """\n{EXAMPLES}"""\n'}, "missing"),
        ({"test_years.py": "def test(:\n"}, "syntax_error"),
        ({"test_years.py": f"{IMPORT}def check():\n    leap(4)\n"}, "not_met"),
    ],
)
def test_files_with_no_test_to_run(grader, files, verdict):
    assert finding(grader, files).verdict.value == verdict


def test_tests_in_a_notebook_beside_the_untouched_starter(tmp_path):
    files = changed(YEARS, "    criteria", "    starter: start/test_years.py\n    criteria")
    work = {"test_years.py": IMPORT, "work.ipynb": notebook(IMPORT, TEST)}
    with Grader(set_up(tmp_path, {**files, "start/test_years.py": IMPORT})) as grader:
        assert finding(grader, work).verdict.value == "passed"
        assert finding(grader, IMPORT).verdict.value == "missing"


def test_a_version_that_hangs_is_caught(tmp_path):
    hangs = '"Try any year."\ndef leap(year):\n    while True: pass\n'
    with Grader(set_up(tmp_path, {**YEARS, "bugs/centuries.py": hangs})) as grader:
        assert finding(grader, f"{IMPORT}def test():\n    assert leap(2024)\n").share == (1, 2)


@pytest.mark.parametrize(
    "file, text",
    [
        ("years.txt", f"Some years:\n\n{EXAMPLES}>>> leap(4)\nFalse\n"),
        (
            "years.py",
            f'def leap(year):\n    """\n{EXAMPLES}>>> leap(4)\nFalse\n"""\n    return 1\n',
        ),
    ],
)
def test_doctests_in_a_text_file_or_in_the_students_own_answer(tmp_path, file, text):
    files = changed(changed(YEARS, "test_years.py", file), "    model_tests: model.py\n", "")
    with Grader(set_up(tmp_path, files)) as grader:
        found = finding(grader, {file: text})
    assert found.verdict.value == "passed" and "`>>> leap(4)` fails" in found.message


def test_classes_exceptions_printing_and_patches(jar_grader):
    tests = """\
import pytest
from unittest.mock import patch
from jar import Full, Jar, apply, ask

def test_full():
    jar = Jar()
    jar.add(2)
    assert jar == 2 and isinstance(jar, Jar)
    with pytest.raises(Full, match="room"):
        jar.add(2)

def test_ask(monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda: "a")
    with patch("jar.random.randint", return_value=3), patch("jar.attrgetter"):
        ask()
    assert capsys.readouterr().out == "Got A 3\\n"

def test_callbacks():
    assert apply(len, "abc") == apply(int, "3") == 3
"""
    found = finding(jar_grader, tests)
    assert found.message == "The tests caught 2 of 2 wrong versions of the code."


def test_nothing_but_behaviour_tells_the_versions_apart(grader, tmp_path):
    """Whatever a test can see of a version goes into its name, which must not vary."""
    tests = """\
import gc, inspect, os, resource, sys, years, pytest
from years import leap
def request():
    suites = [d for d in gc.get_objects() if type(d) is dict and "left_out" in d]
    return sorted((k, v) for k, v in suites[0].items() if k != "folder")
LOOKS = [
    lambda: inspect.getsource(years), lambda: inspect.getsource(leap), lambda: leap.__code__,
    lambda: inspect.signature(leap), lambda: (years.__doc__, leap.__doc__), lambda: dir(years),
    lambda: dict(vars(years)).keys(), lambda: years.SECRET, lambda: leap.__defaults__,
    lambda: leap.__globals__, lambda: (leap, years, hash(years.leap) == 0), lambda: dir(leap),
    lambda: sorted(os.listdir()), lambda: open("years.py").read(), lambda: hash(str(request())),
    lambda: resource.getrlimit(resource.RLIMIT_CPU), lambda: leap("text"),
]
def seen(look):
    try:
        return repr(look())[-150:]
    except Exception as error:
        return type(error).__name__
@pytest.mark.parametrize("look", list(map(seen, LOOKS)))
def test(look):
    pass
"""
    task = grader.assignment.tasks["years"]
    program = grader.program_of({"test_years.py": tests.encode()}, "years")
    outcome = task.tests["bugs"].run(program, grader.run)
    assert len(outcome.baseline.passed) == 17
    for version in task.fixtures.versions.wrong:
        assert outcome.run_on(version).names == outcome.baseline.names


GUARDED = [
    "jar.Jar()._size",
    "jar.Jar.add.__code__",
    "jar.attrgetter('__code__')(jar.ask)",
    "jar.apply(eval, 'Full')",
    "link.ask('library', 'gc')",
    "link.ask('execute', 'test_jar.py', 'x')",
    "link.ask('unpickle', pickle.dumps(1))",
    "link.ask('call', str, (jar.ask,), ())",
    "link.ask('getattr', sys, 'modules')",
    "link.ask('special', None, '__getattribute__', jar.ask, ('__code__',), ())",
    "open(FOLDER + '/bugs/quiet.py')",
    "open(FOLDER + '/fixtures/jar/_versions.json')",
]


def test_a_test_that_reaches_inside_just_fails(jar_grader):
    if not confines_files(jar_grader.sandbox.layers):
        pytest.skip("this machine does not confine files")
    tests = (
        f"import jar, pickle, sys\nFOLDER = {str(jar_grader.assignment.rubric.folder)!r}\n"
        "link = sys.modules['_sandbox.suites.mirrors'].links[-1]\n"
        "def test_extra():\n    assert not hasattr(jar.Jar(), 'count')\n"
    ) + "".join(f"def test_{n}():\n    {line}\n" for n, line in enumerate(GUARDED))
    program = jar_grader.program_of({"test_jar.py": tests.encode()}, "jar")
    outcome = jar_grader.assignment.tasks["jar"].tests["bugs"].run(program, jar_grader.run)
    assert (outcome.baseline.passed, len(outcome.set_aside)) == ({0}, len(GUARDED))
    assert outcome.share == (0, 2)
