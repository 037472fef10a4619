"""This channel compares the files that a case must write."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from grader.channels.answer import Answer
from grader.channels.base import Channel, Comparison, Difference, ReferenceStep, Study
from grader.channels.printed import lines_alike
from grader.common.text import one_line
from grader.sandbox.child.decoding import Malformed
from grader.values.text import lines_of
from grader.values.text_diff import text_diff


class Files(Channel):
    name, noun, in_secret = "files", "written files", "did not write a file as it should"
    is_text = True

    def read(self, report: Any) -> dict[str, str | None]:
        """Return each file's text by name, with None for one that was not written."""
        if isinstance(report, dict) and all(
            isinstance(text, str | None) for text in report.values()
        ):
            return report
        raise Malformed("unknown files")

    def objection(self, step: ReferenceStep, study: Study) -> str:
        files = step.seen.effects.get(self.name, {})
        unwritten = [name for name, text in files.items() if text is None]
        if unwritten and len(step.case.steps) == 1:
            return f"did not write {unwritten[0]}. Fix it, or take that out of `writes`."
        return ""

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        for step in study.steps:
            files = step.seen.effects.get(self.name)
            yield {self.name: files} if files and step.is_last else {}

    def compare(self, comparison: Comparison) -> Difference | None:
        written = comparison.seen.effects.get(self.name, {})
        for name in comparison.answer.stored.get(self.name, ()):
            lines = _lines(written.get(name))
            if difference := comparison.match(self, partial(_wanted_lines, name), lines):
                return Difference(self, comparison, name, hold=difference.hold)
        return None

    def describe(self, difference: Difference) -> Iterator[str]:
        name = difference.detail
        written = _lines(difference.seen.effects.get(self.name, {}).get(name))
        wanted = _wanted_lines(name, difference.answer)
        if written is None or wanted is None:
            yield f"{'did not' if written is None else 'should not'} write {one_line(name)}."
        else:
            same = lines_alike(difference.comparison, wanted, written)
            yield from text_diff(f"wrote to {one_line(name)}", written, wanted, same)


def _wanted_lines(name: str, answer: Answer) -> list[str] | None:
    return _lines(answer.stored.get("files", {}).get(name))


def _lines(text: str | None) -> list[str] | None:
    return None if text is None else lines_of(text)


FILES = Files()
