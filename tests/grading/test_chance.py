"""Answers that depend on chance: file in, verdict and feedback out."""

import json

import pytest

from grader.common.errors import GraderError
from grader.fixtures import chance
from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from tests.fixtures.assignments import command, generated
from tests.support import Markdown, assess, notebook, write_files


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    """A quarter of the usual number tells these answers apart, and keeps the tests cheap."""
    monkeypatch.setattr(chance, "_LADDER", (500, 100, 10))
    monkeypatch.setattr(chance, "_SECONDS_IF_FRESH", 0.01)


def function(*lines):
    return "import random\ndef f():\n" + "".join(f"    {line}\n" for line in lines)


ONE_CALL = {"calls": [[]]}
DIE = function("return random.randint(1, 6)")
SEEDED_DIE = function("random.seed(1)", "return random.randint(1, 6)")


def test_a_die_goes_by_its_odds_and_not_by_its_route(exercise):
    grade = exercise(function("return random.randint(1, 6)"), ONE_CALL, function="f")
    assert grade(function("return int(random.random() * 6) + 1")).verdict == "passed"
    slow = function("import time", "time.sleep(0.1)", "return random.choice(range(1, 7))")
    assert grade(slow).verdict == "passed"
    no_six = grade(function("return random.randrange(1, 6)"))
    assert no_six.verdict == "wrong_answer"
    assert "6 never came up in 500 runs; it should about one time in six." in no_six.message
    assert grade(function("return 4")).verdict == "wrong_answer"
    as_text = grade(function("return str(random.randint(1, 6))"))
    assert "f() returned text; expected a number." in as_text.message
    seeded = grade(SEEDED_DIE)
    assert (seeded.verdict, seeded.held_for) == ("pending", "code that sets its own seed")
    rare = grade(function("return [1, 2, 3, 4, 5, 6][random.randint(0, 600) // 100]"))
    assert rare.verdict in ("exception", "passed")
    often = grade(function("return [1, 2, 3, 4, 5, 6][random.randint(0, 60) // 10]"))
    assert often.verdict == "exception" and "IndexError" in often.message


def test_a_rare_event_is_noticed_though_most_seeds_agree(exercise):
    grade = exercise(function("return random.random() < 0.05"), ONE_CALL, function="f")
    assert grade(function("return random.randrange(20) == 19")).verdict == "passed"
    assert grade(function("return False")).verdict == "wrong_answer"


def test_a_shuffle_in_place_and_the_steady_steps_around_it(exercise):
    deck = (
        "import random\nclass Deck:\n    def __init__(self):\n        self.cards = list('abcdef')\n"
        "    def deal(self):\n        random.shuffle(self.cards)\n        return self.cards.pop()\n"
    )
    grade = exercise(deck, {"steps": ["d = Deck()\nd.deal()\nlen(d.cards)"]}, names=["Deck"])
    by_index = deck.replace("pop()", "pop(random.randrange(len(self.cards)))")
    assert grade(by_index).verdict == "passed"
    assert "len(d.cards) returned 6; expected 5" in grade(deck.replace(".pop()", "[0]")).message
    at_times = deck.replace("pop()", "pop() if random.random() < 0.9 else self.cards[0]")
    assert "len(d.cards) returned 6; expected 5" in grade(at_times).message
    shared = deck.replace("Deck:", "Deck:\n    cards = []").replace("s = list", "s += list")
    assert "is shared by all objects" in grade(shared).message
    grade = exercise(
        "import random\ndef f(cards):\n    random.shuffle(cards)\n",
        {"values": [[1, 2, 3]]},
        function="f",
    )
    sorts = "import random\ndef f(cards):\n    cards.sort(key=lambda _: random.random())\n"
    assert grade(sorts).verdict == "passed"
    assert "did not change its arguments" in grade(sorts.replace("random.random()", "0")).message


def test_free_text_passes_under_the_same_seeds_and_otherwise_waits(exercise):
    reference = function("return ''.join(random.choice('abcdefgh') for _ in range(9))")
    grade = exercise(reference, ONE_CALL, function="f")
    assert grade(reference.replace("_ in", "letter in")).verdict == "passed"
    assert grade(function("return ''.join(random.choices('abcdefgh', k=9))")).verdict == "pending"
    assert grade(function("print(random.choice('abcdefgh'))")).verdict == "wrong_answer"


def test_a_program_that_prints_a_random_number(exercise):
    program = (
        "import random\nsides = int(input('Sides? '))\nprint('Got', random.randint(1, sides))\n"
    )
    grade = exercise(program, {"runs": [{"stdin": "1000\n"}]}, program="answer.py")
    other = program.replace("Sides? ", "n: ").replace("randint(1, sides)", "randrange(sides) + 1")
    assert grade(other).verdict == "passed"
    assert grade(program.replace("Got", "Rolled")).verdict == "wrong_answer"


SIMULATION = "import random\nshare = sum(random.random() < 0.3 for _ in range(400)) / 400\n"


def test_a_simulated_variable_is_judged_without_showing_its_value(exercise):
    grade = exercise(SIMULATION, {"steps": ["share"]}, names=["share"])
    other = SIMULATION.replace("random.random() < 0.3", "random.randrange(10) > 6")
    assert grade({"answer.ipynb": notebook(other)}).verdict == "passed"
    wrong = grade(SIMULATION.replace("< 0.3", "> 0.3"))
    assert "share was worked out 10 times, and it is too high." in wrong.message
    assert grade("share = 0.301").verdict in ("pending", "wrong_answer")


TIRING_DIE = "calls = []\n" + function(
    "calls.append(1)",
    "if calls[100:]: __import__('os')._exit(1)",
    "return random.randint(1, 6)",
)
IN_F = {"cases": ONE_CALL, "function": "f"}


