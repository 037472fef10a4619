"""What a person changes in a file that grader wrote is kept, and they are told where."""

from pathlib import Path

import pytest

from grader.report.publish import publish
from tests.support import GOOD, write_files

AL = "roeal_1235"
MARK = ("mark", AL, "takeaway.large", "1", "--reason", "Nearly.")
EXPORT = ("export", "csv", "--allow-pending")


def edit(path):
    path.write_bytes(path.read_bytes() + b"\n")
    return path.read_bytes()


@pytest.mark.parametrize(
    ("command", "file", "kept"),
    [
        (MARK, f"feedback/{AL}.txt", f"feedback/{AL}-edited-1.txt"),
        (MARK, "feedback/doejane_1234.txt", "feedback/doejane_1234-edited-1.txt"),
        (MARK, "results.json", "results-edited-1.json"),
        (MARK, "grades.csv", "grades-saved-1.csv"),
        (EXPORT, "export/csv-grades.csv", "export/csv-grades-edited-1.csv"),
        (("feedback",), f"export/feedback/{AL}.html", f"export/feedback/{AL}-edited-1.html"),
        (
            ("feedback", "canvas"),
            "export/canvas-feedback.zip",
            "export/canvas-feedback-edited-1.zip",
        ),
    ],
)
def test_an_edited_file_is_kept_once_and_named(grader, folder, caplog, command, file, kept):
    grader(*command)
    ours, theirs = (folder.path / file).read_bytes(), edit(folder.path / file)
    grader(*command)
    grader(*command)
    assert [path.read_bytes() for path in folder.path.rglob("*-1.*")] == [theirs]
    assert ((folder.path / kept).read_bytes(), (folder.path / file).read_bytes()) == (theirs, ours)
    assert caplog.text.count(Path(kept).name) == 1


def test_files_that_nobody_touched_are_replaced_in_silence(grader, folder, caplog):
    for command in (EXPORT, ("feedback",), MARK, EXPORT, ("feedback",)):
        grader(*command)
    assert (list(folder.path.rglob("*-edited-*")), caplog.text) == ([], "")


def test_a_student_who_is_dropped_leaves_only_what_a_person_wrote(grader, folder):
    grader("feedback")
    pages = folder.path / "export/feedback"
    (pages / "spare.html").write_bytes((pages / "doejane_1234.html").read_bytes())
    edited = {edit(folder.feedback_path(AL)), edit(pages / f"{AL}.html")}
    for student in (AL, "doejane_1234"):
        folder.forget(student)
    publish(folder)
    grader("feedback")
    assert {path.read_bytes() for path in folder.path.rglob(f"{AL}*")} == edited
    assert (list(folder.path.rglob("doejane*")), (pages / "spare.html").exists()) == ([], True)


def test_extracted_code_is_replaced_only_while_it_is_unchanged(grader, folder):
    command = ("extract", "class", "--out", "code", "--rubric", folder.info.rubric_path)
    for source in (GOOD, GOOD.replace("def ", "def  ")):
        write_files(Path(), {"class/ada.py": source})
        grader(*command)
    theirs = edit(Path("code/ada.py"))
    assert "would be lost" in grader(*command, status=2)
    assert Path("code/ada.py").read_bytes() == theirs
