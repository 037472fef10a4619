"""This module finds cases that may be unfair.

Many students fail such a case in one way, and pass all the others.

That is what happens when the handout allows an answer that the reference does not give. It also
happens when a case is merely hard, so no mark is changed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from grader.common.record import MOST_LONE_FAILURES, QuestionRecord, Record

_FEWEST_STUDENTS, _SMALLEST_SHARE = 3, 0.05
_PASSES_FOR_EACH_FAILURE = 2
_MOST_SHOWN = 3


@dataclass(frozen=True)
class SuspectCase:
    """A case is suspect when these students fail it in one way, and fail little else.

    `failure` tells the case, with what they answered and what the reference did.
    """

    question: str
    criterion: str
    failure: str
    students: list[str]


def suspect_cases(records: Iterable[Record], class_size: int) -> list[SuspectCase]:
    """Return the few cases that most students fail alone and alike, the commonest first."""
    suspects: dict[tuple[str, str, str], SuspectCase] = {}
    for record in records:
        for question, answer in record.assessments.items():
            for criterion, way, failure in _lone_failures(answer):
                new = SuspectCase(question, criterion, failure, [])
                suspect = suspects.setdefault((question, criterion, way), new)
                suspect.students.append(record.student.id)
    enough = max(_FEWEST_STUDENTS, _SMALLEST_SHARE * class_size)
    common = [suspect for suspect in suspects.values() if len(suspect.students) >= enough]
    return sorted(common, key=lambda suspect: -len(suspect.students))[:_MOST_SHOWN]


def _lone_failures(answer: QuestionRecord) -> Iterator[tuple[str, str, str]]:
    """Yield each criterion that a nearly right answer fails, in what way, and one case."""
    if answer.mistake and answer.mistake.name:
        return  # The instructor has listed this among the known mistakes.
    shares = {name: finding.share for name, finding in answer.findings.items() if finding.share}
    passed = sum(right for right, _ in shares.values())
    failed = sum(every for _, every in shares.values()) - passed
    if failed > min(MOST_LONE_FAILURES, passed / _PASSES_FOR_EACH_FAILURE):
        return
    for name, finding in answer.findings.items():
        if finding.lone_failures and not finding.verdict.held:
            way = finding.signature or repr(finding.lone_failures)
            yield name, way, finding.lone_failures[0]
