"""Telling which mistake lies behind a submission's wrong answers."""

from collections.abc import Mapping, Sequence

from grader.common.files import digest
from grader.common.record import Mistake
from grader.fixtures import KnownMistake, answer_digest
from grader.grading.judge.group import Comparison
from grader.grading.judge.show import show
from grader.sandbox.job import Seen


def diagnose(runs: Mapping[str, Comparison], known: Sequence[KnownMistake]) -> Mistake | None:
    """Like answers get one signature, whether or not the rubric knows the mistake."""
    first = next((name for name, run in runs.items() if run.wrong_answers), None)
    if first is None:
        return None
    answers = {name: list(map(_answer, run.observation.outcomes)) for name, run in runs.items()}
    run = runs[first]
    number = run.smallest(run.wrong_answers)
    returned = show(run.observation.outcomes[number].value)
    example = (
        f"{run.call(number)} returns {'a wrong answer' if run.expectation.hidden else returned}"
    )
    whole = len(answers[first]) == len(run.expectation.cases)
    matching = [one for one in known if whole and first in one.answers and _agrees(answers, one)]
    if len(matching) == 1:
        return Mistake(digest(matching[0].name), example, matching[0].name, matching[0].hint)
    return Mistake(digest(first, answers[first]), example)


def _answer(outcome: Seen) -> str | None:
    """None where the recursion ran out, which says nothing of what the code computes."""
    if outcome.raised is None:
        return answer_digest(outcome.encoded)
    name = outcome.raised.types[0]
    return None if name == "RecursionError" else answer_digest({"raised": name})


def _agrees(answers: Mapping[str, list[str | None]], mistake: KnownMistake) -> bool:
    return all(
        ours in (None, theirs)
        for group in answers.keys() & mistake.answers.keys()
        for ours, theirs in zip(answers[group], mistake.answers[group], strict=False)
    )
