"""This channel compares what a step prints, wherever the reference prints."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import dropwhile
from typing import Any

from grader.channels.answer import Answer
from grader.channels.base import Channel, Comparison, Difference, Study
from grader.channels.rules import Rules
from grader.channels.screen import InputRead, Screen, find_prompts
from grader.channels.variables import keeps_value_back
from grader.common.feedback import Hold
from grader.common.text import clip, one_line
from grader.sandbox.case import Seen
from grader.sandbox.child.decoding import Malformed
from grader.sandbox.job import Observation
from grader.values.show import show, show_both
from grader.values.text import as_seen, lines_of, numbers_of, without_grouping
from grader.values.text_diff import text_diff

_LINES_OF_DIALOGUE = 12
INSTRUCTIONS = Hold(
    "lines printed before input",
    "The only difference is in lines that are printed before input is read. They may be just "
    "prompts, so the marks wait for a person.",
)


def _screen_lines(text: str) -> list[str]:
    return list(dropwhile(lambda line: not line, lines_of(as_seen(text))))


# How each value of `compare: {printed: …}` divides a text into the parts that must match.
_PARTS: dict[str, Callable[[str], list[Any]]] = {
    "lines": _screen_lines,
    "contains": _screen_lines,
    "words": lambda text: as_seen(text).split(),
    "numbers": lambda text: numbers_of(as_seen(text)),
    "last_line": lambda text: _screen_lines(text)[-1:],
}
_SUMMARIES = {
    "contains": "the printed lines (other text may stand between them)",
    "last_line": "the last printed line",
}


class Printing(Channel):
    """This channel stores the text as `printed`, and as `screen` with its prompts left in."""

    name, noun, in_secret = "printed", "printed text", "printed a wrong answer"
    is_text = True

    def read(self, report: Any) -> Screen:
        try:
            reads = tuple(InputRead(*read) for read in report.get("reads", ()))
            screen = Screen(**{**report, "reads": reads})
        except (AttributeError, TypeError):
            raise Malformed("unknown printing") from None
        texts = [screen.last, screen.exit_message, screen.errors]
        texts += (text for read in reads for text in (read.printed, read.prompt, read.typed or ""))
        if not all(type(text) is str for text in texts):
            raise Malformed("not text")
        return screen

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        screens = [screen_of(step.seen) for step in study.steps]
        texts = [
            screen.ending_with_message(screen.without_prompts(is_prompt))
            for screen, is_prompt in zip(screens, find_prompts(screens, study.source), strict=True)
        ]
        is_main = study.rules.main is self
        # Where printing is all that the calls do, printing nothing is an answer too.
        is_whole_answer = [
            is_main or (len(step.case.steps) == 1 and step.gives_nothing) for step in study.steps
        ]
        prints = any(text and whole for text, whole in zip(texts, is_whole_answer, strict=True))
        for screen, text, whole in zip(screens, texts, is_whole_answer, strict=True):
            stored = {self.name: text} if text or (prints and whole) else {}
            if text and any(read.prompt or read.unfinished for read in screen.reads):
                stored["screen"] = screen.ending_with_message(screen.with_prompts)
            yield stored

    def is_watched(self, rules: Rules) -> bool:
        if rules.main is self:
            return True
        how = rules.compare.printed
        return how != "ignore" and (how is not None or super().is_watched(rules))

    def summary(self, rules: Rules) -> str:
        how = rules.compare.printed or "lines"
        if rules.checker and rules.main is self:
            return "the printed text (by the checker)"
        if how == "ignore" or not (rules.compare.printed or super().is_watched(rules)):
            return ""
        return _SUMMARIES.get(how, f"the printed {how}")

    def compare(self, comparison: Comparison) -> Difference | None:
        rules, stored, screen = (
            comparison.rules,
            comparison.answer.stored,
            screen_of(comparison.seen),
        )
        if rules.checker and rules.main is self:
            given, expected = (comparison.case.stdin, *comparison.case.argv), stored.get(self.name)
            printed = next(screen.readings())
            reason = rules.checker.objection(given, expected or "", printed)
            return None if reason is None else Difference(self, comparison, reason)
        if rules.compare.printed == "ignore" or not (self.name in stored or rules.compare.printed):
            return None
        attempts = [(self.name, text) for text in screen.readings()]
        if "screen" in stored:
            attempts.append(("screen", screen.ending_with_message(screen.with_prompts)))
        differences = []
        for key, text in attempts:
            if (difference := self._compare_text(comparison, key, text)) is None:
                return None
            differences.append(difference)
        for text in screen.without_instructions():
            if self._compare_text(comparison, self.name, text) is None:
                return Difference(self, comparison, hold=INSTRUCTIONS)
        return max(differences, key=lambda difference: bool(difference.hold))

    def _compare_text(self, comparison: Comparison, key: str, text: str) -> Difference | None:
        how = comparison.rules.compare.printed or "lines"
        divide = _PARTS[how]
        difference = comparison.match(self, partial(_wanted_parts, divide, key), divide(text))
        if difference and how == "numbers":
            # "1,234" may be one number or two.
            ungrouped = partial(_wanted_parts, _ungrouped_numbers, key)
            return comparison.match(self, ungrouped, _ungrouped_numbers(text))
        if difference and how == "contains":
            wanted = _wanted_parts(divide, key, comparison.answer)
            return difference if _first_absent(comparison, wanted, divide(text)) else None
        return difference

    def describe(self, difference: Difference) -> Iterator[str]:
        if keeps_value_back(difference.case, difference.step, difference.answer):
            # Working out the variable's value is the whole exercise.
            printed = screen_of(difference.seen).output.strip()
            yield f"printed {show(printed)}, which is not right."
        else:
            yield from self._describe_text(difference)
        if errors := lines_of(screen_of(difference.seen).errors):
            yield f"It also wrote to stderr: {clip(one_line(errors[-1]), 200)}"

    def _describe_text(self, difference: Difference) -> Iterator[str]:
        comparison, screen = difference.comparison, screen_of(difference.seen)
        how, expected = difference.rules.compare.printed or "lines", difference.answer.stored
        texts = list(screen.readings())
        if difference.rules.checker and difference.rules.main is self:
            shown, right = show_both(texts[0], expected.get(self.name, ""))
            reason = clip(one_line(difference.detail), 300).rstrip(".")
            yield (
                f"printed {shown}: {reason}."
                if reason
                else f"printed {shown}; one right answer is {right}."
            )
            return
        divide = _PARTS[how]
        wanted = _wanted_parts(divide, self.name, difference.answer)
        text = max(texts, key=lambda text: lines_alike(comparison, wanted, divide(text)))
        printed = divide(text)
        if how in ("words", "numbers"):
            shown, right = show_both(*(" ".join(map(str, parts)) for parts in (printed, wanted)))
            yield f"printed the {how} {shown}; expected {right}."
        elif how == "contains":
            absent = _first_absent(comparison, wanted, printed)
            yield f"did not print {show(absent)}{'' if absent == wanted[0] else ' in its place'}."
        elif how == "last_line":
            yield from text_diff("printed, as its last line,", printed, wanted, 0)
        else:
            same = lines_alike(comparison, wanted, printed)
            has_dialogue = screen.reads and text == texts[0]
            before = screen.dialogue(same)[-_LINES_OF_DIALOGUE:] if has_dialogue else None
            yield from text_diff("printed", printed, wanted, same, before)

    def hint(self, difference: Difference, observation: Observation) -> str:
        printed, expected = next(screen_of(difference.seen).readings()), difference.answer.stored
        same_words = printed.split() == expected.get(self.name, "").split()
        if printed and same_words and not difference.others:
            return "Only spaces or empty lines differ, but they must match."
        if not printed and difference.seen.value is not None and difference.answer.value is None:
            return "It returned a value, but should show it. Use `print`, not `return`."
        return ""

    def signature(self, seen: Seen) -> Any:
        return screen_of(seen).output


def parts_of(text: str, how: str | None) -> list[Any]:
    """Divide a text into the parts that must match under a value of `compare: {printed: …}`."""
    return _PARTS.get(how or "", _screen_lines)(text)


def screen_of(seen: Seen) -> Screen:
    screen: Screen = seen.effects.get(PRINTED.name, Screen())
    return screen


def lines_alike(comparison: Comparison, wanted: list[Any], given: list[Any]) -> int:
    """Count the lines at the start of two texts that match."""
    equality = replace(comparison.equality, in_text=True)
    pairs = enumerate(zip(wanted, given, strict=False))
    unlike = (number for number, pair in pairs if equality.difference(*pair))
    return next(unlike, min(len(wanted), len(given)))


def _wanted_parts(divide: Callable[[str], list[Any]], key: str, answer: Answer) -> list[Any]:
    return divide(answer.stored.get(key, ""))


def _ungrouped_numbers(text: str) -> list[Any]:
    return _PARTS["numbers"](without_grouping(text))


def _first_absent(comparison: Comparison, wanted: list[str], printed: list[str]) -> str:
    """Return the first wanted line that is not printed after those before it, if there is one."""
    unread = iter(printed)
    for line in filter(None, map(str.strip, wanted)):
        # It may stand inside a longer line, but 8 is not found in 80, -8 or 8.5.
        inside = re.compile(rf"(?<![\w-])(?<!\d\.){re.escape(line)}(?!\w|\.\d)")
        if not any(
            inside.search(text) or lines_alike(comparison, [line], [text.strip()])
            for text in unread
        ):
            return line
    return ""


PRINTED = Printing()
