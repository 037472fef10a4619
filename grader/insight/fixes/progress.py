"""This module measures how near a candidate is to being right, which only steers the search."""

import re
from functools import lru_cache
from itertools import pairwise

from grader.common.record import Verdict
from grader.insight.fixes.bench import Example, ExampleAttempt

# What a candidate did with each example, up to the first on which it ran out of steps.
Attempts = dict[Example, ExampleAttempt]

_ENDS, _ANSWERS, _AT_ITS_NEAREST, _GETS_FURTHER = 0.05, 0.2, 0.45, 0.05
_WORD = re.compile(r"\w+|[^\w\s\"',]")


def worth(attempts: Attempts) -> float:
    """Return 1 for each example that passes, and a part of that for each that comes near.

    An exception is better than a loop that never ends, any answer is better than an exception, and
    an answer is the better the more it shares with the right one.
    """
    total = 0.0
    for example, attempt in attempts.items():
        if attempt.verdict is Verdict.PASSED:
            total += 1
        elif attempt.verdict is Verdict.WRONG_ANSWER:
            total += _ANSWERS + _AT_ITS_NEAREST * _likeness(attempt.replies, example.replies)
        elif attempt.verdict is Verdict.EXCEPTION:
            total += _ENDS
    return total


def gain(before: Attempts, after: Attempts) -> float:
    """Return how much an edit helped. Getting further before an error is a little help too."""
    further = sum(
        attempt.verdict is Verdict.EXCEPTION is before[example].verdict
        and attempt.steps > before[example].steps
        for example, attempt in after.items()
        if example in before
    )
    return worth(after) - worth(before) + _GETS_FURTHER * further


def behaviour(attempts: Attempts) -> tuple[str, ...]:
    """Return what is the same for two versions that did the same."""
    return tuple(attempt.replies for attempt in attempts.values())


@lru_cache(maxsize=4096)
def _likeness(answer: str, right: str) -> float:
    """Return the share of words, and of pairs of words, that two answers have in common."""
    ours, theirs = _features(answer), _features(right)
    return len(ours & theirs) / max(1, len(ours | theirs))


@lru_cache(maxsize=1024)
def _features(text: str) -> frozenset[object]:
    words = _WORD.findall(text)
    return frozenset([*words, *pairwise(words)])
