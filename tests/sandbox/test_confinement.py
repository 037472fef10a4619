"""Each way out is tried twice: confined, and with the layer that stops it switched off."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil
import pytest

from grader.sandbox import Sandbox
from grader.sandbox.layers import Layer, available_layers
from grader.sandbox.trials import PROMISES, canaries, is_stopped
from tests.sandbox.jobs import job, refused, value
from tests.support import PROJECT

pytestmark = pytest.mark.skipif(
    not {Layer.LANDLOCK, Layer.SECCOMP} <= available_layers(), reason="needs Landlock and seccomp"
)
LIBC = "import ctypes\nlibc = ctypes.CDLL(None, use_errno=True)\n"


def without(*layers, **options):
    return Sandbox(layers=available_layers() - set(layers), **options)


@pytest.fixture
def targets():
    with canaries() as made:
        yield made


@pytest.mark.parametrize("trial", [one for one in PROMISES if one.layer], ids=lambda one: one.what)
def test_doctors_trials_are_stopped_by_their_layer(trial, either_way, targets):
    assert is_stopped(trial, either_way, targets)
    with without(trial.layer) as open_box:
        assert not is_stopped(trial, open_box, targets)


WAYS_OUT = {
    "append": ("open(secret, 'a').write('x')", [Layer.LANDLOCK]),
    "remove": ("os.remove(secret)", [Layer.LANDLOCK]),
    "move it in": ("os.rename(secret, 'mine')", [Layer.LANDLOCK]),
    "through a link": ("os.symlink(secret, 'link'); open('link').read()", [Layer.LANDLOCK]),
    "mode through a link": ("os.symlink(secret, 'l'); os.chmod('l', 0o600)", [Layer.SECCOMP]),
    "truncate": ("os.truncate(secret, 1)", [Layer.LANDLOCK, Layer.SECCOMP]),
    "open to truncate": ("os.open(secret, os.O_TRUNC)", [Layer.LANDLOCK, Layer.SECCOMP]),
    "another's command line": ("open(f'/proc/{pid}/cmdline').read()", [Layer.LANDLOCK]),
    "datagram": ("import socket; socket.socket(type=socket.SOCK_DGRAM)", [Layer.SECCOMP]),
    "unix socket": ("import socket; socket.socket(socket.AF_UNIX)", [Layer.SECCOMP]),
    "signal by descriptor": (
        "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
        [Layer.SECCOMP],
    ),
    "limit another": (
        "import resource; resource.prlimit(pid, resource.RLIMIT_NOFILE, (9, 9))",
        [Layer.SECCOMP],
    ),
    "outlive the worker": (
        LIBC + "if libc.prctl(1, 0, 0, 0, 0): raise OSError(ctypes.get_errno())",
        [Layer.SECCOMP],
    ),
    "many descriptors": ("[os.dup(0) for _ in range(500)]", [Layer.RLIMITS]),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_other_ways_out(way, sandbox, targets):
    code, layers = WAYS_OUT[way]
    body = f"secret, pid = arguments\n{code}"
    before = os.stat(targets.secret)
    assert refused(sandbox, body, targets.secret, targets.pid)
    assert os.stat(targets.secret)[:7] == before[:7]
    with without(*layers) as open_box:
        assert not refused(open_box, body, targets.secret, targets.pid)


def test_it_cannot_trace_a_process(sandbox):
    # The target lets anyone trace it, so that only our layers stand in the way.
    allow = "import ctypes; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)"
    allow += "; ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)"
    drop = "from grader.sandbox.child.confine import LinuxCalls; LinuxCalls().prepare(None, b'')"
    command = [sys.executable, "-c", f"{drop}; {allow}; print(flush=True); input()"]
    body = LIBC + "if libc.ptrace(0x4206, arguments[0], 0, 0): raise OSError(ctypes.get_errno())"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        assert refused(sandbox, body, target.pid)
        with without(Layer.SECCOMP, Layer.LANDLOCK) as open_box:
            assert not refused(open_box, body, target.pid)
        target.kill()


def test_it_cannot_raise_its_limits_even_without_seccomp(sandbox):
    body = "import resource; resource.setrlimit(resource.RLIMIT_CPU, (10**6, 10**6))"
    assert refused(sandbox, body)
    with without(Layer.SECCOMP) as box:
        assert refused(box, body)
    with without(Layer.SECCOMP, Layer.RLIMITS) as box:
        assert not refused(box, body)


def test_the_environment_is_not_the_instructors(monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "canary")
    with Sandbox() as box:
        seen = value(box, "return dict(os.environ)")
    assert seen["PYTHONHASHSEED"] == "0"
    assert "canary" not in seen.values()


@pytest.mark.parametrize(
    "path", ["grading.yaml", "reference/coingame.py", "grader/common/version.py"]
)
def test_the_project_is_shut_though_it_is_installed_editable_around_its_venv(sandbox, path):
    assert refused(sandbox, "open(arguments[0])", str(PROJECT / path))
    assert value(sandbox, "import yaml; return yaml.safe_load('1')") == 1


def test_a_private_folder_among_pythons_packages_stays_shut(sandbox):
    packages = Path(sysconfig.get_path("purelib"))
    inside = str(packages / "click" / "core.py")
    assert not refused(sandbox, "open(arguments[0])", inside)
    with Sandbox(private=[packages / "click"]) as box:
        assert refused(box, "open(arguments[0])", inside)
        assert value(box, "import yaml; return yaml.safe_load('1')") == 1


def test_only_a_copy_of_the_data_can_be_changed_and_its_neighbour_cannot_be_read(tmp_path):
    (tmp_path / "words.txt").write_text("given")
    (tmp_path / "answers.txt").write_text("kept")
    with Sandbox(data={"data/words.txt": tmp_path / "words.txt"}) as box:
        files = {"own.txt": b"mine", "data/words.txt": b"forged"}
        body = "return open('data/words.txt').read(), open('own.txt').read()"
        assert value(box, body, files=files) == ("given", "mine")
        assert not refused(box, "open('data/words.txt', 'w').close()")
        assert value(box, body, files=files) == ("given", "mine")
        assert refused(box, "os.open(arguments[0], os.O_WRONLY)", str(tmp_path / "words.txt"))
        assert refused(box, "open(arguments[0])", str(tmp_path / "answers.txt"))


def test_nothing_is_left_for_the_next_job(either_way):
    litter = """
