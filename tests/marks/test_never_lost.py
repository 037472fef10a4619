"""Each way in which a mark could be lost, or go on counting when it should not."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

from grader import read_results
from grader.common.errors import GraderError
from grader.report.publish import publish
from grader.results.marks import MarkSheet
from grader.results.marks.marker import ItemEdit, OutOfDate, Target
from grader.results.marks.strays import Stray
from tests.marks.course import OFF_BY_ONE, PROOF, RIGHT, give, hand_in

ADA_PROOF = Target("ada", "total", "proof")


def published(folder):
    publish(folder)
    return read_results(folder.path)


def test_grading_alone_makes_no_database(course):
    course.regrade()
    assert not course.file.path.exists()


def test_marks_survive_a_regrade_from_nothing(course):
    course.mark("ada", score=4, comments=("Nearly.",))
    course.mark("ben", "small", 1, comments=("One short.",))
    for made in ("work", "feedback"):
        shutil.rmtree(course.path / "results" / made)
    course.run("grade", "class", "--fresh", "--jobs", "1")

    assert (course.published("ada")["score"], course.published("ada")["flags"]) == (9, [])
    assert course.published("ben")["score"] == 1
    assert "Nearly." in course.folder.feedback_path("ada").read_text(encoding="utf-8")
    assert '"ada","","9","10","0"' in course.folder.grades_csv.read_text(encoding="utf-8")


def test_a_mark_given_while_reports_are_written_is_in_them(course):
    publish(course.folder, lambda result: result.id == "eli" and course.mark("ada", score=4))
    assert course.published("ada")["score"] == 9


def test_a_mark_stays_when_what_it_judged_only_moved(course):
    course.mark("ada", score=4)
    course.regrade({"ada.ipynb": hand_in(RIGHT + "\n\n", PROOF + "  \n", ["print('hello')"])})
    assert course.outcome("ada") == ("marked", 4)
    assert not course.doubts("ada")


@pytest.mark.parametrize(
    "again", [hand_in(RIGHT, "It is $O(1)$."), hand_in(OFF_BY_ONE)], ids=["answer", "code"]
)
def test_a_changed_hand_in_waits_for_another_look(course, again):
    course.mark("ada", score=4, comments=("Nearly.",))
    course.regrade({"ada.ipynb": again})
    assert course.outcome("ada") == ("pending", 0)
    assert "has changed" in course.doubts("ada")

    course.marker().confirm([ADA_PROOF])
    assert course.outcome("ada") == ("marked", 4)
    assert "Nearly." in course.folder.feedback_path("ada").read_text(encoding="utf-8")


def test_a_mark_returns_with_the_work_that_it_judged(course):
    course.mark("ada", score=4)
    course.regrade({"ada.ipynb": hand_in(RIGHT, "Withdrawn.")})
    course.regrade({"ada.ipynb": hand_in()}, restore=["ada"])
    assert course.outcome("ada") == ("marked", 4)


def test_an_override_of_code_outlives_a_new_proof(course):
    course.mark("ben", "small", 1, comments=("One short.",))
    course.regrade({"ben.ipynb": hand_in(OFF_BY_ONE, "Now it is $O(n)$.")})
    assert course.outcome("ben", "small") == ("marked", 1)


def test_a_changed_attachment_is_a_changed_answer(course):
    course.regrade({"fay/a.ipynb": hand_in(proof="See the PDF."), "fay/proof.pdf": b"%PDF-1 one"})
    course.mark("fay", score=5)
    course.regrade({"fay/notes.py": "x = 1\n"})
    assert course.outcome("fay") == ("marked", 5)
    course.regrade({"fay/proof.pdf": b"%PDF-1 another"})
    assert course.outcome("fay") == ("pending", 0)


def test_a_changed_picture_is_a_changed_answer(course):
    def with_picture(data):
        attachments = f'"attachments": {{"p.png": {{"image/png": "{data}"}}}}, "source": "Proof'
        proof = "Proof by picture: ![](attachment:p.png)"
        return {"ada.ipynb": hand_in(proof=proof).replace('"source": "Proof', attachments)}

    course.regrade(with_picture("AAAA"))
    course.mark("ada", score=5)
    course.regrade(with_picture("BBBB"))
    assert course.outcome("ada") == ("pending", 0)


def test_a_renamed_criterion_keeps_its_marks_until_they_are_moved(course):
    course.mark("ada", score=4)
    course.change_criteria(lambda criteria: criteria.update(analysis=criteria.pop("proof")))
    assert course.outcome("ada", "analysis") == ("pending", 0)
    assert "total.proof" in " ".join(published(course.folder).notices)

    course.run("mark", "--move", "total.proof", "total.analysis")
    assert course.outcome("ada", "analysis") == ("marked", 4)
    assert "total.proof" not in " ".join(published(course.folder).notices)


def test_a_removed_criterion_has_its_marks_when_it_is_put_back(course):
    course.mark("ada", score=4)
    removed = {}
    course.change_criteria(lambda criteria: removed.update(proof=criteria.pop("proof")))
    assert course.published("ada")["score"] == 5
    course.change_criteria(lambda criteria: criteria.update(removed))
    assert course.published("ada")["score"] == 9


def test_a_student_under_a_new_id_can_take_their_marks_along(course):
    course.mark("ada", score=4)
    course.mark("eli", score=0)
    (course.path / "class/ada.ipynb").rename(course.path / "class/lovelace.ipynb")
    course.regrade(prune=True)
    with pytest.raises(GraderError, match="eli already has a mark"):
        course.marker().move(Stray("student", "ada"), "eli")
    course.marker().move(Stray("student", "ada"), "lovelace")
    assert course.outcome("lovelace") == ("marked", 4)


def test_a_maximum_lowered_below_a_mark_holds_it(course):
    course.mark("ada", score=5)
    course.mark("ben", score=2)
    course.change_criteria(lambda criteria: criteria["proof"].update(marks=3, items={}))

    assert course.outcome("ada") == ("pending", 0)
    assert "given 5, and the maximum is now 3" in course.doubts("ada")
    with pytest.raises(GraderError, match="5 is not between 0 and 3"):
        course.marker().confirm([ADA_PROOF])
    assert course.outcome("ben") == ("marked", 2)
    assert "out of 5" in course.doubts("ben")


def test_marks_follow_the_worth_of_items_wherever_it_was_last_set(course):
    course.mark("ada", items=("counts the steps",))
    course.marker().edit_items(
        "total", "proof", [ItemEdit("counts the steps", Decimal(3), Decimal(2))]
    )
    course.regrade()
    assert course.outcome("ada") == ("marked", 2)

    items = {"states a bound": 1, "counts the steps": 8, "concludes": 1}
    course.change_criteria(lambda criteria: criteria["proof"].update(marks=10, items=items))
    assert course.outcome("ada") == ("marked", 8)
    assert not course.doubts("ada")


def test_a_reworded_item_is_not_dropped_in_silence(course):
    course.mark("ada", items=("counts the steps", "concludes"))
    course.mark("ben", items=("concludes",))
    items = {"states a bound": 1, "counts the work": 3, "concludes": 1}
    course.change_criteria(lambda criteria: criteria["proof"].update(items=items))
    assert course.outcome("ada") == ("pending", 0)
    assert course.outcome("ben") == ("marked", 1)
    assert "before the rubric listed" in course.doubts("ben")

    course.run("mark", "--move", "counts the steps", "counts the work")
    assert course.outcome("ada") == ("marked", 4)
    assert not course.doubts("ada") + course.doubts("ben")


@pytest.mark.parametrize(("in_rubric", "score"), [(3, 2), (4, 4)])
def test_a_reworded_item_keeps_a_markers_worth_unless_the_rubrics_changed(course, in_rubric, score):
    course.mark("ada", items=("counts the steps",))
    change = ItemEdit("counts the steps", Decimal(3), Decimal(2))
    course.marker().edit_items("total", "proof", [change])
    items = {"states a bound": 1, "counts the work": in_rubric, "concludes": 4 - in_rubric}
    course.change_criteria(lambda criteria: criteria["proof"].update(items=items))
    course.run("mark", "--move", "counts the steps", "counts the work")
    assert course.outcome("ada") == ("marked", score)


def test_an_override_is_flagged_once_the_grader_gives_something_else(course):
    course.mark("ben", "small", 1, comments=("The handout was ambiguous.",))
    (course.path / "reference.py").write_text(OFF_BY_ONE, encoding="utf-8")
    course.run("fixtures")
    course.regrade()
    assert course.outcome("ben", "small") == ("marked", 1)
    assert "has since become 3" in course.doubts("ben")


KILLED_IN_MID_WRITE = """
import sys, time
from pathlib import Path
from grader.results.marks import MarksFile
from grader.results.marks.model import Key

