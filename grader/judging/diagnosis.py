"""Telling which mistake lies behind a submission's wrong answers."""

from collections.abc import Mapping, Sequence

from grader.common.files import digest
from grader.common.record import CASES_KEPT, Mistake
from grader.fixtures import KnownMistake, seen_digest
from grader.judging.channels import Channel
from grader.judging.feedback import spell_case
from grader.judging.group import Comparison
from grader.sandbox.case import Seen
from grader.values.show import show


def diagnose(runs: Mapping[str, Comparison], known: Sequence[KnownMistake]) -> Mistake | None:
    """Like answers get one signature, whether or not the rubric knows the mistake."""
    first = next((name for name, run in runs.items() if run.wrong_answers), None)
    if first is None:
        return None
    answers = _answers(runs)
    run = runs[first]
    example = " ".join(_example(run, run.smallest_first(run.wrong_answers)[0]))
    failing = run.smallest_first({*run.differences, *range(run.finished, run.share[1])})
    cases = {f"{first} {number}": _example(run, number) for number in failing[:CASES_KEPT]}
    whole = len(answers[first]) == run.expectation.starts[-1]
    known = [one for one in known if whole and first in one.answers]
    matching = [one for one in known if _agrees(answers, one)]
    if known and not matching:
        by_name = _answers(runs, by_name=True)
        matching = [one for one in known if _agrees(by_name, one)]
    if len(matching) == 1:
        return Mistake(digest(matching[0].name), example, matching[0].name, matching[0].hint, cases)
    return Mistake(digest(first, answers[first]), example, cases=cases)


def _example(run: Comparison, number: int) -> tuple[str, str]:
    """A case's failing step, and what is wrong with it."""
    found = run.differences.get(number)
    step = spell_case(run.expectation.cases[number].case, run.program, found.step if found else -1)
    if found is None or found.error:
        return step, "gives no answer"
    if found.channel is not Channel.VALUE:
        return step, f"differs in its {found.channel.value}"
    return step, f"returns {'a wrong answer' if run.expectation.hidden else show(found.seen.value)}"


def _answers(runs: Mapping[str, Comparison], by_name: bool = False) -> dict[str, list[str | None]]:
    def answer(seen: Seen) -> str | None:
        """None where the recursion ran out, which says nothing of what the code computes."""
        ran_out = seen.raised and seen.raised.types[0] == "RecursionError"
        return None if ran_out else seen_digest(seen, by_name)

    return {name: list(map(answer, run.observation.seen)) for name, run in runs.items()}


def _agrees(answers: Mapping[str, list[str | None]], mistake: KnownMistake) -> bool:
    return all(
        ours in (None, theirs)
        for group in answers.keys() & mistake.answers.keys()
        for ours, theirs in zip(answers[group], mistake.answers[group], strict=False)
    )
