"""Format 2 of `owners.json` and `written.json`, and the first of `roster.json`. Never edit them."""

from pathlib import Path

from grader.results.folder import ResultsFolder
from grader.results.owners import read_ignored, read_last_roster, read_owners
from grader.results.written import WrittenFiles

FOLDER = ResultsFolder(Path(__file__).parent / "owners-2")


def test_the_decisions_and_the_roster_are_remembered():
    assert (read_owners(FOLDER)["final"].owner.id, read_ignored(FOLDER)) == ("cy", {"cy"})
    assert [student.submitted_at.day for student in read_last_roster(FOLDER)] == [1, 2]


def test_our_own_file_is_still_known():
    assert FOLDER.feedback_path("cy").is_file()
    assert not WrittenFiles(FOLDER).would_lose(FOLDER.feedback_path("cy"), b"new")
