"""An assignment and its kit, with a manifest of format 1. They are never edited.

Their fixtures have sizes, known mistakes, hidden data and a sealed variable. The kit's wheel,
README and workflows are left out.
"""

import shutil
from pathlib import Path

import pytest

from grader.fixtures import load_fixtures
from grader.rubric import load_rubric
from tests.fixtures.assignments import command


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("kit-1"), tmp_path / "stored"))


def test_a_new_release_replaces_only_what_the_manifest_lists():
    def release():
        return command("release", "--rubric", "course/grading.yaml", "--out", "kit", "--only=mean")

    starter = Path("kit/work.py").read_bytes()
    Path("kit/work.py").write_text("mean = 1\n")
    assert "work.py: is not as `grader release` wrote it" in release().output
    Path("kit/work.py").write_bytes(starter)
    Path("kit/notes.txt").write_text("Mine.")
    assert release().exit_code == 0
    assert Path("kit/notes.txt").exists() and not Path("kit/fixtures/add/seen.json").exists()


@pytest.mark.parametrize(("mean", "status"), [("333 / 8", 0), ("41.5", 1)])
def test_the_kit_still_checks_a_sealed_variable(mean, status):
    Path("answer.py").write_text(f"mean = {mean}\n")
    checked = command("check", "answer.py", "--rubric", "kit/grading.yaml", "--only=mean")
    assert checked.exit_code == status, checked.output


def test_sizes_known_mistakes_and_hidden_data_open():
    fixtures = load_fixtures(load_rubric(Path("course/grading.yaml")), "add")
    assert (fixtures.sizes[-1].n, fixtures.sizes[-1].arguments) == (40, (list(range(40)),))
    assert list(fixtures.groups["unseen"].decided.hidden_data) == ["exam.txt"]
    Path("answer.py").write_text("def add(numbers):\n    return numbers[0]\n")
    checked = command("check", "answer.py", "--rubric", "course/grading.yaml", "--only=add")
    assert "You stop after the first item." in checked.output
