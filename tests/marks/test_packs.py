import re
from decimal import Decimal

import pytest

from grader.common.errors import GraderError
from grader.results.marks import MarkSheet
from grader.results.marks.marker import ItemEdit, Marker
from grader.results.marks.merge import Merged, disputes, merge, resolve
from grader.results.marks.packs import opened, read_pack, write_pack
from tests.marks.course import give, hand_in

EVERYONE = ["ada", "ben", "cyd", "dee", "eli"]


def pack(course, name="alan"):
    path = course.path / f"{name}.pack"
    write_pack(path, MarkSheet.load(course.folder), EVERYONE, ["total"], name)
    return path


def in_pack(path, act):
    with opened(path) as folder:
        act(Marker(MarkSheet.load(folder), path.stem))


def mark_in(path, student, **mark):
    in_pack(path, lambda marker: give(marker, student, **mark))


def bring_home(course, path):
    return merge(course.marker(), read_pack(path, course.folder))


def conflicts(course):
    return disputes(MarkSheet.load(course.folder))


def test_packs_share_out_what_waits_and_hold_nothing_of_the_others(course):
    course.mark("eli", score=0)
    course.run("pack", "alan", "edsger")
    shares = []
    for name in ("alan", "edsger"):
        with opened(course.path / "packs" / f"{name}.pack") as folder:
            shares.append([record.student.id for record in folder.records()])
            assert folder.handed_in(shares[-1][0]) == course.folder.handed_in(shares[-1][0])
    assert shares == [["ada", "cyd"], ["ben", "dee"]]
    content = (course.path / "packs/alan.pack").read_bytes()
    assert b"ben.ipynb" not in content
    assert str(course.path).encode() not in content
    assert "may hold marks" in course.run("pack", "alan", status=2)


def test_merging_keeps_items_comments_and_authors_and_can_be_repeated(course):
    path = pack(course)
    in_pack(
        path, lambda m: m.edit_items("total", "proof", [ItemEdit("vague", None, Decimal("-0.5"))])
    )
    mark_in(path, "ada", items=("counts the steps", "vague"), comments=("Say more.",))
    course.mark("ben", score=1)

    assert bring_home(course, path) == Merged(taken=2, conflicts=0)
    assert [course.outcome("ada"), course.outcome("ben")] == [("marked", 2.5), ("marked", 1)]
    marking = course.published("ada")["questions"]["total"]["criteria"]["proof"]["marking"]
    assert (marking["by"], marking["comments"]) == ("alan", ["Say more."])
    assert {"text": "vague", "worth": -0.5, "given": True} in marking["items"]

    course.mark("ada", score=5)
    assert bring_home(course, path) == Merged(0, 0)
    assert course.outcome("ada") == ("marked", 5)


def test_a_pack_may_change_what_it_was_shown_and_come_back_twice(course):
    course.mark("ada", score=1)
    path = pack(course)
    for score in (2, 3):
        mark_in(path, "ada", score=score)
        assert bring_home(course, path) == Merged(1, 0)
        assert course.outcome("ada") == ("marked", score)


@pytest.mark.parametrize(("side", "score"), [("ours", 1), ("theirs", 4)])
def test_a_conflict_is_listed_and_overwrites_nothing(course, side, score):
    path = pack(course)
    mark_in(path, "ada", score=4, comments=("Good.",))
    course.mark("ada", score=1)

    listed = course.run("merge", path, status=1)
    assert "ours:   1 / 5 (grace)" in listed
    assert "theirs: 4 / 5 “Good.” (alan, alan.pack)" in listed
    assert course.published("ada")["score"] == 6
    assert [flag["kind"] for flag in course.published("ada")["flags"]] == ["marking_conflict"]

    course.run("merge", "--keep", side, "--student", "ada")
    assert bring_home(course, path) == Merged(0, 0)
    assert (course.outcome("ada"), conflicts(course)) == (("marked", score), [])


def test_markers_who_agree_are_not_in_conflict(course):
    path = pack(course)
    mark_in(path, "ada", score=4)
    course.mark("ada", score=4)
    assert bring_home(course, path).conflicts == 0


def test_a_packs_worth_is_a_conflict_that_shows_who_would_move(course):
    path = pack(course)
    course.mark("ben", items=("counts the steps",))
    course.mark("cyd", items=("concludes",))
    change = [ItemEdit("counts the steps", Decimal(3), Decimal(2))]
    in_pack(path, lambda marker: marker.edit_items("total", "proof", change))
    mark_in(path, "ada", items=("counts the steps",))

    listed = course.run("merge", path, status=1)
    assert "ada total.proof: 3 / 5 [counts the steps]" in listed
    assert "ours:   worth 3, as in the rubric" in listed
    assert re.findall("would move (.*)", listed) == ["ada: 8 → 7", "ben: 3 → 2"]
    assert course.outcome("ben") == ("marked", 3)

    assert "Total of ben: 3 → 2" in course.run("merge", "--keep", "theirs")
    assert course.outcome("ben") == ("marked", 2)


def test_a_packs_new_item_is_in_conflict_only_with_another_worth(course):
    paths = {worth: pack(course, f"marker{worth}") for worth in (1, 2)}
    for worth, path in paths.items():
        change = [ItemEdit("neat", None, Decimal(worth))]
        in_pack(path, lambda marker, change=change: marker.edit_items("total", "proof", change))
        bring_home(course, path)
    assert MarkSheet.load(course.folder).worths("total", "proof")["neat"] == 1
    resolve(course.marker(), conflicts(course), take_theirs=True)
    assert MarkSheet.load(course.folder).worths("total", "proof")["neat"] == 2


