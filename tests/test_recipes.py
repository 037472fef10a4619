"""Each recipe is a valid rubric, and a part of the example that its heading links to."""

import re
import shutil

import pytest
import yaml

from grader.rubric import load_rubric
from tests.support import PROJECT

PAGE = (PROJECT / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"(?s)\(\.\./examples/(\w+)\).*?```yaml\n(.*?)```", PAGE))


def is_part_of(part, whole):
    if isinstance(part, dict):
        return all(key in whole and is_part_of(one, whole[key]) for key, one in part.items())
    return all(one in whole for one in part) if isinstance(part, list) else part == whole


def test_every_example_has_a_recipe():
    assert RECIPES.keys() == {path.parent.name for path in PROJECT.glob("examples/*/grading.yaml")}


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe(tmp_path, name):
    path = shutil.copytree(PROJECT / "examples" / name, tmp_path / name) / "grading.yaml"
    example = yaml.safe_load(path.read_text(encoding="utf-8"))["questions"]
    questions = yaml.safe_load(RECIPES[name])
    assert is_part_of(questions, example)
    for key, question in questions.items():
        if "reference" in example[key]:
            question["reference"] = example[key]["reference"]
    path.write_text(yaml.safe_dump({"seed": 1, "questions": questions}, sort_keys=False))
    assert list(load_rubric(path).questions) == list(questions)