@pytest.mark.parametrize(
    ("cause", "reference", "answer", "keys"),
    [
        ("code that sets its own seed", DIE, SEEDED_DIE, IN_F),
        ("too few random runs", DIE, TIRING_DIE, IN_F),
        (
            "random answers that cannot be counted",
            function("return ''.join(random.choices('abcdefgh', k=9))"),
            function("return 'abcdefghh'"),
            IN_F,
        ),
        (
            "a steadier estimate",
            SIMULATION,
            "share = 0.301",
            {"cases": {"steps": ["share"]}, "names": ["share"]},
        ),
        (
            "random answers among other text",
            function("print(random.randint(1, 6))"),
            function("print('A die of 6 sides gave', random.randint(1, 6))"),
            {**IN_F, "compare": {"printed": "contains"}},
        ),
    ],
)
def test_feedback_on_held_odds_does_not_call_them_wrong(exercise, cause, reference, answer, keys):
    finding = exercise(reference, **keys)(answer)
    headline, reason = finding.message.splitlines()
    assert finding.held_for == cause
    assert " could not be judged" in headline
    assert headline.endswith(". The right answer depends on chance.")
    assert reason.endswith("The marks wait for a person.")


def test_only_markers_are_told_the_counts_of_code_that_sets_its_seed(exercise):
    finding = exercise(DIE, **IN_F, group={"hidden": True})(SEEDED_DIE)
    assert "could not be judged (a hidden case)." in finding.message.splitlines()[0]
    assert "came up" in finding.revealed and "came up" not in finding.message


def test_a_case_that_could_not_be_judged_is_not_counted_as_failed(exercise):
    reference = "import random\ndef f(n):\n    return random.randint(1, n) if n else 0\n"
    grade = exercise(reference, {"values": [0, 6]}, function="f")
    answer = reference.replace("random.randint", "random.Random(1).randint").replace("e 0", "e 1")
    assert grade(answer).message.startswith("1 of 2 cases failed, and 1 could not be judged.")


def test_a_reference_that_fails_under_some_seeds_is_refused(exercise):
    with pytest.raises(GraderError, match=r"raised ZeroDivisionError.*under some random seeds"):
        exercise(function("return 1 / random.randrange(200)"), ONE_CALL, function="f")


def test_wrong_odds_are_alike_by_what_is_wrong_and_not_by_one_run(tmp_path):
    no_six = function("return random.randrange(1, 6)")
    rubric = generated(
        tmp_path,
        function("return random.randint(1, 6)"),
        {"slips/no_six.py": f'"""The upper end is left out."""\n{no_six}'},
        criteria={"a": {"marks": 1, "cases": ONE_CALL}},
        mistakes="slips",
    )
    with Grader(rubric) as grader:
        first, by_another_route, no_one, seeded = (
            assess(source, "q", grader).findings["a"]
            for source in (
                no_six,
                function("return 5 - int(5 * random.random())"),
                function("return random.randint(2, 6)"),
                SEEDED_DIE,
            )
        )
    assert first.signature == by_another_route.signature != no_one.signature
    assert "The upper end is left out." in by_another_route.message
    assert "upper end" not in no_one.message
    assert seeded.verdict == "pending" and "upper end" not in seeded.message


def test_a_random_drawing_passes_under_the_same_seeds_in_any_colour(exercise):
    walk = function("import turtle", "turtle.goto(100 * random.random(), 100 * random.random())")
    grade = exercise(walk, ONE_CALL, function="f")
    assert (
        grade(walk.replace("turtle.goto", "turtle.color('red'); turtle.goto")).verdict == "passed"
    )
    assert (
        grade(walk.replace("100 * random.random()", "random.randrange(100)")).verdict == "pending"
    )
    assert "the turtle drew nothing" in grade(function("random.random()")).message


def test_a_random_figure_under_a_heading_waits_if_it_is_drawn_by_another_route(tmp_path):
    def homework(draw):
        cells = Markdown("## Q1"), "turtle.fd(9)", Markdown("## Q2"), f"turtle.goto({draw}, {draw})"
        return notebook("import random, turtle", *cells)

    criteria = {name: {"marks": 1, "drawn": name.upper()} for name in ("q1", "q2")}
    settings = {"questions": {"q": {"reference": "hw.ipynb", "criteria": criteria}}}
    reference = homework("200 * random.random()")
    write_files(tmp_path, {"grading.yaml": json.dumps(settings), "hw.ipynb": reference})
    rubric = load_rubric(tmp_path / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as grader:
        record = assess({"hw.ipynb": homework("random.randrange(200)")}, "q", grader)
    assert [finding.verdict for finding in record.findings.values()] == ["passed", "pending"]


def test_a_draft_of_random_functions_is_verified(tmp_path):
    die = function('""">>> f()', "7", '"""', "return random.randint(7, 9)")
    write_files(tmp_path, {"games.py": die + "def flip():\n    return random.choice('HT')\n"})
    assert command("init", tmp_path / "draft", "--from", tmp_path / "games.py").exit_code == 0
    rubric = tmp_path / "draft/grading.yaml"
    assert list(load_rubric(rubric).questions) == ["f", "flip"]
    verified = command("verify", "--rubric", rubric, "--only", "f")
    assert verified.exit_code == 0, verified.output
    assert "that differ have random answers" in verified.output


def test_an_outcome_that_cannot_happen_is_shown_whole(exercise):
    throws = "[random.randint(1, 6) for _ in range(6)]"
    grade = exercise(function(f"return {throws} + [1]"), ONE_CALL, function="f")
    assert "one run gave [" in grade(function(f"return {throws} + [7]")).message
