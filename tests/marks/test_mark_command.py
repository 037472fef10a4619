import csv
import re
from decimal import Decimal

import pytest

from grader.common.errors import GraderError
from grader.report.publish import publish
from grader.results.marks import MarkSheet
from grader.results.marks.marker import ItemEdit
from grader.results.marks.table import read_marks
from tests.marks.course import hand_in
from tests.support import write_files


def load(course, content, reason=""):
    path = course.path / "marks.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    marker = course.marker()
    return marker.mark(read_marks(path, marker.sheet, reason))


def comments(course, student, criterion="proof"):
    slot = MarkSheet.load(course.folder).slot(course.folder.record(student), "total", criterion)
    return slot.mark.comments


def test_mark_by_items_then_history_then_undo(course):
    course.run("mark", "ada", "proof", "--item", "1", "--item", "Counts the steps", "--as", "Zoë")
    marking = course.published("ada")["questions"]["total"]["criteria"]["proof"]["marking"]
    assert (marking["score"], marking["by"]) == (4, "Zoë")
    assert [item["given"] for item in marking["items"]] == [True, True, False]
    assert "Zoë: Marked" in course.run("mark", "--history", "ada")

    course.run("mark", "--undo", "--as", "Zoë")
    assert course.published("ada")["pending"] == 5


def test_an_override_needs_a_reason_and_can_be_cleared(course):
    assert "needs a reason" in course.run("mark", "ben", "total.small", "2", status=2)
    course.run("mark", "ben", "small", "2", "--reason", "Off by one only.")
    assert course.published("ben")["score"] == 2
    course.run("mark", "ben", "small", "--clear")
    assert course.published("ben")["score"] == 0


def test_a_new_score_keeps_the_comments_and_a_new_comment_the_items(course):
    course.mark("ada", items=("concludes",), comments=("First.",))
    course.mark("ada", comments=("Second.",))
    assert (course.outcome("ada"), comments(course, "ada")) == (("marked", 1), ("Second.",))
    course.mark("ada", score=3)
    assert (course.outcome("ada"), comments(course, "ada")) == (("marked", 3), ("Second.",))


@pytest.mark.parametrize(
    ("encoding", "separator", "line_end"),
    [
        ("utf-8", ",", "\n"),
        ("utf-8-sig", ";", "\r\n"),
        ("utf-16", "\t", "\r\n"),
        ("utf-32", ",", "\n"),
        ("cp1252", ";", "\r"),
    ],
)
def test_a_csv_reads_alike_however_it_was_saved(course, encoding, separator, line_end):
    rows = [
        ["ID", "Criterion", "Score", "Comment"],
        ["ada", "proof", '"3,5"', '"Très bien; but, why?"'],
        [],
        ["BEN ", "total.proof", "2.00"],
        ["cyd", "proof", "", ""],
    ]
    load(course, line_end.join(map(separator.join, rows)).encode(encoding))
    outcomes = [course.outcome(student) for student in ("ada", "ben", "cyd")]
    assert outcomes == [("marked", 3.5), ("marked", 2), ("pending", 0)]
    assert comments(course, "ada") == ("Très bien; but, why?",)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("benn,proof,1", "Did you mean ben"),
        ("ben,prof,1", "no criterion"),
        ("ben,proof,6", "6 is not between 0 and 5"),
        ("ben,proof,-1", "-1 is not between"),
        ("ben,proof,NaN", "must be a number"),
        ("ben,proof,1e0", "must be a number"),
        ("ben,proof,3,5", "more cells"),
        ("ben,small,1", "needs a reason"),
        ("ada,proof,2", "Line 2 sets this mark differently"),
        ('ben,proof,"1', "Check the quotes"),
    ],
)
def test_one_bad_row_refuses_the_whole_csv(course, row, cause):
    with pytest.raises(GraderError, match=rf"marks\.csv, line 3: .*{cause}"):
        load(course, f"id,criterion,score\nada,proof,4\n{row}\n")
    assert course.outcome("ada") == ("pending", 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "no `id`"), (b"id,score\n", "no `criterion`"), (b"%PDF-1.4", "Save it as CSV")],
)
def test_a_file_that_is_no_table_of_marks_is_explained(course, content, cause):
    with pytest.raises(GraderError, match=cause):
        load(course, content)