import builtins
builtins.left = 1
os.mkdir("shut", 0)
for _ in range(100):
    os.mkdir("d" * 200)
    os.chdir("d" * 200)
"""
    either_way.run(job(litter))
    assert value(either_way, "import builtins; return os.listdir(), hasattr(builtins, 'left')") == (
        [],
        False,
    )


def test_the_scratch_folder_is_removed():
    with Sandbox() as box:
        folder = value(box, "open('a', 'w').close(); return os.getcwd()")
        assert os.path.isdir(folder)
    assert not os.path.exists(folder)


def test_it_holds_only_its_own_descriptors(either_way):
    body = """
def is_open(descriptor):
    try:
        return os.fstat(descriptor) is not None
    except OSError:
        return False
return sum(map(is_open, range(1024)))
"""
    assert value(either_way, body) == 4


def test_the_worker_never_holds_a_students_source_or_result():
    def memory_of(pid):
        with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb") as memory:
            for start, end in (row.split()[0].split("-") for row in maps if " rw" in row):
                memory.seek(int(start, 16))
                yield memory.read(int(end, 16) - int(start, 16))

    with Sandbox() as box:
        body = "print('own' + 'output'); return 'own' + 'result', os.getppid(), os.getcwd()"
        _, worker, folder = value(box, f"# ownsource\n{body}", "owninput", files={"f": b"ownfile"})
        held = b"".join(memory_of(worker))
        assert folder.encode() in held
        for word in (b"ownsource", b"owninput", b"ownfile", b"ownresult", b"ownoutput"):
            assert word not in held
        assert psutil.Process(worker).open_files() == []
