"""Slips at the command line lose nothing, and are explained."""

import os
import subprocess

import pytest

from tests.support import GRADER, write_files


def into_a_closed_pipe(course, *arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        subprocess.run([*GRADER, *arguments], cwd=course.path, stdout=pipe, check=True)


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe in another way")
def test_a_pipe_into_head_leaves_nothing_half_done(course):
    into_a_closed_pipe(course, "mark", "ada", "proof", "4")
    assert course.published("ada")["score"] == 9


@pytest.mark.parametrize("command", ["export csv --results", "pack alan --out", "verify --rubric"])
def test_a_path_that_cannot_be_reached_is_explained(course, command):
    # Unlike a closed folder, an overlong name stops root too.
    assert "cannot be reached" in course.run(*command.split(), "x" * 300, status=2)


def test_a_students_folder_or_a_roster_given_as_a_path_is_pointed_out(course):
    write_files(course.path, {"ada/sums.py": "", "roster.csv": "id\nada\n"})
    said = " ".join(course.run("grade", "ada", "roster.csv", "--jobs", "1").split())
    assert "ada was taken as a class, though ada is a student" in said
    assert "roster.csv was taken as a submission" in said
