import signal
import subprocess
import sys

import pytest

from tests.support import GRADER, TAKEAWAY, write_files


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("watched", ["work/answer.py", "work"])
def test_each_save_is_checked_and_an_error_does_not_end_the_watch(kit, watched):
    def next_report():
        return "".join(iter(lambda: line_unless_waiting(process.stdout), ""))

    write_files(kit, {"work/answer.py": "def can_win(n):\n    return True\n"})
    with subprocess.Popen(
        [*GRADER, "check", watched, "--watch"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        # A shell's background jobs, and so their children, ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert "Not passed" in next_report()
            (kit / "grading.yaml").rename(kit / "away")
            write_files(kit, {"work/answer.py": "def can_win(n):\n    return False\n"})
            assert "Error: grading.yaml" in next_report()
            (kit / "away").rename(kit / "grading.yaml")
            # As editors save: write another file, and rename it.
            write_files(kit, {"saved": TAKEAWAY})
            (kit / "saved").replace(kit / "work/answer.py")
            assert "Passed: 4 of the 4" in next_report()
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0
        finally:
            process.kill()


def line_unless_waiting(stream):
    line = stream.readline()
    return "" if line.startswith("Watching") else line
