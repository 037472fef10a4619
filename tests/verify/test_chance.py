"""`grader verify` on assignments whose answers depend on chance."""

import pytest

from grader.authoring.verify import verify
from grader.authoring.verify.check import Subject
from grader.authoring.verify.quoted import check_quoted
from grader.fixtures.answers import Reference
from grader.grading import Grader
from grader.sandbox import Sandbox
from tests.fixtures.assignments import generated, group

ROLL = """\
import random
LUCKY = random.randrange(10**6)
def f(n):
    return random.randint(1, n)
def jackpot():
    return random.random() < 0.01
"""


@pytest.mark.parametrize(
    ("example", "is_wrong"),
    [
        (">>> f(1)\n2\n", True),
        (">>> len([f(6), f(6)])\n3\n", True),
        (">>> random.seed(1); f(6) + 0\n7\n", True),
        (">>> f(1) > 0 and jackpot()\nTrue\n", False),
        (">>> f(1) + LUCKY\n0\n", False),
    ],
)
def test_only_a_quoted_example_that_is_itself_random_is_excused(tmp_path, example, is_wrong):
    files = {"handout.txt": ">>> f(1000)\n77\n" + example}
    criteria = {"a": group(cases={"values": [2]})}
    rubric = generated(tmp_path, ROLL, files, quoted="handout.txt", criteria=criteria)
    with Grader(rubric) as grader:
        reference = Reference(grader.assignment.tasks["q"].kind, "q", grader.run)
        quoted = check_quoted(Subject(rubric, "q", reference, grader, print))
    assert (quoted.passed is False, len(quoted.details)) == (is_wrong, is_wrong), quoted


def test_a_coin_has_both_lines_run_and_its_mutants_share_processes(tmp_path, monkeypatch):
    coin = "import random\nif random.random() < 0.5:\n    print('H')\nelse:\n    print('T')\n"
    criteria = {"a": group(cases={"runs": [{"stdin": ""}]})}
    rubric = generated(tmp_path, coin, program="ref.py", criteria=criteria)
    said, jobs, replies_to = [], [], Sandbox.replies_to

    def counted(sandbox, job):
        jobs.append(said[-1])
        return replies_to(sandbox, job)

    monkeypatch.setattr(Sandbox, "replies_to", counted)
    results = {name: result for _, name, result in verify(rubric, ["q"], announce=said.append)}
    assert results["lines"].passed
    assert results["mutants"].passed and not results["mutants"].summary.startswith("0 of")
    assert said[1].startswith("mutant 1 of")
    assert 0 < jobs.count(said[1]) < 10
