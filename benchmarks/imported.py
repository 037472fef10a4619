"""Assignments that are written for nbgrader or Otter, and that grader imports.

The nbgrader course is read from a clone of 219project/num_meth_nbgrader. None of it is kept here.
"""

import json
import subprocess
from pathlib import Path

from benchmarks.courses import notebook, write

NUMERICAL = (
    *("quadratic/quadratic", "LagrangeInterpolator/LagrangeInterpolator", "LU/LU", "QR/QR"),
    *("Eigenvalues/eigenvalues", "LSQ/LSQ", "ODE_IVP/ode_ivp", "SquareWell/SquareWell"),
    "newton_iter/newton_iter",
)
QUESTIONS = 20
SET_UP_SECONDS = 3
_SET_UP = f"""\
import time
ready = time.process_time() + {SET_UP_SECONDS}
while time.process_time() < ready:
    numbers = sorted(n * 7919 % 1000 for n in range(1000))
"""


def numerical_source(clone: Path, name: str) -> str:
    """Return one of the course's source notebooks. A test with no points is given one."""
    command = ["git", "-C", str(clone), "show", f"HEAD:TestCourse/source/{name}.ipynb"]
    return subprocess.check_output(command).decode().replace('"points": 0,', '"points": 1,')


def signed(source: str, student: int) -> str:
    """Return nbgrader's source notebook as a student's, unlike any other in each of its answers."""
    document = json.loads(source)
    for cell in document["cells"]:
        if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution"):
            cell["source"] = f"student = {student}\n" + "".join(cell["source"])
    return json.dumps(document)


def otter_homework(folder: Path, size: int) -> Path:
    """Write a master notebook with a slow first cell, and a class that answers it rightly."""
    master = [("raw", "# ASSIGNMENT CONFIG\ngenerate: true\ntests: {ok_format: false}")]
    master.append(("code", _SET_UP))
    answers = []
    for number in range(1, QUESTIONS + 1):
        name, total = f"total{number}", sum(range(0, 1000, number))
        answer = f"{name} = sum(numbers[::{number}])"
        master += [
            ("raw", f"# BEGIN QUESTION\nname: q{number}"),
            ("raw", "# BEGIN SOLUTION"),
            ("code", f"{answer} # SOLUTION"),
            ("raw", "# END SOLUTION"),
            ("raw", "# BEGIN TESTS"),
            ("code", f"def test_sign({name}):\n    assert {name} > 0"),
            ("code", f"# HIDDEN\ndef test_value({name}):\n    assert {name} == {total}"),
            ("raw", "# END TESTS"),
            ("raw", "# END QUESTION"),
        ]
        answers += [answer, f'grader.check("q{number}")']

    def handed_in(student: int) -> str:
        opening = f"import otter\ngrader = otter.Notebook()\nstudent = {student}"
        return json.dumps(notebook(("code", cell) for cell in (opening, _SET_UP, *answers)))

    work = {f"class/s{student:05}.ipynb": handed_in(student) for student in range(size)}
    return write(folder, {"homework.ipynb": json.dumps(notebook(master)), **work})
