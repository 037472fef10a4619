"""A wrong rubric is refused with its file, line, key and remedy."""

import pytest

from grader.common.errors import GraderError
from grader.rubric import load_rubric

RUBRIC = """\
seed: 1
questions:
  q:
    function: f
    reference: ref.py
    criteria:
      a:
        marks: 2
        cases: {range: [1, 3]}
      b:
        marks: 1
        cases: {values: [4]}
"""
RANGE, VALUES, MARKS, FUNCTION = "{range: [1, 3]}", "{values: [4]}", "marks: 2", "function: f"


def under(line, *more):
    indent = "\n    " if line == FUNCTION else "\n        "
    return line, indent.join([line, *more])


def criterion(text):
    return VALUES, f"{VALUES}\n      c: {{marks: 1, {text}}}"


def top(text):
    return "seed: 1", f"seed: 1\n{text}"


def refusal(tmp_path, text):
    path = tmp_path / "grading.yaml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(GraderError) as caught:
        load_rubric(path)
    assert str(caught.value).startswith(str(path))
    return str(caught.value)


@pytest.mark.parametrize(
    ("change", "line", "words"),
    [
        (
            (MARKS, "mraks: 2"),
            8,
            "`questions.q.criteria.a.mraks` is unknown; did you mean `marks`?",
        ),
        ((RANGE, "{rnage: [1, 3]}"), 9, "did you mean `range`?"),
        ((RANGE, "[{values: [1]}, {rnage: [1, 3]}]"), 9, "did you mean `range`?"),
        (top("limits: {memroy_mb: 5}"), 2, "did you mean `memory_mb`?"),
        (under(FUNCTION, "size: {largets: 5}"), 5, "did you mean `largest`?"),
        (criterion("written: {haeding: x}"), 13, "did you mean `heading`?"),
        (top("zzz: 1"), 2, "choose from `format`"),
        (under(MARKS, "marks: 3"), 9, "`marks` is given twice, here and on line 8"),
        (("      b:", "      a:"), 10, "`a` is given twice"),
        ((MARKS, "marks: -2"), 8, "of 0 or more"),
        ((MARKS, "marks: yes"), 8, "Write a number"),
        ((MARKS, "marks: .nan"), 8, "Write a number"),
        ((MARKS, "marks: nan"), 8, "Write a number"),
        ((MARKS, "marks: 1,5"), 8, "Write a number"),
        ((MARKS, "marks:"), 8, "has no value"),
        ((MARKS, "title: x"), 7, "a.marks` is missing"),
        (criterion("manual: true, title: a, b c"), 13, "quotes round text that holds a comma"),
        ((RANGE, "[]"), 9, "is empty"),
        ((RANGE, "[]\n        hidden: true"), 9, "is empty"),
        ((VALUES, "{values: []}"), 12, "is empty"),
        ((RANGE, "{}"), 9, "exactly one of"),
        ((RANGE, "[1, 2]"), 9, "{values: [1, 2, 3]}"),
        ((RANGE, "{range: [3, 1]}"), 9, "the first number, then the last"),
        ((RANGE, "{range: [1, 10,000]}"), 9, "the first number, then the last"),
        ((RANGE, "{range: 1..3}"), 9, "Write a list"),
        ((RANGE, "{range: [1, 1e3]}"), 9, "a whole number"),
        ((RANGE, f"{{range: [1, {10**30}]}}"), 9, "Add `sample`"),
        ((RANGE, "{range: [1, 3], sample: 4}"), 9, "has only 3"),
        ((VALUES, "{values: [4], sample: 1}"), 12, "goes with `range`"),
        ((VALUES, "{calls: [1, 2]}"), 12, "not a call"),
        ((VALUES, "{calls: ['f(1) + 1']}"), 12, "not a call"),
        ((VALUES, "{calls: ['g(1)']}"), 12, "Call `f`"),
        ((VALUES, "{values: [no]}"), 12, "Write true or false, or put it in quotes"),
        ((VALUES, "{values: [010]}"), 12, "no leading zero"),
        ((VALUES, "{values: [1,000]}"), 12, "no leading zero"),
        ((VALUES, "{values: [1:30]}"), 12, "a plain number"),
        ((VALUES, "{calls: [[1, None]]}"), 12, "Write null"),
        ((VALUES, "{values: [(1, 2)]}"), 12, "a tuple"),
        ((VALUES, "{values: [−1]}"), 12, "minus"),
        (under(MARKS, "needs: [a]"), 9, "cycle: a needs a"),
        (under(MARKS, "needs: [bb]"), 9, "did you mean `b`?"),
        (under(MARKS, "needs: [b, b]"), 9, "twice"),
        (under(MARKS, "cpu: fast"), 9, "such as 20x"),
        (under(MARKS, "cpu: 0"), 9, "above 0"),
        (under(MARKS, "hidden: maybe"), 9, "true or false"),
        (under(MARKS, "manual: true"), 9, "cannot go with `cases`"),
        (under(MARKS, "items: {x: 2}"), 9, "no effect without `written` or `manual`"),
        (criterion("title: x"), 13, "what earns its marks"),
        (criterion("total_cpu: 1"), 13, "groups in `needs`"),
        (criterion("total_cpu: 1, needs: a, cpu: 1"), 13, "no effect without `cases`"),
        (criterion("method: [memoized]"), 13, "did you mean `memoised`?"),
        (criterion("growth: linear"), 13, "O(n log n)"),
        (criterion("growth: O(n)"), 13, "`size`"),
        (criterion("code: {}"), 13, "has no rule"),
        (criterion("manual: false"), 13, "only be `true`"),
        (criterion("manual: true, items: {x: 2}"), 13, "add up to 2, but `marks` is 1"),
        ((FUNCTION, "function: f(n)"), 4, "not a Python name"),
        (("  q:", "  ../q:"), 3, "cannot be a name"),
        (under(FUNCTION, "compare: {checker: check}"), 5, "file.py:function"),
        (under(FUNCTION, "compare: {checker: 'no.py:f'}"), 5, "no.py, which is not there"),
        (under(FUNCTION, "compare: {checker: 'c.py:f', tolerance: 1}"), 5, "decides alone"),
        (top("deadline: {due: 2030-03-14}"), 2, "a date and a time"),
        (top("deadline: {due: 2030-03-14 12:00, timezone: Mars}"), 2, "not a known zone"),
        (top("deadline: {due: 2030-03-14 12:00, max_penalty: 101}"), 2, "percentage"),
        (("    function", "\tfunction"), 4, "tab"),
        (top("title: a: b"), 2, "not valid YAML"),
        (top("title: !!python/object/apply:print [1]"), 2, "tag"),
        (top("title: a\x07"), 2, "control character"),
        (("seed: 1", "```yaml"), 1, "Markdown fence"),
    ],
)
def test_one_thing_wrong(tmp_path, change, line, words):
    message = refusal(tmp_path, RUBRIC.replace(*change))
    assert f", line {line}: " in message
    assert words in message
    assert "\n" not in message


