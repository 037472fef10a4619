"""Falling back on a further reading: only after an exception, never for a better score."""

import pytest

from grader.common.program import Piece, Position, Program
from grader.extract import Reading
from grader.grading import Grader
from grader.grading.readings import choose_reading
from grader.grading.runs import Runs
from tests.grading.toy import toy_rubric

USES_K = "def double(n):\n    return K * n"
SLOW = "import time\nuntil = time.process_time() + 0.08\nwhile time.process_time() < until: pass\n"


class Guarded(str):
    pass


@pytest.fixture(scope="module")
def choose(tmp_path_factory):
    rubric = toy_rubric(tmp_path_factory.mktemp("toy"), top="limits: {cpu: 0.2}")

    def reading(number, sources):
        pieces = tuple(
            Piece(str(source), Position("a.py", None, line), isinstance(source, Guarded))
            for line, source in enumerate(sources, 1)
        )
        return Reading(str(number), Program("double", pieces), ())

    with Grader(rubric) as grader:
        task = grader.assignment.tasks["double"]
        yield lambda *readings: choose_reading(
            (reading(*pair) for pair in enumerate(readings, 1)), task, Runs(grader.sandbox)
        )


def verdicts(trial):
    return [run.verdict.value for run in trial.groups.values()]


def test_an_exception_tries_the_next_reading(choose):
    trial = choose([USES_K], [USES_K, Guarded("K = 2")])
    assert (trial.reading.name, verdicts(trial)) == ("2", ["passed", "passed"])


def test_a_wrong_answer_never_does(choose):
    assert choose(["K = 3", USES_K], ["K = 2", USES_K]).reading.name == "1"


def test_the_first_reading_that_raises_nothing_counts_even_if_it_is_wrong(choose):
    trial = choose([USES_K], [USES_K, "K = 3"], [USES_K, "K = 2"])
    assert (trial.reading.name, verdicts(trial)) == ("2", ["wrong_answer"] * 2)


def test_a_reading_that_raises_in_any_group_replaces_nothing_and_the_doubt_is_held(choose):
    trial = choose(
        ["def double(n):\n    return K[n]"], ["def double(n):\n    return K[n]", "K = [0, 2, 4]"]
    )
    assert trial.reading.name == "1"
    assert [flag.kind for flag in trial.flags] == ["doubtful_reading"]
    assert trial.doubt


def test_the_same_exception_in_every_reading_is_no_doubt(choose):
    trial = choose([USES_K], [USES_K, Guarded("other = 1")])
    assert (verdicts(trial), trial.flags, trial.doubt) == (["exception"] * 2, (), "")


@pytest.mark.parametrize(
    "trouble", ["while True: pass", "import os; os._exit(0)", "x = b'x' * 2**33", "exit()"]
)
def test_guarded_code_that_hangs_or_exits_costs_nothing(choose, trouble):
    trial = choose([USES_K], [USES_K, Guarded(trouble), Guarded("K = 2")])
    assert verdicts(trial) == ["passed", "passed"]


def test_many_such_pieces_cost_a_bounded_number_of_runs(choose):
    exits = [Guarded("import os; os._exit(0)")] * 50
    trial = choose(
        ["def double(n):\n    return helper(n)"],
        ["def double(n):\n    return helper(n)", *exits, Guarded("def helper(n): return 2 * n")],
    )
    assert verdicts(trial) == ["passed", "passed"]
    assert len(trial.reading.left_out) == 50


def test_slow_guarded_code_stays_only_if_it_changes_an_answer(choose):
    idle = choose(["K = 2", USES_K, Guarded(SLOW)])
    assert [one.reason for one in idle.reading.left_out] == ["it is slow, and changes no answer"]
    needed = choose(["K = 3", USES_K, Guarded(SLOW + "K = 2")])
    assert (needed.reading.left_out, verdicts(needed)) == ((), ["passed", "passed"])


def test_a_missing_package_is_done_without_only_if_every_case_passes(choose):
    plots = "def double(n, show=False):\n    return absent.plot(n) if show else 2 * n"
    spare = choose(["import absent", plots])
    assert (verdicts(spare), spare.missing_packages) == (["passed", "passed"], ())
    for needy in (plots.replace("False", "True"), plots.replace("2 *", "3 *")):
        assert choose(["import absent", needy]).missing_packages == ("absent",)
