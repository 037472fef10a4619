"""This module finds the cases of hidden tests in a table that the public tests also read.

A table may be sliced, filtered or keyed in any way, so the tests are run to see what they ask.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from grader.authoring.release.secrets import WORD, Secret, SecretFinder, Words
from grader.common.program import Position
from grader.common.text import decoded
from grader.grading.assignment import Assignment
from grader.judging.suite import SuiteExpectation

# The words of a call's arguments, and those of its answer.
Call = tuple[Words, Words]
# One short row, such as `2, 4`, may stand in a file by chance.
_FEWEST_ROWS = 2


def tables_of_hidden_calls(
    assignment: Assignment, files: Mapping[Path, bytes]
) -> Iterator[tuple[Path, Position]]:
    """Yield each of `files` that holds calls which only hidden tests make, with their answers."""
    rubric, withheld = assignment.rubric, assignment.withheld_suites
    # A student's code may be meant to look its answers up in the data.
    data = set(rubric.data_files.values())
    shared = {rubric.folder / file for suite in withheld.values() for file in suite.files}
    if not (paths := sorted(shared & files.keys() - data)):
        return
    calls: dict[bool, set[Call]] = {True: set(), False: set()}
    runs: dict[bool, set[Call]] = {True: set(), False: set()}
    for question, task in assignment.tasks.items():
        for criterion, suite in task.suites.items():
            for kind, call in _calls_made_by(suite, assignment):
                (runs if kind == "ran" else calls)[(question, criterion) in withheld].add(call)
    hidden = [*calls[True] - calls[False], *_without_prompts(runs[True] - runs[False])]
    for path in paths:
        rows = _rows_in(path.name, files[path], hidden)
        if len(rows) >= _FEWEST_ROWS:
            yield path, next(iter(rows.values()))


def _calls_made_by(suite: SuiteExpectation, assignment: Assignment) -> Iterator[tuple[str, Call]]:
    """Run a suite on the reference, and yield each call of it that has arguments and an answer.

    Each comes after `called`, or after `ran` if it is a run of a program with what that printed.
    """
    if suite.reference:
        listing = replace(suite, options={**suite.options, "isolated": True, "lists_calls": True})
        notes = assignment.sandbox.run(listing.job(suite.reference)).notes
        for kind, texts, _ in notes:
            if kind in ("called", "ran") and all(call := (_words(texts[0]), _words(texts[1]))):
                yield kind, call


def _without_prompts(runs: Collection[Call]) -> Iterator[Call]:
    """Yield each run less the words that all of them print, which a table need not repeat."""
    usual = set.intersection(*(set(printed) for _, printed in runs)) if runs else set()
    for given, printed in runs:
        if answer := tuple(word for word in printed if word not in usual):
            yield given, answer


def _rows_in(name: str, content: bytes, calls: Iterable[Call]) -> dict[Words, Position]:
    """Return where each call stands beside its answer, whatever keys or labels come between."""
    rows = [Secret((*arguments, *answer), "a hidden case") for arguments, answer in calls]
    known = {word for row in rows for word in row.words}
    lines = map(_words, decoded(content).text.split("\n"))
    bare = "\n".join(" ".join(word for word in line if word in known) for line in lines)
    return {row.words: position for position, row in SecretFinder(rows).find(name, bare.encode())}


def _words(text: str) -> Words:
    """Split a text into words, in lower case, since JSON and CSV spell `True` in other ways."""
    return tuple(WORD.findall(text.lower()))
