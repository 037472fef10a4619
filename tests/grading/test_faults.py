"""Interrupts, kills and a full disk leave nothing behind, and give nobody a zero."""

import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.grading.toy import RIGHT, toy_rubric
from tests.support import GRADER, read_submissions, run_grader, write_files

WAITS = """\
import os, time
def double(n):
    open("started", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)
    return 2 * n
"""


def eventually(condition):
    while not (found := condition()):
        time.sleep(0.01)
    return found


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def course(tmp_path):
    toy_rubric(tmp_path, top="limits: {wall: 600}")
    (tmp_path / "tmp").mkdir()
    return write_files(tmp_path, {"class/ann.py": RIGHT, "class/zoe.py": WAITS})


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def let_zoe_go(course, grading):
    while grading.poll() is None:
        with suppress(OSError):
            for started in course.glob("tmp/*/started"):
                started.with_name("go").touch()
        time.sleep(0.01)


@contextmanager
def stuck_on_zoe(course, path="class"):
    with subprocess.Popen(
        [*GRADER, "grade", path, "--jobs", "2"],
        cwd=course,
        env={**os.environ, "TMPDIR": str(course / "tmp")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=hear_ctrl_c,
    ) as grading:
        try:
            eventually(lambda: list(course.glob("tmp/*/started")) or grading.poll() is not None)
            assert grading.poll() is None, grading.stdout.read()
            if path == "class":
                eventually((course / "results/work/records/ann.json").exists)
            yield grading
        finally:
            grading.kill()


@pytest.mark.timeout(60)
@pytest.mark.parametrize("path", ["class", "class/zoe.py"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_grader(course, how, path):
    with stuck_on_zoe(course, path) as grading:
        family = psutil.Process(grading.pid).children(recursive=True)
        if how == signal.SIGTERM:
            # As a service manager does: every process gets it, the youngest first.
            for member in reversed(family):
                with suppress(psutil.NoSuchProcess):
                    member.terminate()
        (os.killpg if how == signal.SIGINT else os.kill)(grading.pid, how)
        said = grading.communicate()[0]
    assert "Traceback" not in said
    if how != signal.SIGKILL:
        assert (grading.returncode, said.strip()) == (128 + how, "Interrupted.")
        assert not list((course / "tmp").iterdir())
    eventually(lambda: not any(map(alive, family)) and not list((course / "tmp").iterdir()))
    assert not list(course.rglob("*.partial"))
    assert not (course / "results/work/records/zoe.json").exists()


@pytest.mark.parametrize(
    "moment", ["signal.raise_signal(2)", "exec('signal.raise_signal(2)')", "converted()"]
)
def test_ctrl_c_during_start_up_is_an_interruption(tmp_path, moment):
    """With `-m`, the current folder's `click` is the one that is imported."""
    converted = "def converted():\n try: signal.raise_signal(2)\n finally: raise RuntimeError\n"
    write_files(tmp_path, {"click.py": f"import signal\n{converted}{moment}\n"})
    done = run_grader("grade", "class", cwd=tmp_path, preexec_fn=hear_ctrl_c)
    assert (done.returncode, done.stderr.strip()) == (130, "Interrupted.")


@pytest.mark.timeout(60)
def test_an_interrupted_run_is_resumed(course):
    with stuck_on_zoe(course) as grading:
        os.killpg(grading.pid, signal.SIGINT)
        grading.wait()
    write_files(course, {"class/zoe.py": RIGHT})
    assert "Graded 1 submission, 1 unchanged" in run_grader("grade", "class", cwd=course).stdout


@pytest.mark.timeout(60)
def test_a_second_grading_waits_for_the_first(course):
    write_files(course, {"cy.py": RIGHT})
    with stuck_on_zoe(course) as first:
        command = [*GRADER, "grade", "cy.py"]
        with subprocess.Popen(command, cwd=course, stderr=subprocess.PIPE, text=True) as second:
            assert "Waiting for another grading" in second.stderr.readline()
            let_zoe_go(course, first)
    assert (first.returncode, second.returncode) == (0, 0)
    assert list(read_submissions(course / "results")) == ["ann", "cy", "zoe"]


@pytest.mark.timeout(60)
def test_a_dead_grading_process_is_replaced(course):
    with stuck_on_zoe(course) as grading:
        for member in psutil.Process(grading.pid).children():
            member.kill()
        eventually(lambda: not list(course.glob("tmp/*/started")) or grading.poll() is not None)
        let_zoe_go(course, grading)
    assert grading.returncode == 0
    assert read_submissions(course / "results")["zoe"]["score"] == 3


def test_a_full_disk_is_a_clear_error_and_earlier_results_stay_whole(course):
    write_files(course, {"class/zoe.py": RIGHT})
    run_grader("grade", "class", cwd=course)
    before = (course / "results" / "results.json").read_bytes()
    write_files(course, {"class/new.py": RIGHT})

    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), len(before)))

    done = run_grader("grade", "class", cwd=course, preexec_fn=nearly_full)
    assert done.returncode == 2
    assert "the disk is full" in done.stderr
    assert "Traceback" not in done.stderr
    assert (course / "results" / "results.json").read_bytes() == before
    assert not list(course.rglob("*.partial"))
