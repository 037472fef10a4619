"""This module works out which mistake lies behind a submission's wrong answers."""

from collections.abc import Callable, Mapping, Sequence

from grader.channels.value import VALUE
from grader.common.files import digest
from grader.common.record import CASES_KEPT, Mistake
from grader.fixtures import KnownMistake
from grader.fixtures.signatures import seen_digest
from grader.judging.group import GroupOutcome
from grader.sandbox.case import Seen
from grader.values.show import show

# For each group, a hash of what each step did; None where that says nothing.
Digests = dict[str, list[str | None]]


def diagnose(groups: Mapping[str, GroupOutcome], known: Sequence[KnownMistake]) -> Mistake | None:
    """Return the mistake behind the wrong answers, if there are any.

    Submissions with the same wrong answers get the same signature. If the answers are those of
    exactly one known mistake, the result has its name and its hint.
    """
    first = next((name for name, outcome in groups.items() if outcome.wrong_answers), None)
    if first is None:
        return None
    outcome = groups[first]
    example = " ".join(_example(outcome, outcome.smallest_first(outcome.wrong_answers)[0]))
    unfinished = range(outcome.finished, len(outcome.expectation.cases))
    failing = outcome.smallest_first({*outcome.differences, *unfinished})[:CASES_KEPT]
    cases = {f"{first} {number}": _example(outcome, number) for number in failing}
    candidates = [mistake for mistake in known if not unfinished and first in mistake.answers]
    digests = _digests(groups, candidates[0].digest_of) if candidates else {}
    matching = [mistake for mistake in candidates if _agrees(digests, mistake)]
    if len(matching) == 1:
        return Mistake(digest(matching[0].name), example, matching[0].name, matching[0].hint, cases)
    signature = digest(first, _digests({first: outcome}, seen_digest)[first])
    return Mistake(signature, example, cases=cases)


def _example(outcome: GroupOutcome, number: int) -> tuple[str, str]:
    """Return a case's failing step, and what is wrong with it."""
    difference = outcome.differences.get(number)
    step = outcome.spell(number, difference.step if difference else -1)
    if difference is None or difference.error:
        return step, "gives no answer"
    if difference.channel is not VALUE:
        return step, f"differs in its {difference.channel.noun}"
    value = "a wrong answer" if outcome.expectation.hidden else show(difference.seen.value)
    return step, f"returns {value}"


def _digests(groups: Mapping[str, GroupOutcome], digest_of: Callable[[Seen], str]) -> Digests:
    def of_step(seen: Seen) -> str | None:
        # Running out of recursion says nothing of what the code computes.
        return None if seen.raised and seen.raised.types[0] == "RecursionError" else digest_of(seen)

    return {name: list(map(of_step, outcome.typical_steps)) for name, outcome in groups.items()}


def _agrees(digests: Digests, mistake: KnownMistake) -> bool:
    """Return whether every step that can be compared went as it does in a known mistake."""
    return all(
        ours in (None, theirs)
        for group in digests.keys() & mistake.answers.keys()
        for ours, theirs in zip(digests[group], mistake.answers[group], strict=False)
    )
