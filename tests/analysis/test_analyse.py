"""Verdicts, evidence and flags, through the whole pipeline."""

import json
from dataclasses import replace

import pytest

from grader.analysis import analyse, measure_growth
from grader.extract import extract, read_documents
from grader.fixtures import load_fixtures
from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from tests.support import GOOD, PROJECT, RUBRIC, TAKEAWAY, Markdown, assess, notebook, write_files

PUBLISHED = json.loads((PROJECT / "tests/published.json").read_text(encoding="utf-8"))[
    "coingame_dp"
]
TABLE = f"ANSWERS = { {int(n): tuple(answer) for n, answer in PUBLISHED.items()} }\n"
RESCANS = GOOD.replace(
    "[coins - take for take in (1, 2, 4) if take <= coins]",
    "[k for k in range(coins) if coins - k in (1, 2, 4)]",
)
COPIES = GOOD.replace("wins.append(bool(winning))", "wins, ways = wins + [bool(winning)], ways[:]")
SUMS = """
questions:
  total:
    function: total
    reference: reference.py
    size: {generator: size}
    criteria:
      cases: {marks: 1, cases: {calls: [[[1, 2], 3], [[], 1]]}}
      linear: {marks: 1, growth: O(n)}
      own: {marks: 1, code: {forbid_calls: [sum]}}
  factorial:
    function: factorial
    reference: reference.py
    criteria:
      cases: {marks: 1, cases: {range: [1, 15]}}
      recursive: {marks: 1, method: plain_recursion}
"""
REFERENCE = """
from math import factorial
def size(n): return list(range(n)), 2
def total(xs, k): return k * sum(xs)
"""


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    files = {"grading.yaml": SUMS, "reference.py": REFERENCE}
    rubric = load_rubric(write_files(tmp_path_factory.mktemp("sums"), files) / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as grader:
        yield grader


def answered(code, text):
    return assess({"hw.ipynb": notebook(code, Markdown(f"### Q3.2\n{text}"))})


def flags(assessment):
    return [flag.kind for flag in assessment.flags]


def analysed(source, run, question="coingame", passed=None):
    rubric = load_rubric(RUBRIC)
    asked = rubric.questions[question]
    bundle = read_documents({"answer.py": source.encode()})
    program = next(extract(bundle, asked.function).readings()).program
    fixtures = load_fixtures(rubric, question)
    passed = passed or dict.fromkeys(asked.groups, True)
    return analyse(asked, fixtures, bundle, None, None, program, run, passed)


def test_the_evidence_is_what_a_marker_can_check():
    findings = answered(GOOD, "One pass, so O(n).").findings
    reason, proof = findings["method"].evidence["reason"], findings["proof"]
    n = proof.evidence["points"][-1][0]
    assert reason.startswith(f"For n = {n}, the loop at cell 1, line 3 ran {n} times")
    assert (findings["method"].verdict, proof.verdict) == ("passed", "pending")
    assert proof.evidence["claimed"] == proof.evidence["measured"] == "O(n)"
    assert (proof.evidence["position"], proof.evidence["note"]) == ("hw.ipynb, cell 2, line 2", "")


def test_plain_recursion_is_told_how_often_it_ran(box):
    source = "def coingame_dp(n):\n    return n < 2 or coingame_dp(n - 1) + coingame_dp(n - 2)"
    finding = analysed(source, box.run).findings["method"]
    assert finding.verdict == "not_met"
    assert (
        "For n = 20, `coingame_dp` ran 21,891 times for 21 different arguments" in finding.message
    )


@pytest.mark.parametrize(
    ("code", "claim", "flagged"),
    [
        (RESCANS, "O(n)", True),
        (RESCANS, "O(n^2)", False),
        (GOOD, "O(n^2)", False),
        (GOOD, "O(1)", True),
    ],
    ids=["below", "equal", "above", "constant"],
)
def test_only_a_claim_below_the_measurement_is_flagged(code, claim, flagged, box):
    source = f"{code}\n# Q3.2\n# It takes {claim}."
    kinds = [flag.kind for flag in analysed(source, box.run).flags]
    assert kinds == ["complexity_mismatch"] * flagged


def test_copies_beside_a_written_bound_are_a_note_and_nothing_more(box):
    analysis = analysed(f"{COPIES}\n# Q3.2\n# O(n)", box.run)
    evidence = analysis.findings["proof"].evidence
    assert evidence["note"].endswith("is counted: see line 6.")
    assert (evidence["measured"], analysis.method, analysis.flags) == ("O(n)", "bottom_up", ())


def test_a_table_in_a_data_file_is_a_table():
    source = (
        "import json\nANSWERS = json.load(open('answers.json'))\n"
        "def coingame_dp(n):\n    return tuple(ANSWERS.get(str(n), ['Bob', 0]))"
    )
    assessment = assess({"answer.py": source, "answers.json": json.dumps(PUBLISHED)})
    assert flags(assessment) == ["lookup_table"]
    assert assessment.findings["small"].verdict == "pending"


def test_a_table_in_front_of_a_right_solution_goes_to_a_person():
    assessment = assess(
        TABLE + GOOD.replace(":\n", ":\n    if n in ANSWERS: return ANSWERS[n]\n", 1)
    )
    assert flags(assessment) == ["lookup_table"]
    assert assessment.findings["method"].verdict == "pending"
    assert assessment.findings["small"].verdict == "passed"


def test_checking_ones_answers_against_the_table_is_honest():
    checked = GOOD.replace(
        "    return", "    assert n not in ANSWERS or ANSWERS[n][1] == ways[n]\n    return"
    )
    assessment = assess(TABLE + checked)
    assert (flags(assessment), assessment.findings["method"].verdict) == ([], "passed")


def test_an_ordinary_answer_costs_two_jobs_and_an_unasked_question_none(box):
    jobs = []

    def run(job):
        jobs.append(job)
        return box.run(job)

    assert analysed(TAKEAWAY, run, "takeaway").findings == {}
    assert not jobs
    first = analysed(GOOD, run)
    job, untraced = jobs
    assert untraced.probe is None
    assert json.loads(job.inputs) == [[n] for n in job.options["sizes"]]
    assert analysed(GOOD, run) == first


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        "raise ValueError",
        "import os; os._exit(0)",
        "while True: pass",
        "exec('for _ in range(n): pass'); return n",
    ],
)
def test_code_that_cannot_be_followed_goes_to_a_person(body, box):
    source = f"def coingame_dp(n):\n    n += 1\n    {body}\n"
    analysis = analysed(source, box.run, passed={"small": "exec" in body})
    assert (analysis.method, analysis.findings["method"].verdict) == ("unclear", "pending")
    assert analysis.findings["proof"].evidence["measured"] is None