with MarksFile(Path(sys.argv[1])).writing("victim", "Never finished") as writer:
    writer.connection.execute("PRAGMA cache_size = 1")
    writer.put(Key("mark", "ada", "total", "proof"), None)
    for number in range(500):
        writer.put_text(Key("mark", str(number)), "x" * 2000)
    print("writing", flush=True)
    time.sleep(300)
"""


def test_a_kill_in_mid_write_leaves_earlier_marks_whole(course):
    course.mark("ada", score=4)
    path = course.file.path
    size = path.stat().st_size
    command = [sys.executable, "-c", KILLED_IN_MID_WRITE, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as victim:
        started = victim.stdout.readline()
        victim.kill()
    assert started.strip() == b"writing"
    assert path.stat().st_size > size, "the half-made write should have reached the file"

    assert course.outcome("ada") == ("marked", 4)
    course.mark("ben", score=1)
    with course.file.reading() as reader:
        assert [action.by for action in reader.actions()] == ["grace", "grace"]


def test_of_many_who_saw_the_same_page_one_writes_and_the_rest_are_told(course):
    seen = course.marker().sheet.slot(course.folder.record("ada"), "total", "proof").seen
    markers = {score: course.marker(f"marker {score}") for score in range(6)}

    def attempt(score):
        try:
            give(markers[score], "ada", score=score, seen=seen)
        except OutOfDate:
            return None
        return score

    with ThreadPoolExecutor(6) as pool:
        (winner,) = [score for score in pool.map(attempt, markers) if score is not None]
    assert course.outcome("ada") == ("marked", winner)


def test_a_mark_for_work_that_was_replaced_meanwhile_is_refused(course):
    seen = course.marker().sheet.slot(course.folder.record("ada"), "total", "proof").seen
    course.regrade({"ada.ipynb": hand_in(proof="Something else.")})
    with pytest.raises(OutOfDate, match="graded again") as refusal:
        give(course.marker(), "ada", score=5, seen=seen)
    assert refusal.value.seen is None


def test_undo_goes_back_step_by_step_but_never_over_anothers_mark(course):
    first = course.mark("ada", score=1)
    course.mark("ada", score=2, by="alan")
    with pytest.raises(OutOfDate, match="alan has since"):
        course.marker().undo(first)
    course.marker("alan").undo()
    assert course.outcome("ada") == ("marked", 1)
    undoing = course.marker().undo()
    assert course.outcome("ada") == ("pending", 0)
    course.marker().undo(undoing)
    assert course.outcome("ada") == ("marked", 1)


def test_the_history_cannot_be_rewritten(course):
    course.mark("ada", score=4)
    with closing(sqlite3.connect(course.file.path)) as database:
        for statement in ("DELETE FROM changes", "UPDATE actions SET marker = 'other'"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)


@pytest.mark.parametrize("keep", [0, 10, 5000])
def test_a_damaged_file_is_refused_and_left_alone(course, keep):
    course.mark("ada", score=4)
    publish(course.folder)
    damaged = course.file.path.read_bytes()[:keep]
    course.file.path.write_bytes(damaged)
    with pytest.raises(GraderError, match=r"marks\.sqlite.*damaged"):
        course.regrade()
    assert course.file.path.read_bytes() == damaged
    assert course.published("ada")["score"] == 9


def test_a_later_format_is_refused(course):
    course.mark("ada", score=4)
    with closing(sqlite3.connect(course.file.path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(GraderError, match="Upgrade grader"):
        MarkSheet.load(course.folder)
