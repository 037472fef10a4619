"""What "Hide names" takes out of a student's own text."""

from dataclasses import replace

from grader.review.classroom import key_of
from tests.marks.course import TYPO, hand_in
from tests.review import conftest as review

course, graded_course, client = review.course, review.graded_course, review.client


def test_every_part_of_a_name_is_hidden_and_code_is_left(client, course):
    signed = "Jane here (Doe, Jane; JaneDoe; Zoe; MAX). 我是李明啊. It uses max once."
    course.regrade({"fay.ipynb": hand_in(TYPO, signed)})
    record = course.folder.record("fay")
    student = replace(record.student, name="Jane Zoë Max 李明 Doe")
    course.folder.save_record(replace(record, student=student))
    client.set_cookie("grader-names", "hidden")
    page = client.get(f"/mark/total/proof/{key_of('fay')}").text
    assert [word for word in ("Jane", "Doe", "Zoe", "MAX", "李明") if word in page] == []
    assert "uses max once" in page


def test_a_name_is_hidden_that_only_a_run_together_id_gives(client, course):
    course.regrade({"doejanemarie.ipynb": hand_in(TYPO, "By Jane Marie Doe. One pass is made.")})
    client.set_cookie("grader-names", "hidden")
    page = client.get(f"/mark/total/proof/{key_of('doejanemarie')}").text
    assert "By [hidden] [hidden] [hidden]. One pass is made." in page
