"""Each check passes on a sound assignment, and fails on one with the fault that it looks for."""

import re
import shutil

import pytest
import yaml

from tests.fixtures.assignments import DOUBLE, assignment, command, generated, group
from tests.support import PROJECT, write_files

STUB = 'def f(n):\n    """\n    >>> f(2)\n    4\n    """\n'
TRIPLE = '"""Twice, not three times."""\ndef f(n):\n    return 3 * n\n'
CHECKS = [
    "fixtures",
    "reference",
    "room",
    "elsewhere",
    "effort",
    "starter",
    "quoted",
    "mistakes",
    "lines",
    "mutants",
]


def verify(folder, *options):
    result = command("verify", "--rubric", folder / "grading.yaml", *options)
    assert result.exit_code == ("FAILED" in result.output), result.output
    return result.output


def named(status, output):
    return re.findall(rf"^  {status} +(\w+)", output, re.MULTILINE)


def sound(folder, reference=DOUBLE, files=None, **keys):
    files = {"start.py": STUB, "wrong/triple.py": TRIPLE, **(files or {})}
    keys = {"starter": "start.py", "quoted": "start.py", "mistakes": "wrong", **keys}
    return generated(folder, reference, files, **keys).folder


def test_a_sound_assignment(tmp_path):
    output = verify(sound(tmp_path))
    assert named("ok", output) == CHECKS
    assert "ready to hand out" in output


def test_what_the_rubric_lacks_is_not_called_ok(tmp_path):
    assert named("-", verify(generated(tmp_path).folder)) == ["starter", "quoted", "mistakes"]


def test_the_quicker_shipped_question():
    # CI verifies the whole assignment.
    assert named("ok", verify(PROJECT, "--only", "takeaway")) == CHECKS


def test_a_reference_whose_runs_need_a_process_each(tmp_path):
    runs = {"runs": [{"stdin": "2\n"}, {"stdin": "5\n"}]}
    question = {"program": "p.py", "reference": "p.py", "criteria": {"a": {"marks": 1}}}
    question["criteria"]["a"]["cases"] = runs
    source = "import os\nos.write(1, b'%d' % (2 * int(input())))\nos._exit(0)\n"
    write_files(
        tmp_path, {"grading.yaml": yaml.dump({"questions": {"p": question}}), "p.py": source}
    )
    assert command("fixtures", "--rubric", tmp_path / "grading.yaml").exit_code == 0
    assert named("ok", verify(tmp_path)) == [*CHECKS[:5], "lines", "mutants"]


def test_stale_fixtures(tmp_path):
    write_files(sound(tmp_path), {"ref.py": "def f(n):\n    return n\n"})
    output = verify(tmp_path)
    assert (named("FAILED", output), named("ok", output)) == (["fixtures"], [])
    assert "grader fixtures" in output


SLOW = (
    "import time\nend = time.process_time() + 0.12\nwhile time.process_time() < end: pass\n"
    + DOUBLE
)
DEEP = "def f(n, depth=700):\n    return f(n, depth - 1) if depth else 2 * n\n"
RULE = {"marks": 1, "code": {"forbid_calls": ["abs"]}}


