"""A question whose names are answered in more than one file."""

import pytest

from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from tests.extract.samples import files_of
from tests.support import verdicts, write_files

RUBRIC = """\
questions:
  q:
    names: [Account, Savings, depth]
    reference: all.py
    criteria:
      kinds: {marks: 1, cases: {steps: ["isinstance(Savings(), Account)", "Savings().rate()"]}}
      fee: {marks: 1, cases: {steps: ["Account().fee()"]}}
      depth: {marks: 1, cases: {steps: ["depth(3)"]}}
      method: {marks: 1, code: {require: [recursion]}}
"""
ACCOUNT = "K = 1\nclass Account:\n    def fee(self):\n        return K\n"
SAVINGS = "class Savings(Account):\n    def rate(self):\n        return 5\n"
DEPTH = "def depth(n):\n    return n and 1 + depth(n - 1)\n"
IMPORTS = "from account import Account\n"


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    files = {"grading.yaml": RUBRIC, "all.py": ACCOUNT + SAVINGS + DEPTH}
    rubric = load_rubric(write_files(tmp_path_factory.mktemp("bank"), files) / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as grader:
        yield lambda work: verdicts(grader.assess(files_of(work))["q"])


RIGHT = {
    "most in the importer": {"account.py": ACCOUNT, "savings.py": IMPORTS + SAVINGS + DEPTH},
    "most in the module": {"account.py": ACCOUNT + DEPTH, "savings.py": IMPORTS + SAVINGS},
    "by the module's name": {
        "account.py": ACCOUNT + DEPTH + "input()",
        "savings.py": "import account as a\n" + SAVINGS.replace("Account", "a.Account"),
    },
    "in a package": {
        "bank/account.py": ACCOUNT,
        "bank/savings.py": "from .account import Account\n" + SAVINGS,
        "depth.py": DEPTH,
    },
    "through a helper": {
        "account.py": ACCOUNT + DEPTH,
        "base.py": IMPORTS,
        "savings.py": "from base import *\n" + SAVINGS,
    },
    "each with its own constant": {
        "account.py": ACCOUNT,
        "savings.py": IMPORTS + "K = 5\n" + SAVINGS.replace("5", "K") + DEPTH,
    },
    "set up under a main guard": {
        "a.py": DEPTH.replace("1 +", "ONE +") + "if __name__ == '__main__':\n    ONE = 1",
        "b.py": "import a\n" + ACCOUNT + SAVINGS,
    },
    "with no import": {"a.py": ACCOUNT + SAVINGS, "b.py": DEPTH},
}


@pytest.mark.parametrize("work", RIGHT.values(), ids=RIGHT)
def test_it_passes(marks, work):
    assert set(marks(work).values()) == {"passed"}


def test_a_broken_answer_in_the_module_costs_only_its_own_cases(marks):
    found = marks({"account.py": ACCOUNT + "def depth(n)\n    n", "savings.py": IMPORTS + SAVINGS})
    assert [found[one] for one in ("kinds", "fee", "depth")] == ["passed", "passed", "syntax_error"]