def test_a_cycle_is_spelt_out(tmp_path):
    text = RUBRIC.replace(*under(MARKS, "needs: b")).replace(*under("marks: 1", "needs: a"))
    assert "a needs b needs a" in refusal(tmp_path, text)


def test_hidden_samples_need_a_seed(tmp_path):
    text = RUBRIC.replace("seed: 1\n", "").replace(RANGE, "{range: [1, 9], sample: 2}")
    assert "no `seed`" in refusal(tmp_path, text.replace(*under(MARKS, "hidden: true")))


def test_every_problem_is_listed_in_order(tmp_path):
    text = RUBRIC.replace("marks: 1", "marks: x").replace(*top("titel: x"))
    first, second = refusal(tmp_path, text).split("\n")
    assert "line 2" in first
    assert "line 12" in second


def test_a_checker_must_be_defined_and_is_not_run(tmp_path):
    (tmp_path / "c.py").write_text("raise SystemExit\ndef close(a, b, c): pass\n")
    text = RUBRIC.replace(*under(MARKS, "compare: {checker: 'c.py:clos'}"))
    assert "did you mean `close`?" in refusal(tmp_path, text)


def test_a_checker_may_not_share_the_reference_file(tmp_path):
    (tmp_path / "ref.py").write_text("def f(n): pass\n")
    text = RUBRIC.replace(*under(FUNCTION, "compare: {checker: './ref.py:f'}"))
    assert "a file of its own" in refusal(tmp_path, text)


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(30))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is not a rubric"),
        ("- 1", "is not a rubric"),
        ("questions: {}", "is empty"),
        ("format: 2\nnovelty: 1", "Upgrade grader"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: " + "[" * 50 + "]" * 50, "nested"),
        ("a: &a [*a]", "expands"),
        (LAUGHS, "expands"),
        ("#" * 5_000_000, "over 4 MiB"),
    ],
    ids=lambda value: value[:12],
)
def test_files_that_are_no_rubric(tmp_path, text, words):
    assert words in refusal(tmp_path, text)


def test_a_missing_file_says_how_to_start(tmp_path):
    with pytest.raises(GraderError, match="grader init"):
        load_rubric(tmp_path / "grading.yaml")
