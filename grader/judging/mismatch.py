"""What is wrong with a step that gave an answer, in words that go on from the step's own."""

import ast
from collections.abc import Iterator
from typing import Any

from grader.common.text import clip, one_line
from grader.judging.channels import PARTS, Channel, Difference, changed_argument, lines_of
from grader.judging.compare import Comparer
from grader.sandbox.case import Step
from grader.values.show import show, show_both
from grader.values.text_diff import text_diff

_IN_SECRET = {
    Channel.MESSAGE: "raised the right exception with a wrong message",
    Channel.VALUE: "returned a wrong answer",
    Channel.PRINTED: "printed a wrong answer",
    Channel.ARGUMENTS: "left an argument with a wrong value",
    Channel.FILES: "did not write a file as it should",
    Channel.STATUS: "ended with a wrong exit status",
}


def secret_mismatch(found: Difference) -> str:
    """For a hidden case. Even the returned value would give away an answer that is one of two."""
    nothing = found.channel is Channel.VALUE and found.seen.value is None
    if _is_a_variable(found):
        return "is None" if nothing else "has a wrong value"
    return "returned None" if nothing else _IN_SECRET[found.channel]


def mismatch_lines(found: Difference, comparer: Comparer, script: bool) -> Iterator[str]:
    answer, seen = found.answer, found.seen
    detail = clip(one_line(found.detail), 300).rstrip(".")
    verb = "is" if _is_a_variable(found) else "returned"
    if answer.raised and found.channel is Channel.VALUE:
        did = "ended normally" if script else f"{verb} {show(seen.value)}"
        did = "raised nothing" if seen.value is None else did
        yield f"{did}; it should raise {answer.raised.types[0]}."
    elif answer.raised and seen.raised and found.channel is Channel.MESSAGE:
        ours, theirs = show_both(seen.raised.message, answer.raised.message)
        yield f"raised {answer.raised.types[0]} with the message {ours}; expected {theirs}."
    elif found.channel is Channel.VALUE:
        yield f"{verb} {_values(seen.value, answer.value, comparer, detail)}"
    elif found.channel is Channel.PRINTED and detail:
        yield f"printed {show(seen.printed)}: {detail}."
    elif found.channel is Channel.PRINTED:
        yield from _texts(seen.printed or "", answer.printed or "", comparer)
    elif found.channel is Channel.FILES:
        written, wanted = ((one.files or {}).get(found.detail) for one in (seen, answer))
        if written is None or wanted is None:
            yield f"{'did not' if written is None else 'should not'} write {detail}."
        else:
            yield from text_diff(f"wrote to {detail}", lines_of(written), lines_of(wanted))
    elif changed := changed_argument(answer, seen, comparer):
        place, value, expected = changed
        name = _keyword(found.case.steps[found.step], place - len(answer.arguments or ()))
        yield f"left its argument {name or place + 1} as {_values(value, expected, comparer)}"
    else:
        status = "another, such as `sys.exit('why')` gives" if answer.value else "0"
        yield f"ended with exit status {show(seen.value)}; expected {status}."


def _is_a_variable(found: Difference) -> bool:
    return str(found.case.steps[found.step]).isidentifier()


def _values(returned: Any, expected: Any, comparer: Comparer, reason: str = "") -> str:
    compare = comparer.compare
    ours, theirs = show_both(returned, expected)
    if compare.checker:
        return f"{ours}: {reason}." if reason else f"{ours}; one right answer is {theirs}."
    if difference := comparer.difference(expected, returned):
        return f"{show(returned)}: {difference.rstrip('.')}."
    within = f", to within {compare.tolerance:g}" if compare.tolerance else ""
    return f"{ours}; expected {theirs}{within}{', in any order' if compare.ignore_order else ''}."


def _texts(printed: str, expected: str, comparer: Comparer) -> Iterator[str]:
    how = comparer.compare.printed or "lines"
    parts = PARTS[how](printed), PARTS[how](expected)
    if parts[0] == parts[1]:
        # Only a checker can have found fault with it.
        ours, theirs = show_both(printed, expected)
        yield f"printed {ours}; one right answer is {theirs}."
    elif how in ("words", "numbers"):
        ours, theirs = show_both(*(" ".join(map(str, one)) for one in parts))
        yield f"printed the {how} {ours}; expected {theirs}."
    else:
        yield from text_diff("printed" if how == "lines" else "printed, as its last line,", *parts)


def _keyword(step: Step, from_end: int) -> str:
    """The name of an argument that a step passes by keyword. Those come last."""
    call = getattr(ast.parse(step).body[0], "value", None) if isinstance(step, str) else None
    names = [one.arg for one in call.keywords] if isinstance(call, ast.Call) else []
    return f"`{names[from_end]}`" if all(names) and -from_end <= len(names) else ""
