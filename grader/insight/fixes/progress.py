"""How near a candidate has come to being right. This steers the search, and proves nothing."""

import json
import re
from functools import lru_cache
from itertools import pairwise

from grader.common.record import Verdict
from grader.insight.fixes.bench import Example, Outcome

# What a candidate did with each example, up to the first on which it ran out of steps.
Outcomes = dict[Example, Outcome]

_ENDS, _ANSWERS, _AT_ITS_NEAREST, _GETS_FURTHER = 0.05, 0.2, 0.45, 0.05
_WORD = re.compile(r"\w+|[^\w\s\"',]")


def worth(outcomes: Outcomes) -> float:
    """Return 1 for each example that passes, and a part of that for each that comes near.

    An exception is better than a loop that never ends, any answer is better than an exception, and
    an answer is the better the more it shares with the right one.
    """
    total = 0.0
    for example, outcome in outcomes.items():
        if outcome.verdict is Verdict.PASSED:
            total += 1
        elif outcome.verdict is Verdict.WRONG_ANSWER:
            total += _ANSWERS + _AT_ITS_NEAREST * _likeness(outcome.replies, _right_answer(example))
        elif outcome.verdict is Verdict.EXCEPTION:
            total += _ENDS
    return total


def gain(before: Outcomes, after: Outcomes) -> float:
    """Return how much an edit helped. Getting further before an error is a little help too."""
    further = sum(
        outcome.verdict is Verdict.EXCEPTION is before[example].verdict
        and outcome.steps > before[example].steps
        for example, outcome in after.items()
        if example in before
    )
    return worth(after) - worth(before) + _GETS_FURTHER * further


def behaviour(outcomes: Outcomes) -> tuple[str, ...]:
    """Return what is the same for two versions that did the same."""
    return tuple(outcome.replies for outcome in outcomes.values())


@lru_cache(maxsize=256)
def _right_answer(example: Example) -> str:
    answers = example.group.cases[0].answers
    return json.dumps(
        [["value", answer.stored.get("value"), answer.stored.get("printed")] for answer in answers]
    )


@lru_cache(maxsize=4096)
def _likeness(answer: str, right: str) -> float:
    """Return the share of words, and of pairs of words, that two answers have in common."""
    ours, theirs = _features(answer), _features(right)
    return len(ours & theirs) / max(1, len(ours | theirs))


@lru_cache(maxsize=1024)
def _features(text: str) -> frozenset[object]:
    words = _WORD.findall(text)
    return frozenset([*words, *pairwise(words)])
