import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from tests.fixtures.assignments import command, group
from tests.support import PROJECT

PUBLISHED = (PROJECT / "docs/rubric.schema.json").read_text("utf-8")
SCHEMA = json.loads(PUBLISHED)
KEYS = [item for part in (SCHEMA, *SCHEMA["$defs"].values()) for item in part["properties"].items()]


def accepts(criterion, **keys):
    question = {"function": "f", "criteria": {"a": criterion}, **keys}
    return Draft202012Validator(SCHEMA).is_valid({"questions": {"q": question}})


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(SCHEMA)
    assert json.loads(command("schema").output) == SCHEMA, "grader schema > docs/rubric.schema.json"


def test_every_key_is_described_here_and_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PROJECT.glob("docs/*.md"))
    assert [name for name, key in KEYS if not key.get("description")] == []
    assert [name for name, _ in KEYS if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    "folder", [".", "examples/sequences", "grader/authoring/scaffold/template"]
)
def test_our_rubrics_are_valid(folder):
    rubric = yaml.safe_load((PROJECT / folder / "grading.yaml").read_text("utf-8"))
    assert list(Draft202012Validator(SCHEMA).iter_errors(rubric)) == []


def test_shorthands_are_valid():
    assert accepts(group(cpu="20x", needs="b"), size="n", aliases="g")
    assert accepts({"marks": 0.5, "method": "bottom_up"})
    assert accepts({"marks": 1, "written": "Q2"})
    assert accepts({"marks": 1, "hidden": True, "cases": []})


@pytest.mark.parametrize(
    "criterion",
    [
        group(-1),
        group(mraks=1),
        group(cpu="fast"),
        group(manual=True),
        group(cases={}),
        {"marks": 1},
    ],
)
def test_mistakes_are_not(criterion):
    assert not accepts(criterion)
