import os
import signal
import threading
import time

import psutil
import pytest

from grader.sandbox import Sandbox
from grader.sandbox.job import MB, Ending
from grader.sandbox.layers import Layer, available_layers
from tests.sandbox.jobs import job, value

BURN = "until = time.process_time() + arguments[0]\nwhile time.process_time() < until: pass"
PAST_A_LIMIT = {
    "a loop": ("while True: pass", {"cpu": 0.05}, Ending.CPU),
    "a loop in C": ("sum(range(10**13))", {"cpu": 0.05}, Ending.CPU),
    "a loop on a thread": (
        "import threading\nthreading.Thread(target=lambda: sum(range(10**13))).start()\n"
        "time.sleep(60)",
        {"cpu": 0.05},
        Ending.CPU,
    ),
    "endless printing": ("while True: print('x' * 999)", {"cpu": 0.05}, Ending.CPU),
    "a sleep": ("time.sleep(60)", {"wall": 0.1}, Ending.WALL),
    "short sleeps": ("while True: time.sleep(0.005)", {"wall": 0.1}, Ending.WALL),
    "stopping itself": ("os.kill(os.getpid(), 19)", {"wall": 0.1}, Ending.WALL),
    "memory at once": ("b'x' * 2**33", {}, Ending.MEMORY),
    "memory held": ("x = b'x' * 2**26; time.sleep(60)", {"memory": 48 * MB}, Ending.MEMORY),
    "threads": (
        "import threading\nthreading.stack_size(2**16)\n"
        "for _ in range(300): threading.Thread(target=time.sleep, args=(60,)).start()\n"
        "time.sleep(60)",
        {},
        Ending.MEMORY,
    ),
    "a large result": ("return 'x' * 2**21", {"result": MB}, Ending.OUTPUT),
    "a result that holds itself": ("x = []; x.append(x); return x", {}, Ending.OUTPUT),
    "a large file": ("open('f', 'wb').write(bytes(2**21))", {"scratch": MB}, Ending.OUTPUT),
    "many files": ("for n in range(30): open(str(n), 'w')", {"scratch_files": 20}, Ending.OUTPUT),
    "files removed but open": (
        "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(4)]\n"
        "for f in files: f.write(bytes(2**19))\ntime.sleep(60)",
        {"scratch": MB},
        Ending.OUTPUT,
    ),
    "an exit": ("os._exit(0)", {}, Ending.CRASHED),
    "an abort": ("os.abort()", {}, Ending.CRASHED),
    "killing itself": ("os.kill(os.getpid(), 9)", {}, Ending.CRASHED),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_each_limit_has_its_ending(case, either_way):
    body, limits, ending = PAST_A_LIMIT[case]
    assert either_way.run(job(body, **limits)).ending is ending


@pytest.mark.parametrize("case", ["a loop", "memory held", "a large file"])
def test_the_grading_process_enforces_limits_with_no_layer_at_all(case):
    body, limits, ending = PAST_A_LIMIT[case]
    with Sandbox(layers=frozenset()) as box:
        assert box.run(job(body, **limits)).ending is ending


def test_precedence_where_limits_overlap(sandbox):
    both = sandbox.run(
        job(f"x = b'x' * 2**26\n{BURN}\nos._exit(1)", 0.01, cpu=0.005, memory=4 * MB)
    )
    assert both.ending is Ending.MEMORY
    assert sandbox.run(job(f"{BURN}\nos._exit(1)", 0.012, cpu=0.01)).ending is Ending.CPU
    litter = "for name in 'abc': open(name, 'w')\nos._exit(1)"
    assert sandbox.run(job(litter, scratch_files=2)).ending is Ending.OUTPUT


def test_cpu_time_is_not_the_students_to_tell(either_way):
    forge = "import _sandbox.runner as runner\nrunner.process_time = lambda: 0.0"
    assert either_way.run(job(f"{forge}\n{BURN}", 0.1)).cpu >= 0.1


def test_a_forged_start_does_not_move_the_clock(sandbox):
    forge = "for fd in range(3, 32):\n    try: os.write(fd, b'[\"ready\",99.0,[]]\\n')\n"
    observation = sandbox.run(job(f"{forge}    except OSError: pass\n{BURN}", 0.05))
    assert observation.cpu >= 0.05
    assert observation.ending is Ending.CRASHED


def test_packages_are_imported_before_the_clock_starts(either_way):
    loaded = "return 'numpy' in sys.modules, time.process_time()"
    observation = either_way.run(job(loaded, imports=("numpy", "unittest.mock")))
    was_loaded, whole = observation.seen[0].value
    assert was_loaded
    assert observation.cpu < whole


def test_an_import_cannot_run_the_students_files_off_the_clock(sandbox):
    files = {"early.py": b"import builtins; builtins.ran = True"}
    body = "import builtins; return hasattr(builtins, 'ran')"
    assert value(sandbox, body, imports=("early",), files=files) is False


@pytest.mark.skipif(Layer.FORK not in available_layers(), reason="needs Linux")
def test_waiting_for_a_core_is_not_on_the_wall_clock(sandbox):
    # The process needs three times its wall limit, and more if it is kept waiting.
    assert sandbox.run(job(BURN, 0.9, wall=0.3)).ending is Ending.FINISHED


def test_much_printing_is_no_failure_and_its_ends_are_kept(either_way):
    body = "print('first')\nfor _ in range(20000): print('x' * 99)\nprint('last')\nreturn 1"
    observation = either_way.run(job(body))
    assert observation.ending is Ending.FINISHED
    assert observation.printed.startswith("first\n")
    assert observation.printed.endswith("last\n")
    assert len(observation.printed) < 5000


def worker_of(box):
    return psutil.Process(value(box, "return os.getppid()"))


@pytest.mark.skipif(Layer.FORK not in available_layers(), reason="needs a worker")
class TestFaults:
    def test_a_dead_worker_is_replaced(self):
        with Sandbox() as box:
            first = worker_of(box)
            first.kill()
            assert worker_of(box).pid != first.pid

    @pytest.mark.parametrize("victim", ["worker", "child"])
    def test_a_job_is_tried_again_if_it_is_killed_from_outside(self, victim):
        with Sandbox() as box:
            worker = worker_of(box)
            started = os.path.join(value(box, "return os.getcwd()"), "started")

            def kill_once():
                while not os.path.exists(started):
                    time.sleep(0.005)
                killed.append((worker if victim == "worker" else worker.children()[0]).pid)
                os.kill(killed[0], signal.SIGKILL)

            killed = []
            threading.Thread(target=kill_once).start()
            body = "open('started', 'w').close(); time.sleep(1); return os.getpid(), os.getppid()"
            answered_by = value(box, body)
            assert killed[0] not in answered_by
