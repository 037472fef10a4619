"""This module grades one submission on Gradescope.

`run_autograder` starts it, and covers its failure. Gradescope may have no Landlock. So this process
stays root, students' code runs as another user, and file permissions keep the answers from it. All
that a student sees comes from a first pass, which ends before any hidden file is opened, so code
cannot carry a hidden input into feedback.
"""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.text import log_line
from grader.fixtures import load_fixtures
from grader.fixtures.files import FOLDER
from grader.grading import Grader
from grader.grading.single import Checked, grade_one, score_one
from grader.intake import Refused, find_one, read_files
from grader.report.check import Check, check_text
from grader.report.gradescope import results_json, unscored_json
from grader.rubric import load_rubric
from grader.rubric.files import RUBRIC
from grader.rubric.model import Rubric
from grader.sandbox import Sandbox
from grader.sandbox.accounts import STUDENTS, TESTS, separate_users
from grader.sandbox.layers import Layer, Layers, confines_calls, confines_files, level

# The folders of the zip that hold the whole assignment, and the part of it that students may see.
ASSIGNMENT, PUBLIC = "assignment", "public"


def main(root: Path, out: Path) -> None:
    whole, public = (load_rubric(root / "source" / name / RUBRIC) for name in (ASSIGNMENT, PUBLIC))
    with Sandbox() as sandbox:
        layers = sandbox.layers
    as_other_user = Layer.FORK in layers and _can_switch_user()
    confinement = level(layers) + (", as an unprivileged user" if as_other_user else "")
    # Only staff see what is printed.
    print(f"Confinement: {confinement}")
    questions = public.questions.values()
    has_hidden = any(criterion.hidden for q in questions for criterion in q.criteria.values())
    if danger := _danger(layers, as_other_user, has_hidden):
        print(f"Not graded: {danger} Export the submissions, and run `grader grade` on them.")
        out.write_text(unscored_json(danger), encoding="utf-8")
        return

    if as_other_user:
        # The metadata has the results of earlier submissions, hidden tests included.
        for path in (whole.folder, root / "submission_metadata.json", root / "results"):
            if path.exists():
                path.chmod(path.stat().st_mode & 0o700)
        separate_users()
    passes = []
    for rubric in (public, whole) if has_hidden else (whole,):
        if as_other_user:
            _set_permissions(rubric)
        passes.append(Check("the submission", rubric, _grade(rubric, whole, root / "submission")))
    shown, final = passes[0], passes[-1]
    out.write_text(results_json(shown, final, confinement), encoding="utf-8")
    print(check_text(final))
    for flag in final.checked.result.flags:
        print(log_line(f"Look at this ({flag.kind}): {flag.message}"))


def _can_switch_user() -> bool:
    """Return whether we are root, and another user can run this Python."""
    try:
        subprocess.run(
            [sys.executable, "-I", "-c", "import grader.sandbox.child.runner"],
            user=STUDENTS.user,
            group=STUDENTS.group,
            extra_groups=[],
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return False
    return os.geteuid() == 0


def _danger(layers: Layers, as_other_user: bool, has_hidden: bool) -> str:
    """Return why it is not safe to run students' code here, or nothing if it is."""
    if not (as_other_user or confines_files(layers)):
        return (
            "This machine has no Landlock, and cannot run code as another user, so a submission "
            "could read the answers and change its score."
        )
    if has_hidden and not confines_calls(layers):
        return (
            "This machine has no seccomp, so a submission could send the hidden cases out over "
            "the network."
        )
    return ""


def _grade(rubric: Rubric, whole: Rubric, folder: Path) -> Checked:
    submission = find_one(folder)
    try:
        files = read_files(submission)
    except Refused:
        return grade_one(rubric, folder, list(rubric.questions), None)
    with Grader(rubric, private=[folder]) as grader:
        tasks = grader.assignment.tasks
        for name, task in tasks.items():
            # The public edition lacks the known mistakes, whose hints students should still get.
            mistakes = load_fixtures(whole, name).known_mistakes
            tasks[name] = replace(task, fixtures=replace(task.fixtures, known_mistakes=mistakes))
        return score_one(grader, submission.student, grader.assess(files), named=True)


def _set_permissions(rubric: Rubric) -> None:
    """Let students' code read only the data, and the tests all but the rubric and fixtures."""
    for path in (rubric.folder, *rubric.folder.rglob("*")):
        os.chown(path, 0, TESTS.group)
        path.chmod(0o751 if path.is_dir() else 0o640)
    for path in filter(Path.exists, (rubric.path, rubric.folder / FOLDER)):
        path.chmod(path.stat().st_mode & 0o700)
    for path in rubric.data_files.values():
        path.chmod(0o644)


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:3]))
    except GraderError as error:
        sys.exit(f"Error: {error}")