def test_malformed_notes_are_ignored(box):
    sound = {"input": 0, "end": "returned", "steps": 5, "lines": [], "functions": []}
    wrong = [
        {"input": "x"},
        {"steps": "9"},
        {"end": []},
        {"lines": [[1]]},
        {"input": 10**6},
        {"functions": [["f", 99, *[1] * 8]]},
    ]
    junk = (None, 3, "text", [], *({**sound, **change} for change in wrong))

    def run(job):
        seen = box.run(job)
        return replace(seen, notes=seen.notes + junk)

    assert analysed(GOOD, run) == analysed(GOOD, box.run)


def test_the_written_answer_is_found_without_code():
    findings = assess({"hw.ipynb": notebook(Markdown("### Q3.2\nIt is O(n)."))}).findings
    assert findings["proof"].evidence["claimed"] == "O(n)"
    assert findings["proof"].evidence["measured"] is None


@pytest.mark.parametrize(
    ("body", "linear", "own"),
    [
        ("t = 0\n    for x in xs: t += x\n    return k * t", "passed", "passed"),
        ("return k * sum(x for x in xs for y in xs if x is y)", "not_met", "not_met"),
        ("return k * sum(xs) if len(xs) < 3 else 1 / 0", "pending", "not_met"),
    ],
)
def test_growth_and_code_criteria_on_several_arguments(other, body, linear, own):
    findings = assess(f"def total(xs, k):\n    {body}\n", "total", other).findings
    assert (findings["linear"].verdict, findings["own"].verdict) == (linear, own)
    assert ("grows as O(n^2)" in findings["linear"].message) == (linear == "not_met")


