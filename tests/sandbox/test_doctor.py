import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from grader.grading import limits
from grader.sandbox import seatbelt
from grader.sandbox.access import Access
from grader.sandbox.layers import available_layers, confines_calls, confines_files
from tests.support import run_grader


@pytest.mark.skipif(
    not (confines_files(available_layers()) and confines_calls(available_layers())),
    reason="needs every layer",
)
def test_doctor_says_what_a_missing_layer_leaves_open():
    assert run_grader("doctor").returncode == 0
    done = run_grader("doctor", env={"GRADER_WITHOUT": "landlock,sandbox-exec"})
    assert done.returncode == 1
    assert re.search(r"read your files +OPEN", done.stdout)
    assert "--allow-unconfined" in done.stdout


def test_an_unknown_layer_is_refused():
    done = run_grader("doctor", env={"GRADER_WITHOUT": "landlok"})
    assert (done.returncode, "landlock" in done.stderr) == (2, True)


def test_a_slow_machine_is_reported(sandbox, monkeypatch):
    monkeypatch.setattr(limits, "_YARDSTICK_SECONDS", 1e-5)
    assert "times slower" in limits.slow_machine_notice(sandbox)
    monkeypatch.setattr(limits, "_YARDSTICK_SECONDS", 1e3)
    assert limits.slow_machine_notice(sandbox) is None


def test_the_macos_profile_quotes_paths_and_hides_only_what_lies_inside_a_root(sandbox):
    access = Access(("/course/.venv/lib",), ("/course", "/course/.venv/lib/x"), (), '/t/a"b')
    profile = seatbelt.profile(sandbox.interpreter, access)
    assert re.findall(r"\(deny file-read-data (.*)\)", profile) == [
        '(subpath "/course/.venv/lib/x")'
    ]
    assert '(subpath "/t/a\\"b")' in profile


def test_the_macos_profile_lets_the_sandboxs_own_code_be_read_in_a_hidden_package(sandbox):
    package = Path(seatbelt.BOOT).resolve().parents[2]
    access = Access((str(package.parent),), (str(package),), (), "/scratch")
    profile = seatbelt.profile(sandbox.interpreter, access)

    def decision(path):
        """The last rule that names the operation itself holds, whatever wildcards say."""
        named = re.findall(r"\((allow|deny) [^(]*file-read-data(.*)", profile)
        subpaths = [(say, one) for say, rest in named for one in re.findall(r'path (".*?")', rest)]
        return [say for say, one in subpaths if path.is_relative_to(json.loads(one))][-1]

    assert decision(package / "sandbox/child/boot.py") == "allow"
    assert decision(package / "api.py") == "deny"
    assert decision(package.parent / "other.py") == "allow"
    sysctls = tuple(re.findall(r'sysctl-name-prefix "(.*?)"', profile))
    assert "(allow sysctl-read)" not in profile
    assert "hw.ncpu".startswith(sysctls)
    assert not "kern.procargs2".startswith(sysctls)


def test_a_program_on_a_thread_as_outside_linux_does_not_wait_for_the_main_thread():
    code = (
        "import threading, unittest.mock\nfrom grader.sandbox.child.script import _wind_up\n"
        "thread = threading.Thread(target=_wind_up, args=[unittest.mock.Mock()])\n"
        "thread.start()\nthread.join()\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
