"""This module decides whether a mark or a corrected copy still counts.

A new hand-in or a change to the rubric may end that.
"""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from decimal import Decimal
from functools import cached_property
from operator import attrgetter

from grader.common.files import digest
from grader.common.record import CODE_DID_NOT_RUN, Finding, QuestionRecord, Record, Verdict
from grader.common.results import Item, Marking
from grader.common.text import clip, listing, marks_text
from grader.results.folder import ResultsFolder
from grader.results.marks.model import Change, CorrectedCopy, Judged, Key, Mark
from grader.results.score import automatic_score
from grader.rubric.model import Criterion, Question

_LONG = 10_000
_LONGEST_KEPT = 20_000
ZERO = Decimal(0)


def judged_code(question_record: QuestionRecord | None) -> Judged:
    if question_record is None:
        return Judged("", "", "")
    broken = any(
        finding.verdict in CODE_DID_NOT_RUN and not finding.written
        for finding in question_record.findings.values()
    )
    code = _digest_for_marks(question_record) if question_record.code and not broken else ""
    return Judged(question_record.provenance.submission, code, "")


def judged_work(question_record: QuestionRecord | None, name: str, criterion: Criterion) -> Judged:
    if question_record is None or not criterion.by_a_person:
        return judged_code(question_record)
    submission = question_record.provenance.submission
    if criterion.kind == "manual" or name not in question_record.findings:
        return Judged(submission, "", "")
    finding = question_record.findings[name]
    text = finding.answer
    # The text that was found does not cover some other cell, or a part that was cut.
    anywhere = finding.written == "not_found" or len(text) > _LONG
    code = _digest_for_marks(question_record)
    if cells := finding.answer_code:
        anywhere = anywhere or not text or len(cells) > _LONG
        code = digest(code, _content(cells))
    return Judged(submission, "" if anywhere else code, digest(_content(text)))


def score_of(mark: Mark, worths: Mapping[str, Decimal], most: Decimal) -> Decimal:
    if mark.score is not None:
        return mark.score
    return max(ZERO, min(_worth_of(mark, worths), most))


def _worth_of(mark: Mark, worths: Mapping[str, Decimal]) -> Decimal:
    return sum((worths.get(text, ZERO) for text in mark.items), ZERO)


def still_known(now: QuestionRecord, before: QuestionRecord | None) -> QuestionRecord:
    """Return `now` with the hash by which marks know its code, unless the student changed that."""
    same_files = before and before.provenance.submission == now.provenance.submission
    if (
        before is None
        or not (same_files or _digest_of_sources(before) == _digest_of_sources(now))
        or _digest_for_marks(before) == _digest_of_sources(now)
    ):
        return now
    return replace(now, first_read_as=_digest_for_marks(before))


def _digest_for_marks(question_record: QuestionRecord) -> str:
    return question_record.first_read_as or _digest_of_sources(question_record)


def _digest_of_sources(question_record: QuestionRecord) -> str:
    return digest(_content("\n".join(question_record.sources)))


def _content(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())


@dataclass(frozen=True)
class Standing:
    """This says whether a decision still `counts`, with any `doubt` that needs another look."""

    counts: bool = True
    doubt: str = ""


