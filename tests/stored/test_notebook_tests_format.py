"""Notebooks' tests of format 1, as `init` wrote them for nbgrader and Otter. Never edit them."""

import shutil
from pathlib import Path

import pytest

from grader.rubric import load_rubric
from tests.scaffold.test_moving import scores


@pytest.mark.parametrize(
    ("tool", "slip", "right", "wrong"),
    [
        ("nbgrader", ("rate * km", "rate + km - 1"), {"fare": 2, "total": 2}, {"total": 1}),
        ("otter", ("randrange(1000)", "randrange(10)"), {"q1": 3, "q2": 2}, {"q1": 1, "q2": 2}),
    ],
)
def test_they_give_the_same_marks(tmp_path, tool, slip, right, wrong):
    folder = shutil.copytree(Path(__file__).with_name("notebook-tests-1") / tool, tmp_path / tool)
    rubric = load_rubric(folder / "grading.yaml")
    solved = {path.name: path.read_text() for path in folder.glob("reference/*")}
    assert scores(rubric, solved) == right
    assert scores(rubric, {name: text.replace(*slip) for name, text in solved.items()}) == wrong
