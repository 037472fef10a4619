import csv
import zipfile
from pathlib import Path

import pytest

TAKEAWAY = ("export", "csv", "--only", "takeaway", "--out", "out.csv")


def scores(path="out.csv"):
    with open(path, encoding="utf-8-sig", newline="") as stream:
        return {row["username"]: row["score"] for row in csv.DictReader(stream)}


@pytest.fixture
def lowered(grader):
    """After one export, Jane's grade has fallen and Al's has risen."""
    grader(*TAKEAWAY)
    grader("mark", "doejane_1234", "takeaway.large", "0.5", "--reason", "Copied.")
    grader("mark", "roeal_1235", "takeaway.large", "1", "--reason", "Nearly.")


def test_pending_marks_stop_an_export_until_marked_or_allowed(grader):
    written = Path("results/export/csv-grades.csv")
    assert "pending for 1 student: doejane_1234" in grader("export", "csv", status=2)
    assert not written.exists()
    grader("export", "csv", "--allow-pending")
    assert scores(written) == {"jdoe": "25", "aroe": "8", "zpoe": "4", "mmoe": ""}
    grader("mark", "doejane_1234", "proof", "3.5")
    assert "25 -> 28.5" in grader("export", "csv", "--zero-missing")
    assert scores(written) == {"jdoe": "28.5", "aroe": "8", "zpoe": "4", "mmoe": "0"}


@pytest.mark.parametrize("answer", ["n\n", ""], ids=["no", "nobody there"])
def test_lowering_is_asked_about_first(grader, lowered, answer):
    said = grader(*TAKEAWAY, answer=answer, status=2)
    assert "10 -> 8.5 (lower)" in said
    assert "8 -> 9\n" in said
    assert scores()["jdoe"] == "10"
    grader(*TAKEAWAY, answer="y\n")
    assert scores()["jdoe"] == "8.5"
    assert "Changes" not in grader(*TAKEAWAY)


def test_higher_grades_can_be_kept(grader, lowered):
    grader(*TAKEAWAY, "--keep-higher")
    assert (scores()["jdoe"], scores()["aroe"]) == ("10", "9")
    assert "10 -> 8.5" in grader(*TAKEAWAY, "--allow-lower")


def test_a_dry_run_writes_and_remembers_nothing(grader, folder):
    assert "Would write 3 grades" in grader(*TAKEAWAY, "--dry-run")
    assert not Path("out.csv").exists()
    assert not (folder.path / "returned.json").exists()


def test_a_higher_grade_in_the_gradebook_is_asked_about_too(grader):
    Path("book.csv").write_text("username,score\naroe,9\n", encoding="utf-8")
    assert "9 -> 8 (lower)" in grader(*TAKEAWAY, "--gradebook", "book.csv", status=2)


def test_another_questions_export_is_not_compared(grader):
    grader(*TAKEAWAY)
    assert "Changes" not in grader("export", "csv", "--only", "coingame", "--allow-pending")


def test_work_marked_by_a_person_counts_though_nothing_came_in(grader):
    grader("mark", "mmoe", "takeaway.examples", "4", "--reason", "On paper.")
    grader(*TAKEAWAY)
    assert scores()["mmoe"] == "4"


def test_another_classs_gradebook_is_refused(grader):
    Path("book.csv").write_text("username,score\nother,\n", encoding="utf-8")
    assert "No submission could be matched" in grader(
        *TAKEAWAY, "--gradebook", "book.csv", status=2
    )


@pytest.mark.parametrize("out", ["book.csv", "results/marks.sqlite", "results/work/class.json"])
def test_nothing_that_matters_is_overwritten(grader, out):
    Path("book.csv").write_text("username,score\njdoe,\n", encoding="utf-8")
    said = grader(*TAKEAWAY, "--gradebook", "book.csv", "--out", out, status=2)
    assert "Choose another --out" in said


@pytest.mark.parametrize(
    ("content", "says"), [("{", "is damaged. Restore it"), ('{"format": 99}', "Upgrade grader")]
)
def test_an_unreadable_memory_is_not_overwritten(grader, folder, content, says):
    path = folder.path / "returned.json"
    path.write_text(content, encoding="utf-8")
    assert says in grader(*TAKEAWAY, status=2)
    assert path.read_text(encoding="utf-8") == content


@pytest.mark.parametrize("command", [TAKEAWAY[:-2], ("feedback", "canvas")], ids=lambda c: c[0])
def test_out_replaces_an_earlier_export_and_no_other_file(grader, command):
    Path("book.csv").write_text("username,score\njdoe,\n", encoding="utf-8")
    with zipfile.ZipFile("download.zip", "w") as download:
        download.writestr("doejane_1234_9002_t.py", "")
    for mine in (Path("book.csv"), Path("download.zip")):
        before = mine.read_bytes()
        assert "is already there" in grader(*command, "--out", str(mine), status=2)
        assert mine.read_bytes() == before
    grader(*command, "--out", "again")
    assert "Wrote 3" in grader(*command, "--out", "again")


def test_an_export_for_another_site_may_take_an_earlier_ones_place(grader):
    grader(*TAKEAWAY)
    grader("export", "canvas", *TAKEAWAY[2:])
    assert "Points Possible" in Path("out.csv").read_text(encoding="utf-8")