@dataclass(frozen=True)
class Slot:
    """A slot is one criterion of one submission as it is now, with its mark if it has one.

    `finding` is the one that is scored, which may be a corrected copy's. What a mark judges is
    always what was handed in. `worths` and `wordings` are the items', by id.
    """

    folder: ResultsFolder
    record: Record
    key: Key
    criterion: Criterion
    finding: Finding
    worths: Mapping[str, Decimal]
    wordings: Mapping[str, str]
    change: Change | None

    @cached_property
    def judged(self) -> Judged:
        original = self.record.assessments.get(self.key.question)
        return judged_work(original, self.key.criterion, self.criterion)

    @property
    def mark(self) -> Mark | None:
        return self.change.value if self.change else None

    @property
    def automatic(self) -> Decimal | None:
        """Return the grader's own score, unless it left this to a person."""
        if self.finding.verdict.held or self.criterion.by_a_person:
            return None
        return automatic_score(self.criterion, self.finding)

    @property
    def current_score(self) -> Decimal | None:
        """Return the score that counts, whoever gave it, or None while it waits for a person."""
        if self.mark:
            return self.score(self.mark) if self.standing.counts else None
        return None if self.finding.verdict.held else automatic_score(self.criterion, self.finding)

    @property
    def is_pending(self) -> bool:
        return self.current_score is None

    @property
    def is_met(self) -> bool:
        """Return whether the criteria that need this one may go ahead."""
        passed = self.finding.verdict is Verdict.PASSED
        return passed or (self.mark is not None and self.current_score == self.criterion.marks)

    @property
    def seen(self) -> str:
        """Return a token that a page's form sends back, to show whether it is out of date."""
        version = self.change.version if self.change else 0
        return f"{version}.{digest(astuple(self.judged), self.criterion.marks)[:12]}"

    def score(self, mark: Mark) -> Decimal:
        return score_of(mark, self.worths, self.criterion.marks)

    def marking(self, mark: Mark) -> Marking:
        # A typed score, less any deductions, says nothing of the other items: none is withheld.
        itemised = mark.score is None or any(self.worths.get(item, 0) > 0 for item in mark.items)
        items = [
            Item(self.wordings[item], worth, item in mark.items)
            for item, worth in self.worths.items()
        ]
        shown = [item for item in items if item.given or (itemised and self._withheld(item, mark))]
        return Marking(self.score(mark), mark.by, self.finding.verdict, tuple(shown), mark.comments)

    @cached_property
    def standing(self) -> Standing:
        if self.mark is None:
            return Standing()
        if doubt := self._why_it_cannot_count(self.mark):
            return Standing(False, doubt)
        return Standing(True, self._why_it_may_be_wrong(self.mark))

    def attached(self) -> str:
        """Hash the documents and pictures handed in, to which a written answer may point."""
        if self.criterion.kind != "written":
            return ""
        # Imported late: every report loads this module, even when nobody has marked.
        from grader.extract import read_documents
        from grader.results.marks.embedded import pictures

        files = self.folder.handed_in(self.key.student)
        documents = sorted(files[name] for name in read_documents(files).attachments)
        return digest(*documents, *sorted(picture.address for picture in pictures(files)))

    def work(self) -> dict[str, str]:
        """Return what a mark judges, as text that can be compared with a later hand-in's."""
        original = self.record.assessments.get(self.key.question)
        finding = original.findings.get(self.key.criterion) if original else None
        files = sorted(self.folder.handed_in(self.key.student).items())
        parts = {
            "answer": f"{finding.answer}\n{finding.answer_code}".strip() if finding else "",
            "code": "\n".join(original.sources if original else ()),
            "files": "\n".join(f"{file} ({digest(content)[:6]})" for file, content in files),
        }
        return {part: clip(text, _LONGEST_KEPT) for part, text in parts.items()}

    def changed_work(self) -> dict[str, tuple[str, str]]:
        """Return each changed part, then and now. The files are listed only if nothing else is."""
        then, now = self.mark.work if self.mark else {}, self.work()
        changed = {part: (then[part], now[part]) for part in then if then[part] != now[part]}
        return {part: both for part, both in changed.items() if part != "files"} or changed

    def _withheld(self, item: Item, mark: Mark) -> bool:
        return item.worth > 0 and item.text in mark.offered

    def _why_it_cannot_count(self, mark: Mark) -> str:
        if not mark.judged.still_holds(self.judged):
            what = "answer" if mark.judged.answer != self.judged.answer else "submission"
            return f"The {what} has changed since it was marked."
        if mark.judged.submission != self.judged.submission and mark.attached != self.attached():
            return "An attached document or picture has changed since it was marked."
        gone = [f"“{text}”" for text in mark.items if text not in self.worths]
        if gone and mark.score is None:
            return f"The rubric no longer lists {listing(gone)}."
        most = self.criterion.marks
        given = _worth_of(mark, self.worths) if mark.score is None else mark.score
        if given > most and mark.out_of > most:
            return f"It was given {marks_text(given)}, and the maximum is now {marks_text(most)}."
        return ""

    def _why_it_may_be_wrong(self, mark: Mark) -> str:
        most = self.criterion.marks
        new = [f"“{text}”" for text in self.criterion.items if text not in mark.offered]
        if new and mark.score is None:
            return f"It was marked before the rubric listed {listing(new)}."
        attainable = sum((worth for worth in self.worths.values() if worth > 0), ZERO)
        rescaled = mark.score is None and attainable == most
        if mark.out_of != most and self.score(mark) and not rescaled:
            return (
                f"It was marked out of {marks_text(mark.out_of)}, "
                f"and the maximum is now {marks_text(most)}."
            )
        automatic = self.automatic
        if automatic is not None and automatic not in (mark.automatic, self.score(mark)):
            return f"The grader's own score has since become {marks_text(automatic)}."
        return ""


