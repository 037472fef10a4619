"""This module mends code that cannot run at all, from a syntax error or a misspelt definition."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from grader.common.record import QuestionRecord, Verdict
from grader.extract.mending.search import mendings
from grader.insight.fixes.sources import MOST_LINES, changed_lines, is_only_indented
from grader.results.marks.model import Edit

# The cases decide here, so guesses are worth trying that a student would not be shown.
_SLACK = 3.3
_DEFINITION = re.compile(r"^[ \t]*(?:def|class) +(\w+)", re.M)


def repairs(
    record: QuestionRecord, parts: list[Edit], names: Sequence[str]
) -> Iterator[list[Edit]]:
    """Yield copies of a submission's scripts and cells in which the answer can be run."""
    failures = {finding.verdict: finding.position for finding in record.findings.values()}
    error = failures.get(Verdict.SYNTAX_ERROR)
    for number, part in enumerate(parts):
        texts: Iterator[str] = iter(())
        if error and (error.file, error.cell) == (part.file, part.cell):
            texts = _valid_versions(part.before)
        elif Verdict.MISSING in failures:
            texts = _renamings(part.before, names)
        for text in texts:
            yield [*parts[:number], replace(part, after=text), *parts[number + 1 :]]


def _valid_versions(text: str) -> Iterator[str]:
    for mending in mendings(text, slack=_SLACK):
        if changed_lines(text, mending.text) <= MOST_LINES or is_only_indented(text, mending.text):
            yield mending.text


def _renamings(text: str, names: Sequence[str]) -> Iterator[str]:
    """Yield the text with a definition, and each use of it, given the name that it resembles."""
    defined = _DEFINITION.findall(text)
    for name in names:
        for close in get_close_matches(name, defined) if name not in defined else ():
            if close not in names:
                yield re.sub(rf"\b{close}\b", name, text)
