from decimal import Decimal

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.common.errors import GraderError
from grader.fixtures.inputs import listed_cases
from grader.rubric import document, in_dependency_order, load_rubric, select_questions
from grader.rubric.model import Rubric, TimesReference
from grader.sandbox.case import pack_inputs
from tests.fixtures.assignments import assignment, group
from tests.support import PROJECT

EVERY_KEY = """\
format: 1
title: no
seed: 010
python: venv
limits: {cpu: 20x, wall: 1e1, memory_mb: 64, result_mb: 1, scratch_mb: 1, scratch_files: 2}
deadline:
  due: 2030-03-14 23:59
  timezone: Europe/London
  grace_minutes: 5
  penalty_per_day: 2.5
  max_penalty: 50
  extensions: {007: 2030-03-16T12:00:00+01:00}
questions:
  1:
    function: on
    aliases: off
    reference: reference\\one.py
    raises: ValueError
    data: [words.txt]
    compare: {tolerance: 1e-9, ignore_order: yes}
    size: {generator: build, largest: 50}
    criteria:
      a: &a
        marks: 0.1
        hidden: no
        recursion: 2000
        cases:
          - values: [1e3, 1_000, 0x10, -2, .5, -.inf, true, ~, "no", "010", word, 2030-01-01]
          - calls:
              - [1, [2, 3], {4: five}]
              - on((1, 2), {3}, b"x", None)
              - ()
      b: {<<: *a, marks: 0.2, proportional: true}
      c: {marks: 0, total_cpu: 1.5x, needs: a}
      d: {marks: 0, method: bottom_up}
      e: {marks: 0, growth: O(n log n)}
      f: {marks: 0, code: {forbid_calls: sorted, require_imports: [os.path]}}
      g: {marks: 0, written: 3.10}
      h: {marks: 0, manual: true, items: {tidy: 0}}
"""


def load(tmp_path, content):
    path = tmp_path / "grading.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_rubric(path)


def dump(rubric):
    return rubric.model_dump(mode="json", exclude_unset=True)


def calls(rubric, name="1"):
    sources = rubric.questions[name].criteria["a"].cases
    return [case.arguments for source in sources for case in listed_cases(source, "f")]


def test_settings_are_read_as_their_own_type(tmp_path):
    rubric = load(tmp_path, EVERY_KEY)
    question = rubric.questions["1"]
    assert (rubric.title, rubric.seed, rubric.limits.wall) == ("no", 10, 10.0)
    assert rubric.limits.cpu == TimesReference(times=20)
    assert list(rubric.deadline.extensions) == ["007"]
    assert (question.function, question.aliases) == ("on", ["off"])
    assert question.reference == "reference/one.py"
    assert question.compare.tolerance == 1e-9
    assert question.criteria["a"].hidden is False
    assert question.criteria["g"].written.heading == "3.10"
    assert question.max_score == Decimal("0.3")
    assert question.criteria["b"].cases == question.criteria["a"].cases


def test_arguments_are_read_as_in_python(tmp_path):
    values = [1000.0, 1000, 16, -2, 0.5, -float("inf"), True, None, "no", "010", "word"]
    expected = [(value,) for value in (*values, "2030-01-01")]
    expected += [(1, [2, 3], {4: "five"}), ((1, 2), {3}, b"x", None), ()]
    assert repr(calls(load(tmp_path, EVERY_KEY))) == repr(expected)


@pytest.mark.parametrize(
    "text", [EVERY_KEY, (PROJECT / "grading.yaml").read_text("utf-8")], ids=len
)
def test_a_dump_reads_back_the_same(tmp_path, text):
    rubric = load(tmp_path, text)
    assert Rubric.model_validate(dump(rubric)).at(rubric.path) == rubric
    assert load(tmp_path, yaml.safe_dump(dump(rubric))) == rubric


ARGUMENTS = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["1e3", "None", "no", "09", "(a", "inf", "<<"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(st.integers() | st.text(), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=50, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(ARGUMENTS, min_size=1, max_size=3))
def test_any_arguments_survive_a_dump(tmp_path, values):
    question = {"function": "f", "criteria": {"a": group(cases={"values": values})}}
    rubric = Rubric.model_validate({"questions": {"1": question}})
    again = load(tmp_path, yaml.safe_dump(dump(rubric)))
    assert pack_inputs(calls(again)) == pack_inputs([value] for value in values)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_however_it_was_saved(tmp_path, encoding, newline):
    text = EVERY_KEY.replace("title: no", "title: Café")
    assert load(tmp_path, text.replace("\n", newline).encode(encoding)) == load(tmp_path, text)


def test_pasted_from_a_web_page(tmp_path):
    pasted = EVERY_KEY.replace("  ", "\xa0\xa0").replace("written: 3.10", "written:\xa0“3.10”")
    assert load(tmp_path, pasted) == load(tmp_path, EVERY_KEY)


def test_without_the_c_library(tmp_path, monkeypatch):
    fast = load(tmp_path, EVERY_KEY)
    monkeypatch.setattr(document, "_LOADER", yaml.BaseLoader)
    assert load(tmp_path, EVERY_KEY) == fast


def test_selecting_questions():
    rubric = load_rubric(PROJECT / "grading.yaml")
    assert select_questions(rubric, []) == ["coingame", "takeaway"]
    assert select_questions(rubric, ["takeaway", "coingame", "takeaway"]) == list(rubric.questions)
    for slip in ("take_away", "can_win"):
        with pytest.raises(GraderError, match="did you mean `takeaway`"):
            select_questions(rubric, [slip])


def test_prerequisites_come_first(tmp_path):
    criteria = {
        "a": group(),
        "b": group(needs=["e", "d"]),
        "c": group(),
        "d": group(),
        "e": group(),
    }
    question = assignment(tmp_path, criteria=criteria).questions["q"]
    assert in_dependency_order(question) == ["a", "d", "e", "b", "c"]