def test_without_a_size_the_published_cases_show_the_method(other):
    source = "def factorial(n):\n    return 1 if n < 2 else n * factorial(n - 1)\n"
    finding = assess(source, "factorial", other).findings["recursive"]
    assert (finding.verdict, finding.evidence["measured"]) == ("passed", None)


def test_measures_the_growth_of_a_reference(box):
    program = next(extract(read_documents({"a.py": RESCANS.encode()}), "coingame_dp").readings())
    growth = measure_growth(
        program.program, load_fixtures(load_rubric(RUBRIC), "coingame"), box.run
    )
    assert growth.bound == "O(n^2)"
    assert list(growth.points) == sorted(growth.points) and len(growth.points) >= 6


SLOW = "def slow(n):\n    return n < 2 or slow(n - 1) + slow(n - 2)\n"
DECOY = (
    "def coingame_dp(n):\n    if WATCHED:\n        ways = [1, 1]\n        for _ in range(n):\n"
    "            ways.append(ways[-1] + ways[-2])\n        return ways[n]\n    return UNSEEN\n"
)


@pytest.mark.parametrize(
    ("watched", "unseen", "words"),
    [
        ("sys.gettrace()", "slow(n)", "`gettrace` at line 5"),
        ("vars(sys)['get' + 'trace']()", "slow(n % 9)", "other answers"),
        ("sys.getrecursionlimit() > 2000", "int(n)", "other answers"),
        ("sys.getrecursionlimit() > 2000", "sys.exit()", "other answers"),
    ],
)
def test_code_that_shows_the_probe_a_decoy_is_held(watched, unseen, words, box):
    source = f"import sys\n{SLOW}{DECOY}".replace("WATCHED", watched).replace("UNSEEN", unseen)
    findings = analysed(source, box.run).findings
    assert findings["method"].verdict == "pending"
    assert words in findings["method"].message
    assert findings["proof"].evidence["measured"] is None


def test_time_that_the_steps_do_not_account_for_is_held(box):
    def run(job):
        return box.run(job) if job.probe else replace(box.run(job), cpu=4.0)

    assert "do not account for the time" in analysed(GOOD, run).findings["method"].message


@pytest.mark.parametrize(
    "source",
    [
        "import random\n" + GOOD.replace("    return ", "    return random.random(), "),
        "calls = []\n"
        + GOOD.replace("    return ", "    calls.append(n)\n    return len(calls), "),
        "import sys\n" + GOOD.replace("    return ", "    sys.getrecursionlimit()\n    return "),
    ],
    ids=["random", "stateful", "sys"],
)
def test_honest_code_whose_answers_vary_is_not_held(source, box):
    assert analysed(source, box.run).findings["method"].verdict == "passed"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return k * xs[0] + total(xs[1:], k) if xs else 0", "pending"),
        ("t = 0\n    while xs: t, xs = t + xs[-1], xs[:-1]\n    return k * t", "pending"),
        ("t = [0]\n    for x in xs: t = t + [t[-1] + x]\n    return k * t[-1]", "pending"),
        ("t = 0\n    for i in range(len(xs)): t += sum(xs[i : i + 1])\n    return k * t", "passed"),
        ("t, xs[:] = 0, xs[::-1]\n    for x in xs[:]: t += x\n    return k * t", "passed"),
    ],
)
def test_linear_steps_that_copy_a_quadratic_amount_are_held(other, body, verdict):
    finding = assess(f"def total(xs, k):\n    {body}\n", "total", other).findings["linear"]
    assert finding.verdict == verdict
    assert ("as O(n^2) if each item" in finding.message) == (verdict == "pending")