def test_an_edited_grades_csv_sets_only_what_was_edited(course):
    course.mark("ben", items=("concludes",), by="alan")
    course.regrade()
    with course.folder.grades_csv.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))
    rows[1][rows[0].index("total.proof")] = "4"
    with (course.path / "edited.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)

    assert "Saved 1 change" in course.run("mark", "--csv", "edited.csv")
    assert course.published("ada")["score"] == 9
    assert "Nothing changed" in course.run("mark", "--csv", "edited.csv")


def test_no_other_column_of_grades_csv_is_taken_for_a_mark_or_a_comment(course):
    rubric = """\
format: 1
questions:
  essay:
    criteria: {essay: {marks: 4, manual: true}, format: {marks: 2, manual: true}}
  comments:
    criteria: {score: {marks: 2, manual: true}}
"""
    write_files(course.path, {"grading.yaml": rubric})
    course.regrade(same_assignment=True)
    assert load(course, course.folder.grades_csv.read_bytes()) is None
    load(course, "id,essay,format,comments\nada,3,1,Good.\n")
    load(course, "id,comments,comments.score,format\nada,0,2,1\n")
    marks = [one.value for one in MarkSheet.load(course.folder).standing("mark")]
    assert [(one.score, *one.comments) for one in marks] == [(3, "Good."), (1, "Good."), (2,)]


def test_items_come_from_a_csv_and_one_undo_takes_it_all_back(course):
    action = load(course, "id,criterion,items\nada,proof,1; concludes\nben,proof,2\n")
    assert [course.outcome("ada"), course.outcome("ben")] == [("marked", 2), ("marked", 3)]
    course.marker().undo(action)
    assert [course.outcome("ada"), course.outcome("ben")] == [("pending", 0)] * 2


def test_a_comment_cannot_steer_the_terminal(course):
    assert "\x1b" not in course.run("mark", "ada", "proof", "1", "--comment", "\x1b[2Jgone")


def test_what_was_redone_is_no_longer_undone_and_is_the_next_to_be_undone(course):
    course.mark("ada", score=4)
    course.mark("ben", score=1)
    course.run("mark", "--undo", "1")
    course.run("mark", "--undo", "3", "--as", "grace")
    lines = [line for line in course.run("mark", "--history").splitlines() if line[0].isdigit()]
    assert [line.partition(": ")[2] for line in lines] == [
        "Marked",
        "Marked",
        "Undid change 1 (undone)",
        "Redid change 1",
    ]
    course.run("mark", "--undo", "--as", "grace")
    assert [course.outcome("ada"), course.outcome("ben")] == [("pending", 0), ("marked", 1)]
    course.run("mark", "--undo", "3")
    course.run("mark", "--undo", "1")
    assert "undone already" in course.run("mark", "--undo", "1", status=2)


def test_history_gives_each_score_as_it_was_and_an_undo_says_whom_it_moves(course):
    course.marker().edit_items("total", "proof", [ItemEdit("neat", None, Decimal(1))])
    course.mark("ada", items=("concludes", "neat"))
    change = course.marker().edit_items(
        "total", "proof", [ItemEdit("neat", Decimal(1), Decimal(2))]
    )
    assert "ada total.proof: 2 / 5 [concludes; neat]" in course.run("mark", "--history")
    assert "ada: 8 → 7" in course.run("mark", "--undo", change)
    assert "ada: 7 → 5 with 5 waiting" in course.run("mark", "--undo", "1")


@pytest.mark.parametrize(
    ("score", "items", "said"),
    [
        (None, ("concludes",), None),
        (3, ("concludes",), "add up to 1, but the marker set the score to 3."),
        (None, ("counts the steps", "neat"), "add up to 7, but the mark stops at 5."),
        (None, ("concludes", "vague"), "add up to -1, but the mark stops at 0."),
    ],
)
def test_feedback_says_why_a_score_is_not_its_items_sum(course, score, items, said):
    added = [ItemEdit("neat", None, Decimal(4)), ItemEdit("vague", None, Decimal(-2))]
    course.marker().edit_items("total", "proof", added)
    course.mark("ada", score=score, items=items)
    publish(course.folder)
    feedback = course.folder.feedback_path("ada").read_text(encoding="utf-8")
    assert re.findall("add up to .*", feedback) == ([said] if said else [])


def test_a_bonus_is_marked_past_the_maximum(course):
    course.change_criteria(
        lambda them: them.update(extra={"marks": 2, "manual": True, "bonus": True})
    )
    course.mark("ada", score=5)
    assert "→ 12, out of 10" in course.run("mark", "ada", "extra", "2")
    assert "(bonus)" in course.folder.feedback_path("ada").read_text(encoding="utf-8")


def test_no_name_or_comment_is_printed_as_a_command_to_ci(course):
    course.regrade({"##[error]x.ipynb": hand_in()})
    said = course.run("mark", "##[error]x", "proof", "1", "--comment", "Fine\n ::error::no")
    said += course.run("mark", "--history") + course.run("mark", "##[error]", "proof", status=2)
    assert "error]x" in said
    assert "##[" not in said
    assert " ::error" not in said


def test_full_marks_for_a_prerequisite_release_what_needed_it(course):
    needing = {
        "rules": {"marks": 1, "code": {"forbid_calls": ["sum"]}, "needs": ["small"]},
        "loop": {"marks": 1, "code": {"require_calls": ["sum"]}, "needs": ["small"]},
        "speed": {"marks": 1, "total_cpu": 60, "needs": ["small", "large"]},
        "more": {"marks": 1, "code": {"forbid_calls": ["min"]}, "needs": ["rules"]},
    }
    course.change_criteria(lambda criteria: criteria.update(needing))

    def verdicts():
        return [course.outcome("ben", name)[0] for name in needing]

    course.mark("ben", "small", 2, comments=("Nearly.",))
    assert verdicts() == ["skipped"] * 4
    course.mark("ben", "small", 3)
    assert verdicts() == ["passed", "not_met", "skipped", "passed"]
    assert "This needs `large` to" in course.folder.feedback_path("ben").read_text("utf-8")
    course.mark("ben", "large", 2, comments=("Nearly.",))
    assert verdicts() == ["passed", "not_met", "passed", "passed"]
    course.run("mark", "ben", "small", "--clear")
    assert verdicts() == ["skipped"] * 4


def test_with_no_score_it_shows_the_answer_and_sets_nothing(course):
    assert "One pass, hence $O(n)$." in course.run("mark", "cyd", "proof")
    assert "return anwser" in course.run("mark", "cyd", "total.small")
    assert "Nothing has been marked" in course.run("mark", "--history")


def test_a_renamed_copy_of_an_imported_file_undoes_no_later_mark(course, tmp_path):
    def imported(name, score):
        (tmp_path / name).write_text(f"id,criterion,score\ncyd,proof,{score}\n")
        course.run("mark", "--csv", str(tmp_path / name))
        return course.run("mark", "cyd", "proof")

    assert "proof: 1 /" in imported("marks.csv", 1)
    course.run("mark", "cyd", "proof", "2")
    assert "proof: 2 /" in imported("marks (1).csv", 1)
    assert "proof: 0.5 /" in imported("second marker.csv", 0.5)


def test_with_no_score_it_shows_the_mark_that_stands(course):
    course.run("mark", "cyd", "proof", "1", "--comment", "Thin.", "--as", "Kim")
    said = course.run("mark", "cyd", "proof")
    assert "Kim marked cyd" in said and "Thin." in said and "To change the mark" in said
    course.run("mark", "cyd", "proof", "--clear")
    said = course.run("mark", "cyd", "proof")
    assert "Kim" not in said and "To give the mark" in said
