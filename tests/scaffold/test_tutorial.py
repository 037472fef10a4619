"""The tutorial and the README are followed as written, and what they quote is checked."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import PROJECT, read_submissions, run_grader, write_files

# A fenced block, with the file that the sentence before it says to save it as.
BLOCK = re.compile(r"(?:as `([\w./]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def blocks(page):
    return BLOCK.findall((PROJECT / page).read_text("utf-8"))


def run_shell(commands, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorial_leads_from_a_solution_to_feedback(tmp_path):
    printed = ""
    for file, language, text in blocks("docs/tutorial.md"):
        if file:
            write_files(tmp_path, {file: text})
        elif language == "sh":
            printed = run_shell(text, tmp_path)
        elif language == "tree":
            assert [name for name in text.split() if not (tmp_path / name).is_file()] == []
        elif language == "text":
            feedback = (path.read_text("utf-8") for path in tmp_path.glob("results/feedback/*"))
            shown = [line.rstrip() for line in "\n".join([printed, *feedback]).split("\n")]
            assert [line for line in text.splitlines() if line not in shown] == []
    scores = {name: row["score"] for name, row in read_submissions(tmp_path / "results").items()}
    assert scores == {"ada": 10, "ben": 4.5}
    assert "the prompt could say" in (tmp_path / "results/export/feedback/ben.html").read_text(
        "utf-8"
    )


def test_the_readme_shows_what_a_student_is_told(tmp_path):
    (_, _, rubric), (_, _, feedback), *_ = blocks("README.md")
    solution = "def average(marks):\n    return sum(marks) / len(marks)\n"
    files = {"grading.yaml": rubric, "solution.py": solution, "ben.py": solution.replace("/", "//")}
    run_grader("fixtures", cwd=write_files(tmp_path, files), check=True)
    told = run_grader("check", "ben.py", cwd=tmp_path).stdout
    assert [line for line in feedback.splitlines() if line.strip() not in told] == []
