import subprocess
import sys

from tests.release.kits import copy_of_kit
from tests.support import GOOD, TAKEAWAY, assess, notebook, verdicts, write_files


def run_python(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_each_check_in_a_script_sees_the_function_as_it_is_then(tmp_path):
    script = f"""\
from grader import check
def can_win(n):
    return 1 / 0
check(can_win)
print("-----")
{TAKEAWAY}
if __name__ == "__main__":
    check(can_win)
"""
    kit = write_files(copy_of_kit(tmp_path), {"mine.py": script})
    first, second = run_python(kit, "mine.py").split("-----")
    assert "ZeroDivisionError" in first and "line 3" in first
    assert "Passed: 4 of the 4 marks" in second


def test_a_function_with_no_source_is_explained(tmp_path):
    typed = f"exec({TAKEAWAY!r}); from grader import check; check(can_win)"
    assert "cannot be found" in run_python(copy_of_kit(tmp_path), "-c", typed)


def test_the_readmes_cells_are_harmless_when_graded():
    cells = ["%pip install -q ./grader.whl", GOOD + "from grader import check\ncheck(coingame_dp)"]
    found = verdicts(assess({"a.ipynb": notebook(*cells)}))
    assert found.pop("proof") == "pending"
    assert set(found.values()) == {"passed"}
