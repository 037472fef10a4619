"""This module holds people's marks in memory as they stand, and scores submissions with them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from grader.common.record import Finding, Flag, QuestionRecord, Record, Verdict
from grader.common.results import Correction, SubmissionResult
from grader.results.folder import ResultsFolder
from grader.results.insights import with_insights
from grader.results.marks.database import MarksFile
from grader.results.marks.model import Change, CorrectedCopy, Key, Kind, Mark
from grader.results.marks.regraded import as_last_graded
from grader.results.marks.standing import (
    Slot,
    copy_standing,
    corrected_record,
    criteria_gained,
    hold_again,
    release_finding,
)
from grader.results.score import Decided, score_submission
from grader.rubric.model import Criterion

ANOTHER_LOOK = "needs_another_look"
CONFLICT = "marking_conflict"


class MarkSheet:
    """A sheet holds the latest change to every key. A value is parsed only when it is asked for."""

    def __init__(self, folder: ResultsFolder, changes: Iterable[Change] = ()) -> None:
        self.folder = folder
        self.version = 0
        self._by_student: dict[str, dict[Key, Change]] = {}
        self._log: dict[Kind, list[Change]] = {}
        self._copies: dict[object, CorrectedCopy] = {}
        self._take(changes)

    @classmethod
    def load(cls, folder: ResultsFolder) -> "MarkSheet":
        file = MarksFile.of(folder)
        if not file.path.exists():
            return cls(folder)
        with file.reading() as reader:
            return cls(folder, reader.changes())

    def after(self, changes: Iterable[Change]) -> "MarkSheet":
        """Return a sheet with these changes made. This one stays as it is, for its readers."""
        later = MarkSheet(self.folder)
        later.version, later._by_student = self.version, dict(self._by_student)
        later._log = {kind: list(log) for kind, log in self._log.items()}
        later._take(changes)
        return later

    def supposing(self, key: Key, text: str | None) -> "MarkSheet":
        """Return the sheet as it would be if `key` took this value."""
        return self.after([Change(key, text, "", "", "", self.version + 1)])

    def _take(self, changes: Iterable[Change]) -> None:
        for change in changes:
            own = self._by_student.get(change.key.student, {})
            self._by_student[change.key.student] = {**own, change.key: change}
            self._log.setdefault(change.key.kind, []).append(change)
            self.version = change.version

    def latest(self, key: Key) -> Change | None:
        return self._by_student.get(key.student, {}).get(key)

    def value(self, key: Key) -> Any:
        change = self.latest(key)
        return change.value if change else None

    def standing(self, kind: Kind | None = None, student: str | None = None) -> Iterator[Change]:
        """Yield the changes that gave keys their present values."""
        everyone = self._by_student
        for own in everyone.values() if student is None else [everyone.get(student, {})]:
            for key, change in own.items():
                if change.text is not None and kind in (None, key.kind):
                    yield change

    def log(self, kind: Kind, question: str, criterion: str) -> list[Change]:
        """Return every change of one kind that a criterion ever had, oldest first."""
        place = (question, criterion)
        changes = self._log.get(kind, ())
        return [
            change for change in changes if (change.key.question, change.key.criterion) == place
        ]

    def marks(self, question: str, criterion: str) -> dict[Key, Mark]:
        changes = self.log("mark", question, criterion)
        return {change.key: mark for change in changes if (mark := self.value(change.key))}

    def worths(self, question: str, criterion: str, as_of: int | None = None) -> dict[str, Decimal]:
        """Return each item's worth by its id, today or at a past version, the rubric's first."""
        in_rubric = self.folder.rubric.questions[question].criteria[criterion].items
        changes = self.log("item", question, criterion)
        items = {
            change.key.name: change.value
            for change in changes
            if not as_of or change.version <= as_of
        }
        return in_rubric | {
            text: item.worth
            for text, item in items.items()
            if item and item.in_rubric == in_rubric.get(text)
        }

    def wordings(self, question: str, criterion: str, as_of: int | None = None) -> dict[str, str]:
        """Return each item's wording by its id, in the order of `worths`."""
        reworded = {
            change.key.name: change.value.wording
            for change in self.log("item", question, criterion)
            if change.value and change.value.in_rubric is None
            if not as_of or change.version <= as_of
        }
        in_rubric = self.folder.rubric.questions[question].criteria[criterion].items
        return {
            item: item if item in in_rubric else reworded.get(item) or item
            for item in self.worths(question, criterion, as_of)
        }

    def criterion(self, key: Key) -> Criterion | None:
        """Return the criterion that `key` is about, or None if the rubric no longer has it."""
        question = self.folder.rubric.questions.get(key.question)
        return question.criteria.get(key.criterion) if question else None

    def copy(self, record: Record, question: str) -> CorrectedCopy | None:
        """Return the corrected copy that a marker kept, as the latest grading judged it."""
        kept = self.latest(Key("correction", record.student.id, question))
        if not (kept and kept.text):
            return None
        original = record.assessments.get(question)
        known_as = kept.version, original and original.provenance
        if known_as not in self._copies:
            self._copies[known_as] = as_last_graded(self.folder, record, kept)
        return self._copies[known_as]

    def question_record(self, record: Record, question: str) -> QuestionRecord | None:
        """Return what is scored: a corrected copy if one counts, or else what was handed in."""
        original = record.assessments.get(question)
        copy = self.copy(record, question)
        if copy and original and copy_standing(copy, original).counts:
            return corrected_record(self.folder.rubric.questions[question], copy, original)
        return original

    def slot(self, record: Record, question: str, name: str) -> Slot:
        key = Key("mark", record.student.id, question, name)
        criterion = self.folder.rubric.questions[question].criteria[name]
        question_record = self.question_record(record, question)
        findings = question_record.findings if question_record else {}
        finding = findings.get(name) or Finding(Verdict.PENDING)
        if failed := _failed_needs(criterion, name, findings):
            finding = release_finding(
                finding, {need: self.slot(record, question, need) for need in failed}
            )
        worths, wordings = self.worths(question, name), self.wordings(question, name)
        change = self.latest(key)
        return Slot(self.folder, record, key, criterion, finding, worths, wordings, change)

    def slot_at(self, key: Key) -> Slot | None:
        """Return the slot for a mark's key, or None if its student or criterion is gone."""
        record = key.kind == "mark" and self.criterion(key) and self.folder.record(key.student)
        return self.slot(record, key.question, key.criterion) if record else None

    def score(self, record: Record) -> SubmissionResult:
        """Return the submission's result, with people's marks as they stand."""
        student, questions = record.student.id, self.folder.info.questions
        decisions = None
        if student in self._by_student:
            decisions = {name: self._decided(record, name) for name in questions}
        result = score_submission(record, self.folder.rubric, questions, decisions)
        for change in self.standing("conflict", student):
            message = f"{change.key.place}: {change.value.by} decided otherwise in a pack."
            flag = Flag(CONFLICT, message, change.key.question or None)
            result = replace(result, flags=(*result.flags, flag))
        return with_insights(self.folder, record, result)

    def _decided(self, record: Record, question: str) -> Decided:
        details = self.folder.rubric.questions[question]
        graded = self.question_record(record, question)
        findings = dict(graded.findings) if graded else {}
        markings, correction, doubts = {}, None, []
        if copy := self.copy(record, question):
            standing = copy_standing(copy, record.assessments.get(question))
            doubts.append(standing.doubt)
            if standing.counts:
                correction = Correction(copy.reason, copy.diff, copy.deduction, copy.by)
            else:
                for name in criteria_gained(details, copy, findings):
                    findings[name] = hold_again(findings[name], standing.doubt)
        findings |= {
            name: self.slot(record, question, name).finding
            for name, criterion in details.criteria.items()
            if _failed_needs(criterion, name, findings)
        }
        for name in details.criteria:
            if not (mark := self.value(Key("mark", record.student.id, question, name))):
                continue
            slot = self.slot(record, question, name)
            doubts.append(slot.standing.doubt and f"{name}: {slot.standing.doubt}")
            if slot.standing.counts:
                markings[name] = slot.marking(mark)
            else:
                findings[name] = hold_again(slot.finding, slot.standing.doubt)
        flags = tuple(Flag(ANOTHER_LOOK, doubt) for doubt in doubts if doubt)
        return Decided(graded and replace(graded, findings=findings), markings, correction, flags)


def _failed_needs(criterion: Criterion, name: str, findings: Mapping[str, Finding]) -> list[str]:
    """Return the failed prerequisites that made the grader leave this criterion undecided."""
    if name not in findings or findings[name].verdict not in (Verdict.SKIPPED, Verdict.PENDING):
        return []
    needs = (need for need in criterion.needs if need in findings)
    return [need for need in needs if findings[need].verdict is not Verdict.PASSED]