def test_a_packs_mark_for_an_earlier_hand_in_cannot_displace_a_score_that_counts(course):
    path = pack(course)
    mark_in(path, "ben", score=1)
    mark_in(path, "ben", criterion="small", score=2, comments=("Nearly.",))
    course.regrade({"ben.ipynb": hand_in(proof="A new attempt.")})
    course.mark("ben", score=4)

    listed = course.run("merge", path, "--keep", "theirs", status=1)
    assert listed.count("Theirs cannot be taken") == 2
    assert "ours:   3, from the grader" in listed
    with pytest.raises(GraderError, match="would not count"):
        resolve(course.marker(), conflicts(course), take_theirs=True)
    assert [course.outcome("ben"), course.outcome("ben", "small")] == [("marked", 4), ("passed", 3)]


def test_a_packs_later_mark_replaces_its_own_side_of_a_conflict(course):
    path = pack(course)
    course.mark("ada", score=1)
    for score, open_conflicts in ((4, 1), (3, 1), (1, 0)):
        mark_in(path, "ada", score=score)
        bring_home(course, path)
        assert len(conflicts(course)) == open_conflicts


def test_a_merge_can_be_undone_and_made_again(course):
    path = pack(course)
    mark_in(path, "ada", score=4)
    bring_home(course, path)
    course.marker().undo()
    assert course.outcome("ada") == ("pending", 0)
    course.marker().undo(2)
    course.mark("ada", score=1)
    assert bring_home(course, path) == Merged(0, 0)
    for _ in range(2):
        course.marker().undo()
    bring_home(course, path)
    assert course.outcome("ada") == ("marked", 4)


def test_a_merge_can_be_made_again_after_its_conflict_was_settled_and_both_undone(course):
    path = pack(course)
    mark_in(path, "ada", score=4)
    course.mark("ada", score=1)
    bring_home(course, path)
    resolve(course.marker(), conflicts(course), take_theirs=False)
    for _ in range(2):
        course.marker().undo()
    assert bring_home(course, path) == Merged(0, 1)


@pytest.mark.parametrize("merged", [False, True])
def test_a_pack_does_not_bring_back_what_was_undone_after_it_went_out(course, merged):
    if merged:
        mark_in(first := pack(course, "edsger"), "ada", score=4)
        bring_home(course, first)
    else:
        course.mark("ada", score=4)
    path = pack(course)
    course.marker().undo()
    assert bring_home(course, path) == Merged(0, 0)
    assert course.outcome("ada") == ("pending", 0)


def test_a_packs_mark_for_work_since_replaced_waits_for_another_look(course):
    path = pack(course)
    mark_in(path, "ada", score=4)
    course.regrade({"ada.ipynb": hand_in(proof="A new attempt.")})
    said = course.run("merge", path)
    assert "0 changes taken" in said
    assert "Not counted: 1 mark" in said
    assert course.outcome("ada") == ("pending", 0)
    assert "has changed" in course.doubts("ada")


def test_an_outdated_mark_is_not_offered_when_ours_is_held_and_marking_anew_settles_it(course):
    path = pack(course)
    mark_in(path, "ada", score=4)
    course.mark("ada", score=2)
    course.regrade({"ada.ipynb": hand_in(proof="A new attempt.")})
    assert "Theirs cannot be taken" in course.run("merge", path, "--keep", "theirs", status=1)

    course.mark("ada", score=3)
    assert (course.outcome("ada"), conflicts(course)) == (("marked", 3), [])
    assert "ada total.proof (conflict): settled" in course.run("mark", "--history")


def test_a_new_item_may_take_the_wording_that_another_gave_up(course):
    def edit(*edits):
        course.marker().edit_items("total", "proof", edits)

    edit(ItemEdit("neat", None, Decimal(1)))
    course.mark("ada", items=("neat",))
    edit(ItemEdit("neat", Decimal(1), Decimal(1), "tidy"), ItemEdit("neat", None, Decimal(2)))
    course.run("mark", "ben", "proof", "--item", "neat")
    assert [course.outcome("ada"), course.outcome("ben")] == [("marked", 1), ("marked", 2)]


def test_what_came_with_a_pack_cannot_be_undone_in_it(course):
    course.mark("ada", score=1)
    with pytest.raises(GraderError, match="came with the pack"):
        in_pack(pack(course), lambda marker: marker.undo(1))


def test_one_file_that_is_no_pack_stops_the_whole_merge(course):
    path = pack(course)
    mark_in(path, "ada", score=4)
    cut = course.path / "cut.pack"
    cut.write_bytes(path.read_bytes()[:9000])
    assert "is not a pack" in course.run("merge", path, "grading.yaml", status=2)
    assert "damaged" in course.run("merge", path, cut, status=2)
    assert course.outcome("ada") == ("pending", 0)


def test_a_pack_of_another_assignment_is_refused(course):
    path = course.path / "other.pack"
    write_pack(path, MarkSheet.load(course.folder), EVERYONE, ["sorting"], "alan")
    with pytest.raises(GraderError, match="is for sorting"):
        bring_home(course, path)


def test_a_pack_still_merges_after_its_question_is_renamed(course):
    path = pack(course)
    mark_in(path, "ada", score=4)
    rubric = course.path / "grading.yaml"
    rubric.write_text(rubric.read_text("utf-8").replace("  total:", "  sums:"), "utf-8")
    course.run("fixtures")
    course.regrade()
    assert "kept but not counted" in course.run("merge", path)
    course.run("mark", "--move", "total", "sums")
    assert course.published("ada")["score"] == 9
