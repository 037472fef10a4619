"""Gradescope's zip with a stamp of format 1. It holds two empty scripts, and is never edited."""

import shutil
import zipfile
from pathlib import Path

import pytest

from grader.authoring.release.output import write_autograder


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_new_release_keeps_the_zip_only_if_it_was_edited(tmp_path, is_edited):
    folder = shutil.copytree(Path(__file__).with_name("autograder-1"), tmp_path / "stored")
    path = folder / "autograder.zip"
    content = path.read_bytes()
    if is_edited:
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("notes.txt", "Mine.")
    kept = write_autograder(folder, content)
    assert kept == (folder / "autograder-edited-1.zip" if is_edited else None)
