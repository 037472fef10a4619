"""Code cells under a written answer's heading, and the marks that were given to that answer."""

import pytest

from grader.analysis import answers
from tests.marks.course import PROOF, RIGHT
from tests.support import Markdown, notebook


def hand_in(*under, before="x = 1"):
    return {"ada.ipynb": notebook(before, RIGHT, Markdown("## Q2"), *under)}


@pytest.mark.parametrize("prose", [PROOF, ""])
def test_a_mark_from_before_code_was_read_stands(course, monkeypatch, prose):
    with monkeypatch.context() as earlier:
        earlier.setattr(answers, "is_code", lambda cell: False)
        course.regrade(hand_in(Markdown(prose), "plot(times)"))
        course.mark("ada", score=4)
    course.regrade(fresh=True)
    proof = course.published("ada")["questions"]["total"]["criteria"]["proof"]
    assert (proof["evidence"]["code"], proof["score"]) == ("plot(times)", 4)
    assert not course.doubts("ada")


def test_a_mark_waits_again_only_when_the_answer_s_own_code_changes(course):
    course.regrade(hand_in(Markdown(PROOF), "plot(times)"))
    course.mark("ada", score=4)
    course.regrade(hand_in(Markdown(PROOF), "plot(times)", before="x = 2"))
    assert course.outcome("ada")[1] == 4
    course.regrade(hand_in(Markdown(PROOF), "plot(other)"))
    assert course.outcome("ada")[0] == "pending"
