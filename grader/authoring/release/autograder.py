"""Grading one submission on Gradescope. `run_autograder` starts this, and covers its failure."""

import os
import subprocess
import sys
from pathlib import Path

from grader.authoring.release.portable import withheld_suites
from grader.common.errors import GraderError
from grader.common.text import log_line
from grader.fixtures.files import FOLDER
from grader.grading import Grader
from grader.grading.single import Checked, checked, grade_one
from grader.intake import Refused, find_one, read_files
from grader.report.check import Check, check_text
from grader.report.gradescope import results_json
from grader.rubric import load_rubric
from grader.rubric.files import RUBRIC
from grader.rubric.model import Rubric
from grader.sandbox.layers import Layers, confines_files, level

ASSIGNMENT = "assignment"
_NOBODY = 65534
_TRY_READING = "import sys, grader.grading; [open(name, 'rb').close() for name in sys.argv[1:]]"


def main(root: Path, out: Path) -> None:
    rubric = load_rubric(root / "source" / ASSIGNMENT / RUBRIC)
    # Opened while we may still write there. Students' processes inherit no descriptor.
    with out.open("w", encoding="utf-8") as results:
        graded, layers = _grade(rubric, root)
        outcome, confinement = Check("the submission", rubric, graded), _confinement(layers, rubric)
        results.write(results_json(outcome, confinement))
    # Only staff see what is printed.
    print(check_text(outcome))
    for flag in outcome.checked.result.flags:
        print(log_line(f"Look at this ({flag.kind}): {flag.message}"))
    print(f"Confinement: {confinement}")


def _grade(rubric: Rubric, root: Path) -> tuple[Checked, Layers]:
    folder = root / "submission"
    submission = find_one(folder)
    with Grader(rubric, private=[folder]) as grader:
        try:
            files = read_files(submission)
        except Refused:
            return grade_one(rubric, folder, list(rubric.questions), None), grader.sandbox.layers
        # The answers are now in memory. The worker, started as root, goes; the next is not root.
        grader.close()
        _give_up_root(rubric, root)
        graded = checked(grader, submission.student, grader.assess(files), named=True)
        return graded, grader.sandbox.layers


def _give_up_root(rubric: Rubric, root: Path) -> None:
    """Where there is no Landlock, owners and modes alone keep students' code from the answers."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return
    # The metadata has the results of earlier submissions, hidden tests included.
    secrets = (rubric.path, rubric.folder / FOLDER, root / "submission_metadata.json")
    for path in filter(Path.exists, (*secrets, root / "results")):
        path.chmod(path.stat().st_mode & 0o700)
    trial = [sys.executable, "-I", "-c", _TRY_READING, *map(str, rubric.data_files.values())]
    try:
        subprocess.run(
            trial, user=_NOBODY, group=_NOBODY, extra_groups=[], capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        # This Python is installed where only root can read it.
        return
    os.setgroups([])
    os.setgid(_NOBODY)
    os.setuid(_NOBODY)


def _confinement(layers: Layers, rubric: Rubric) -> str:
    words = level(layers)
    if sys.platform == "linux" and os.geteuid() == _NOBODY:
        words += ", as an unprivileged user"
        # The tests run as that same user, so their files cannot be closed to it.
        exposed = "the hidden tests" if withheld_suites(rubric) else ""
    else:
        exposed = "the answers and change results"
    if exposed and not confines_files(layers):
        words += f". WARNING: students' code could read {exposed}"
    return words


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:3]))
    except GraderError as error:
        sys.exit(f"Error: {error}")