@pytest.mark.parametrize(
    ("check", "words", "fault"),
    [
        (
            "reference",
            "`b` is not met",
            {
                "reference": "def f(n):\n    return 2 * abs(n)\n",
                "criteria": {"a": group(), "b": {**RULE, "needs": ["a"]}},
            },
        ),
        ("room", "Raise `cpu`", {"reference": SLOW, "criteria": {"a": group(cpu=0.2)}}),
        (
            "room",
            "Raise `total_cpu`",
            {
                "reference": SLOW,
                "criteria": {"a": group(), "b": {"marks": 1, "total_cpu": 0.2, "needs": ["a"]}},
            },
        ),
        ("room", "Raise `recursion`", {"reference": DEEP}),
        ("starter", "`a` gives it 1", {"files": {"start.py": STUB + "    return 2 * n\n"}}),
        (
            "starter",
            "`a` gives it 0.33",
            {
                "files": {"start.py": STUB + "    return 2\n"},
                "criteria": {"a": group(proportional=True)},
            },
        ),
        ("starter", "cannot be read", {"starter": "nowhere.py"}),
        (
            "starter",
            "looks under `Q2`",
            {"criteria": {"a": group(), "b": {"marks": 1, "written": "Q2"}}},
        ),
        (
            "quoted",
            "f(2): the handout has 5, and the reference gives 4",
            {"files": {"start.py": STUB.replace("4", "5")}},
        ),
        (
            "quoted",
            "the handout has ValueError",
            {
                "quoted": "q.md",
                "files": {
                    "q.md": "```\n>>> f(0)\nTraceback (most recent call last):\nValueError\n```"
                },
            },
        ),
        ("quoted", "has no example", {"quoted": "ref.py"}),
        (
            "mistakes",
            "subtle.py: loses no marks",
            {"files": {"wrong/subtle.py": '"""Hm."""\ndef f(n):\n    return 2 * n % 100\n'}},
        ),
        ("mistakes", "just as `triple` does", {"files": {"wrong/twin.py": TRIPLE}}),
        (
            "mistakes",
            "crash.py: does not get its hint",
            {"files": {"wrong/crash.py": '"""Hm."""\nimport os\ndef f(n):\n    os._exit(1)\n'}},
        ),
        (
            "mutants",
            "+     return 2 + n\n          Exposed by f(3): it gives 5; the reference gives 6.",
            {"criteria": {"a": group(cases={"values": [2]})}},
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_fault(tmp_path, check, words, fault):
    output = verify(sound(tmp_path, **fault))
    assert check in named("FAILED", output)
    assert words in output


def test_takeaway_cut_to_three_cases_has_a_survivor_and_an_input_for_it(tmp_path):
    question = yaml.safe_load((PROJECT / "grading.yaml").read_text("utf-8"))["questions"][
        "takeaway"
    ]
    shutil.copytree(PROJECT / "reference", tmp_path / "reference")
    rubric = {"questions": {"takeaway": {key: question[key] for key in ("function", "reference")}}}
    rubric["questions"]["takeaway"]["criteria"] = {"examples": group()}
    write_files(tmp_path, {"grading.yaml": yaml.safe_dump(rubric)})
    assert command("fixtures", "--rubric", tmp_path / "grading.yaml").exit_code == 0
    output = verify(tmp_path)
    assert named("FAILED", output) == ["mutants"]
    assert re.search(r"\+ MOVES = \(2, 3\)\n +Exposed by can_win\(5\): it gives False", output)


def test_a_harmless_survivor_is_shown_but_fails_nothing(tmp_path):
    # It differs only below the smallest case, where the function may not be defined.
    output = verify(generated(tmp_path, "def f(n):\n    return 2 * max(n, 1)\n").folder)
    assert "+     return 2 * max(n, 0)" in output
    assert named("FAILED", output) == []


def test_a_generator_is_asked_for_more_inputs(tmp_path):
    reference = (
        "def f(word):\n    return word.startswith('b')\n"
        "def some(rng):\n    yield 'a' if rng.getstate()[1][2] % 2 == PARITY else 'b'\n"
    )
    outputs = [
        verify(
            generated(
                tmp_path / parity,
                reference.replace("PARITY", parity),
                criteria={"a": group(cases={"generator": "some"})},
            ).folder
        )
        for parity in "01"
    ]
    assert sorted("Exposed by f('b')" in output for output in outputs) == [False, True]


def test_a_mutant_that_never_ends_is_caught(tmp_path):
    reference = "def f(n):\n    while n < 9:\n        n += 2\n    return n\n"
    assert "mutants" in named("ok", verify(generated(tmp_path, reference).folder))


COUNTER = '''\
class Counter:
    """
    >>> c = Counter()
    >>> for _ in range(2):
    ...     print(c.up())
    0.1
    0.2
    >>> c.up()
    0.3
    >>> c.down()
    Traceback (most recent call last):
    AttributeError: no
    >>> check_style(Counter)
    True
    """
    total = 0
    def up(self):
        self.total += 0.1
        return self.total  # pragma: no mutate
'''


@pytest.mark.parametrize(
    ("shown", "words"),
    [
        ("0.2", "agrees with 3 answers"),
        ("0.4", "the handout shows '0.1\\n0.4', and the reference shows '0.1\\n0.2'"),
    ],
)
def test_any_doctest_may_be_quoted(tmp_path, shown, words):
    criteria = {"a": group(cases={"steps": ["Counter().up()"]})}
    files = {"handout.py": COUNTER.replace("0.2", shown)}
    keys = {"names": ["Counter"], "quoted": "handout.py", "compare": {"tolerance": 1e-9}}
    output = verify(generated(tmp_path, COUNTER, files, criteria=criteria, **keys).folder)
    assert words in output
    assert ("quoted" in named("ok", output)) == ("not checked from here" in output)


@pytest.mark.parametrize(("shown", "status"), [("4", "ok"), ("5", "FAILED")])
def test_a_quoted_number_may_be_printed_and_not_returned(tmp_path, shown, status):
    keys = {"quoted": "start.py", "compare": {"printed": "lines"}}
    files = {"start.py": STUB.replace("4", shown)}
    output = verify(generated(tmp_path, "def f(n):\n    print(2 * n)\n", files, **keys).folder)
    assert "quoted" in named(status, output)


def test_a_checker_that_raises_fails_the_reference(tmp_path):
    files = {"same.py": "def same(arguments, expected, returned):\n    return 1 / 0\n"}
    output = verify(generated(tmp_path, files=files, compare={"checker": "same.py:same"}).folder)
    assert named("FAILED", output) == ["reference", "checker"]
    assert "ZeroDivisionError" in output


def test_a_reference_that_is_part_of_a_package(tmp_path):
    files = {
        "model/shop/__init__.py": "",
        "model/shop/rates.py": "RATE = 2\n",
        "model/shop/till.py": "from . import rates\ndef f(n):\n    return rates.RATE * n\n",
    }
    criteria = {"a": group(cases={"steps": ["f(1)", "f(3)"]})}
    rubric = assignment(tmp_path, files=files, module="shop.till", criteria=criteria)
    rubric.path.write_text(rubric.path.read_text().replace("ref.py", "model/shop/till.py"))
    assert command("fixtures", "--rubric", rubric.path).exit_code == 0
    assert {"reference", "mutants"} <= set(named("ok", verify(tmp_path)))
    write_files(tmp_path, {"model/shop/rates.py": "RATE = 3\n"})
    assert named("FAILED", verify(tmp_path)) == ["fixtures"]


@pytest.mark.parametrize(("comment", "status"), [("# Q4: Why?\n", 0), ("", 1)])
def test_the_starter_of_a_question_with_no_code_needs_its_heading(tmp_path, comment, status):
    rubric = "questions:\n  why: {starter: s.py, criteria: {a: {marks: 1, written: Q4}}}\n"
    write_files(tmp_path, {"grading.yaml": rubric, "s.py": STUB + comment})
    verified = command("verify", "--rubric", tmp_path / "grading.yaml")
    assert (verified.exit_code, "looks under `Q4`" in verified.output) == (status, bool(status))
