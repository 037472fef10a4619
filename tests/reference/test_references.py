"""The shipped assignment, against the handouts and against searches that share no code with it."""

import doctest
import json
import runpy
from itertools import pairwise

import nbformat
import pytest

from grader.authoring.verify.quoted import docstrings, literal_calls
from grader.fixtures import load_fixtures
from grader.fixtures.inputs import choose_cases
from grader.rubric import load_rubric
from tests.support import PROJECT

RUBRIC = load_rubric(PROJECT / "grading.yaml")
HANDOUTS = json.loads((PROJECT / "tests/published.json").read_text("utf-8"))
COINS = {int(n): tuple(answer) for n, answer in HANDOUTS["coingame_dp"].items()}
STONES = {int(n): answer for n, answer in HANDOUTS["can_win"].items()}
coingame_dp = runpy.run_path(str(PROJECT / "reference/coingame.py"))["coingame_dp"]
can_win = runpy.run_path(str(PROJECT / "reference/takeaway.py"))["can_win"]


def games(pile, moves):
    """Every whole game, as the piles that the players face in turn."""
    onward = [game for take in moves if take <= pile for game in games(pile - take, moves)]
    return [(pile, *game) for game in onward] or [(pile,)]


def sure_wins(all_games, player, turn=0):
    """Those of the games, which share their first turns, in which `player` never risks the win."""
    if len(all_games[0]) == turn + 1:
        return all_games if turn % 2 != player else []
    piles = {game[turn + 1] for game in all_games}
    branches = [
        sure_wins([game for game in all_games if game[turn + 1] == pile], player, turn + 1)
        for pile in piles
    ]
    if turn % 2 != player and not all(branches):
        return []
    return [game for branch in branches for game in branch]


def test_the_published_answers():
    assert {n: coingame_dp(n) for n in COINS} == COINS
    assert {n: can_win(n) for n in STONES} == STONES


@pytest.mark.parametrize("n", range(1, 17))
def test_coingame_against_every_game(n):
    alice, bob = (sure_wins(games(n, (1, 2, 4)), player) for player in (0, 1))
    assert coingame_dp(n) == (("Alice", len(alice)) if alice else ("Bob", len(bob)))


def test_takeaway_against_every_game():
    for n in range(26):
        assert can_win(n) is bool(sure_wins(games(n, (2, 3, 5)), 0)), n


def answers(question, *groups):
    stored = load_fixtures(RUBRIC, question).groups
    return {case.arguments[0]: case.expected for name in groups for case in stored[name].cases}


def test_the_public_fixtures_are_the_handouts():
    assert list(answers("coingame", "small", "medium", "large").items()) == list(COINS.items())
    assert answers("takeaway", "examples") == STONES


def test_the_hidden_fixtures_follow_each_games_pattern():
    for n, answer in answers("takeaway", "medium", "large").items():
        assert answer is (n % 7 > 1)
    for n, answer in answers("coingame", "unseen").items():
        before, now = 0, 1
        for _ in range(n // 3):
            before, now = now, 2 * (before + now)
        assert answer == ("Alice" if n % 3 else "Bob", now + before * (n % 3 == 1))


def test_the_quoted_answers_are_the_handouts():
    for name, published in (("coingame", COINS), ("takeaway", STONES)):
        question = RUBRIC.questions[name]
        cases = literal_calls(docstrings(PROJECT / question.quoted), [question.function]).values()
        assert {case.arguments[0]: case.expected for case in cases} == published


def test_no_seed_asks_more_of_a_memo_than_the_handout():
    for seed in range(100):
        unseen = choose_cases(RUBRIC.model_copy(update={"seed": seed}), "coingame", None, None)[
            "unseen"
        ]
        numbers = [case.arguments[0] for case in unseen]
        assert len(numbers) == 24
        assert not COINS.keys() & numbers
        assert all(0 < later - earlier < 850 for earlier, later in pairwise([0, *numbers]))


def starter_notebook():
    return nbformat.read(PROJECT / "starter/coingame.ipynb", 4)


def test_the_starters_own_tests_pass_with_the_references():
    notebook = starter_notebook()
    nbformat.validate(notebook)
    namespace = {"coingame_dp": coingame_dp}
    exec(next(cell.source for cell in notebook.cells if "class Test" in cell.source), namespace)
    test = namespace["TestCoinGameDP"]("testcoingame_dp")
    test.debug()
    assert test.results == COINS

    stub = runpy.run_path(str(PROJECT / "starter/takeaway.py"))["can_win"]
    examples = doctest.DocTestParser().get_doctest(stub.__doc__, {"can_win": can_win}, "", "", 0)
    assert tuple(doctest.DocTestRunner().run(examples)) == (0, 10)


@pytest.mark.parametrize("name", RUBRIC.questions)
def test_the_starter_states_every_range_limit_and_mark(name):
    question = RUBRIC.questions[name]
    text = (PROJECT / question.starter).read_text("utf-8")
    if name == "coingame":
        text = "\n".join(cell.source for cell in starter_notebook().cells)
    rows = [line.replace("|", " ").replace(",", " ").split() for line in text.splitlines()]
    for part, criterion in question.criteria.items():
        if criterion.written:
            assert f"{criterion.written.heading} ({criterion.marks} marks)" in text
            continue
        row = next(row for row in rows if row[:1] == [part])
        seconds = criterion.cpu or criterion.total_cpu
        ending = [f"{seconds:g}", "s"] if seconds else []
        assert row[-len(ending) - 1 :] == [*ending, str(criterion.marks)]
        ends = [n for source in criterion.cases or () for n in source.range or source.values]
        assert {str(n) for n in ends[:1] + ends[-1:]} <= set(row)
