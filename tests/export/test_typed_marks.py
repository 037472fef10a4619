"""Marks that are typed into `grades.csv`, or into a copy of it, are never lost and undo nothing."""

import csv
from pathlib import Path

import pytest

from tests.support import read_submissions

TABLE = Path("results/grades.csv")
JANE, AL = "doejane_1234", "roeal_1235"


def type_into(path, student, column, text, without=None, **dialect):
    """Save the folder's table at `path`, with one cell changed."""
    with TABLE.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    with open(path, "w", encoding="utf-8", newline="") as stream:
        columns = [name for name in {**rows[0], column: ""} if name != without]
        writer = csv.DictWriter(stream, columns, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows({**row, column: text} if row["id"] == student else row for row in rows)


def score(student):
    return read_submissions(Path("results"))[student]["score"]


def mark_al(grader, marks):
    grader("mark", AL, "takeaway.large", marks, "--reason", "Nearly.")


@pytest.mark.parametrize("without", [None, "as_written"])
def test_typed_marks_are_kept_and_stop_an_export_until_taken_in(grader, caplog, without):
    type_into(TABLE, JANE, "coingame.proof", "4,25", without, delimiter=";")
    assert "do not count yet" in grader("export", "csv", "--allow-pending", status=2)
    mark_al(grader, "1")
    assert "grades-edited-1.csv" in caplog.text
    assert "grades-edited-1.csv" in grader("feedback", status=2)
    if not without:
        grader("mark", "--csv", "results/grades-edited-1.csv")
        assert (score(JANE), score(AL)) == (29.25, 9)
        grader("export", "csv")


def test_the_table_itself_can_be_taken_in(grader, folder):
    type_into(TABLE, JANE, "coingame.proof", "4")
    grader("mark", "--csv", str(TABLE))
    assert (score(JANE), folder.alarms()) == (29, ())


@pytest.mark.parametrize(
    ("column", "text", "kept"), [("score", "25.00", 0), ("score", "26", 1), ("notes", "Hm.", 1)]
)
def test_anything_typed_is_kept_but_saving_is_no_edit(grader, folder, column, text, kept):
    type_into(TABLE, JANE, column, text, delimiter="\t")
    mark_al(grader, "1")
    assert len(folder.edited_tables()) == kept


def test_an_older_copy_sets_only_the_cells_that_were_changed_in_it(grader):
    mark_al(grader, "1")
    type_into("copy.csv", JANE, "coingame.proof", "4")
    mark_al(grader, "2")
    grader("mark", "--csv", "copy.csv")
    assert (score(JANE), score(AL)) == (29, 10)


@pytest.mark.parametrize("without", [None, "as_written"])
def test_a_cell_that_changed_on_both_sides_is_refused(grader, without):
    type_into("copy.csv", JANE, "coingame.proof", "4", without)
    grader("mark", JANE, "proof", "2", "--as", "Kim")
    assert "2 by Kim" in grader("mark", "--csv", "copy.csv", status=2)
    assert score(JANE) == 27


def test_a_file_of_marks_that_has_grown_undoes_no_mark_given_since(grader, caplog):
    rows = f"id,criterion,score,comment\n{AL},takeaway.large,0.5,Nearly.\n"
    Path("marks.csv").write_text(rows)
    grader("mark", "--csv", "marks.csv")
    mark_al(grader, "1")
    Path("marks.csv").write_text(f"{rows}{JANE},proof,4,\n")
    grader("mark", "--csv", "marks.csv")
    assert (score(JANE), score(AL), "line 2" in caplog.text) == (29, 9, True)
    Path("marks.csv").write_text(rows.replace("0.5", "2"))
    assert "but so has the mark" in grader("mark", "--csv", "marks.csv", status=2)


def test_a_changed_total_is_refused(grader):
    type_into("copy.csv", AL, "final_score", "9")
    assert "criterion's column" in grader("mark", "--csv", "copy.csv", status=2)