def release_finding(finding: Finding, failed: Mapping[str, Slot]) -> Finding:
    """Return what replaces `finding` once people have marked its `failed` prerequisites."""
    unmet = [f"`{name}`" for name, slot in failed.items() if not slot.is_met]
    if len(unmet) == len(failed) or (unmet and finding.verdict is not Verdict.SKIPPED):
        return finding
    if any(not (slot.is_met or slot.is_pending) for slot in failed.values()):
        return finding.reworded(f"This needs {listing(unmet)} to pass first.")
    if unmet:
        return Finding(Verdict.PENDING, f"This waits on {listing(unmet)}.", finding.evidence)
    message = "What this needs now has full marks, so a person will judge it."
    return finding.otherwise or Finding(Verdict.PENDING, message, finding.evidence)


def copy_standing(copy: CorrectedCopy, original: QuestionRecord | None) -> Standing:
    if original is None or not copy.judged.still_holds(judged_code(original)):
        return Standing(False, "The submission has changed since a corrected copy was graded.")
    if not copy.assessment.provenance.has_same_tests(original.provenance):
        doubt = "The corrected copy was graded under an earlier rubric. Run `grader grade` again."
        return Standing(True, doubt)
    decided = (name for name, found in copy.assessment.findings.items() if not found.verdict.held)
    verdicts = {original.findings[name].verdict for name in decided if name in original.findings}
    if copy.deduction and verdicts == {Verdict.PASSED}:
        doubt = "The work passes as it was handed in, yet a corrected copy's deduction applies."
        return Standing(True, doubt)
    return Standing()


def corrected_record(
    question: Question, copy: CorrectedCopy, original: QuestionRecord
) -> QuestionRecord:
    """Return the copy's record, with the student's own latest prose and provenance."""
    findings = dict(copy.assessment.findings)
    for name, latest in original.findings.items():
        criterion = question.criteria.get(name)
        if criterion and criterion.by_a_person:
            earlier, written = findings.get(name), attrgetter("answer", "answer_code")
            if not earlier or written(earlier) != written(latest):
                findings[name] = latest
    provenance = replace(copy.assessment.provenance, submission=original.provenance.submission)
    return replace(copy.assessment, findings=findings, provenance=provenance)


def criteria_gained(
    question: Question, copy: CorrectedCopy, findings: Mapping[str, Finding]
) -> list[str]:
    """Name the criteria on which the copy did better than the submission's `findings`."""
    return [
        name
        for name, criterion in question.criteria.items()
        if name in copy.assessment.findings
        and name in findings
        and automatic_score(criterion, copy.assessment.findings[name])
        > automatic_score(criterion, findings[name])
    ]


def hold_again(finding: Finding, doubt: str) -> Finding:
    """Make `finding` wait for a person again."""
    message = f"{doubt} A marker will look at it again."
    return replace(finding.reworded(message), verdict=Verdict.PENDING)
