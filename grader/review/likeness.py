"""This module finds answers to one criterion that are alike, so that one mark may serve all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from grader.common.files import digest
from grader.common.record import Finding
from grader.extract import read_documents
from grader.report.pictures import answer_pictures
from grader.review.classroom import Place, StudentRow
from grader.review.context import snapshot

# What two answers must share. It is false for an answer to which the likeness does not apply.
Trait = Callable[[StudentRow, Place], object]


@dataclass(frozen=True)
class Likeness:
    """A likeness is one way in which students' answers can count as the same.

    `traits` are compared in turn, so a costly one is asked only of those who share the rest.
    """

    words: str
    traits: tuple[Trait, ...]

    def members(self, place: Place, example: StudentRow) -> list[StudentRow]:
        """Return those who are like `example`. Nobody who handed in nothing is like anyone."""
        rows = [row for row in snapshot().rows.values() if row.record.student.handed_in]
        for trait in self.traits:
            wanted = example in rows and trait(example, place)
            rows = [row for row in rows if trait(row, place) == wanted] if wanted else []
        return rows


def scored_finding(row: StudentRow, place: Place) -> Finding:
    """Return what the grader found in the work that counts, which may be a corrected copy."""
    sheet = snapshot().sheet
    if sheet.folder.rubric.questions[place[0]].criteria[place[1]].needs:
        return sheet.slot(row.record, *place).finding  # A person's mark may have released it.
    scored = sheet.question_record(row.record, place[0])
    return (scored and scored.findings.get(place[1])) or row.found(place)


def _graders_verdict(row: StudentRow, place: Place) -> object:
    return scored_finding(row, place).verdict


def _text(row: StudentRow, place: Place) -> object:
    return (row.found(place).answer + row.found(place).answer_code).strip()


@lru_cache(maxsize=8192)
def _exhibits(row: StudentRow, place: Place) -> object:
    """Return the pictures and documents that a marker would look at for this criterion."""
    folder = snapshot().folder
    if not folder.rubric.questions[place[0]].criteria[place[1]].by_a_person:
        return True
    files = folder.handed_in(row.id)
    pictures = [picture.address for picture in answer_pictures(files, row.found(place))]
    return digest(pictures, *sorted(files[name] for name in read_documents(files).attachments))


def _wrong_answers(row: StudentRow, place: Place) -> object:
    return scored_finding(row, place).signature


def _exception(row: StudentRow, place: Place) -> object:
    return scored_finding(row, place).raised


def _cause_of_hold(row: StudentRow, place: Place) -> object:
    return scored_finding(row, place).held_for


def _code(row: StudentRow, place: Place) -> object:
    answer = row.record.assessments.get(place[0])
    return answer and answer.sources


def _verdict_unless_held_for_a_cause(row: StudentRow, place: Place) -> object:
    return not _cause_of_hold(row, place) and _graders_verdict(row, place)


def _outcome(row: StudentRow, place: Place) -> object:
    attempted = row.result.questions[place[0]].attempted
    return attempted, row.at(place).evidence.get("method")


LIKENESSES = {
    "answer": Likeness("the same written answer", (_text, _exhibits)),
    "cause": Likeness("the same cause for waiting", (_cause_of_hold,)),
    "mistake": Likeness("the same wrong answers", (_wrong_answers, _graders_verdict)),
    "exception": Likeness("the same exception", (_exception, _graders_verdict)),
    "code": Likeness("the same code", (_code, _graders_verdict, _exhibits)),
    "outcome": Likeness("the same verdict", (_verdict_unless_held_for_a_cause, _outcome)),
}


def likenesses_of(place: Place) -> dict[str, Likeness]:
    """Return the likenesses that can justify one mark for a group on this criterion."""
    kind = snapshot().folder.rubric.questions[place[0]].criteria[place[1]].kind
    automatic = [name for name in LIKENESSES if name != "answer"]
    names = {"written": ["answer"], "manual": ["code"]}.get(kind, automatic)
    return {name: LIKENESSES[name] for name in names}
