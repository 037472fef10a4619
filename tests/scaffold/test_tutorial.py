"""The tutorial's commands are run as written, and what it quotes is checked."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from grader.fixtures import load_fixtures
from grader.rubric import load_rubric
from tests.support import PROJECT, read_submissions

TUTORIAL = (PROJECT / "docs/tutorial.md").read_text("utf-8")
EXAMPLE = PROJECT / "examples/sequences"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


def scores(results):
    return {name: one["score"] for name, one in read_submissions(results).items()}


def test_following_it(tmp_path):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    (tmp_path / "solution.py").write_text(blocks("python")[0], encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks("sh"))],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert scores(tmp_path / "week1/results") == {"ada": 10}
    assert scores(tmp_path / "week2/results") == {"imani": 10, "jonas": 4.5}
    feedback = (tmp_path / "week2/results/feedback/jonas.txt").read_text("utf-8")
    for line in TUTORIAL.splitlines()[-2:]:
        assert line.strip() in feedback


def test_its_excerpts_are_from_the_example():
    files = ("grading.yaml", "checkers.py", "reference/sequences.py")
    text = "".join((EXAMPLE / name).read_text("utf-8") for name in files)
    assert [one for one in blocks("yaml") + blocks("python")[1:] if one not in text] == []


def test_the_right_submission_needs_the_tolerance_and_the_checker():
    rubric = load_rubric(EXAMPLE / "grading.yaml")
    imani = runpy.run_path(str(EXAMPLE / "submissions/imani.py"))
    for name, question in rubric.questions.items():
        cases = load_fixtures(rubric, name).groups["unseen"].cases
        assert any(imani[question.function](*case.arguments) != case.expected for case in cases)
