"""Identical programs in one class run once, and nobody can tell from the results."""

import pytest

from grader.common.program import Piece, Position, Program
from grader.grading.identical import IdenticalRuns, identical_runs_in
from grader.grading.limits import slowness
from grader.grading.runs import Runs
from grader.sandbox import Sandbox
from grader.sandbox.job import Ending, Job, JobLimits


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        _ = sandbox.layers
        yield sandbox


@pytest.fixture
def hand_in(sandbox, monkeypatch, tmp_path):
    (tmp_path / "runs").mkdir()
    started, replies_to = [], sandbox.replies_to
    monkeypatch.setattr(sandbox, "replies_to", lambda job: started.append(job) or replies_to(job))

    def run(source, file, line=1, files=None, cpu=5, attempt=1):
        runs = Runs(sandbox, identical=IdenticalRuns(tmp_path / "runs"))
        runs.give(files or {})
        program = Program("f", (Piece(source, Position(file, None, line)),))
        return runs(Job(program, "[[]]", JobLimits(cpu=cpu), attempt=attempt))

    run.started = started
    return run


def test_the_same_code_in_another_file_and_place_is_not_run_again(hand_in):
    source = "def f():\n    return 1 / 0"
    first, second = hand_in(source, "ada.py"), hand_in(source, "ben.py", line=9)
    assert len(hand_in.started) == 1
    assert first == second
    assert second.seen[0].raised.frames == ((0, 2),)


@pytest.mark.parametrize(
    "name", ["__file__", "globals()['_' '_file_' '_']", "eval('_' + '_file_' + '_')"]
)
def test_code_that_can_see_its_files_name_sees_its_own(hand_in, name):
    for file in ("ada.py", "ben.py"):
        assert hand_in(f"def f():\n    return {name}", file).seen[0].value.endswith(file)


def test_each_student_has_their_own_data(hand_in):
    for text in ("1", "2"):
        run = hand_in("def f():\n    return open('n').read()", "a.py", files={"n": text.encode()})
        assert run.seen[0].value == text


def test_a_time_out_or_a_second_attempt_is_never_taken_from_another(hand_in):
    for file in ("ada.py", "ben.py"):
        assert hand_in("def f():\n    while True: pass", file, cpu=0.02).ending is Ending.CPU
        hand_in("def f():\n    return 1", file, attempt=2)
    assert len(hand_in.started) == 4


def test_runs_left_by_a_grading_that_was_killed_are_not_reused(hand_in, tmp_path):
    hand_in("def f():\n    return 1", "ada.py")
    with identical_runs_in(tmp_path / "runs"):
        hand_in("def f():\n    return 1", "ben.py")
    assert len(hand_in.started) == 2
    assert not (tmp_path / "runs").exists()


def test_the_machine_is_timed_anew_for_each_submission(sandbox, hand_in, tmp_path):
    for _ in range(2):
        slowness(Runs(sandbox, identical=IdenticalRuns(tmp_path)))
    assert len(hand_in.started) == 2
