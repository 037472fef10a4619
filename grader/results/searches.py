"""This module notes which work each search last saw, so that a page can say when it is old."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from grader.common.files import digest, write_file
from grader.common.record import Record
from grader.results.folder import DamagedFile, ResultsFolder, read_stored, to_json

SEARCHED_FORMAT = 1


@dataclass(frozen=True)
class FinishedSearch:
    """A finished search remembers what it saw, so that later changes can be counted.

    `answers` has a hash of what was searched, by question and then by student. `earlier` are the
    folders of the earlier terms that were compared.
    """

    answers: dict[str, dict[str, str]]
    earlier: tuple[str, ...] = ()
    format: int = SEARCHED_FORMAT


def last_search(folder: ResultsFolder, command: str) -> FinishedSearch | None:
    """Return what `command` last searched, unless it has never run to its end here."""
    path = _path(folder, command)
    try:
        return read_stored(path, FinishedSearch, SEARCHED_FORMAT) if path.exists() else None
    except DamagedFile:
        return None  # Searching again makes it anew.


@contextmanager
def noting_search(
    folder: ResultsFolder, command: str, questions: Sequence[str], earlier: Sequence[str] = ()
) -> Iterator[None]:
    """Note the answers as they are when the block begins, provided that it runs to its end."""
    answers = _answers(command, folder.records(), questions)
    yield
    before = last_search(folder, command)
    search = FinishedSearch({**(before.answers if before else {}), **answers}, tuple(earlier))
    write_file(_path(folder, command), to_json(search))


def changed_since(
    search: FinishedSearch, command: str, records: Iterable[Record], questions: Sequence[str]
) -> set[str]:
    """Return the students whose work, or the tests that it was held to, `search` did not see."""
    return {
        student
        for question, now in _answers(command, records, questions).items()
        for student, _ in now.items() ^ search.answers.get(question, {}).items()
    }


def _answers(
    command: str, records: Iterable[Record], questions: Sequence[str]
) -> dict[str, dict[str, str]]:
    answers: dict[str, dict[str, str]] = {question: {} for question in questions}
    for record in records:
        for question in record.assessments.keys() & questions if record.student.handed_in else ():
            source = record.assessments[question].provenance
            # Likeness is a matter of the code alone; the other searches run the rubric's tests.
            tests = () if command == "similar" else (source.rubric, source.fixtures)
            answers[question][record.student.id] = digest(source.submission, *tests)[:12]
    return answers


def _path(folder: ResultsFolder, command: str) -> Path:
    return folder.work / f"searched-{command}.json"
