"""Bringing the records in a results folder up to date, running only what changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from grader.common.errors import GraderError
from grader.common.files import digest, file_stem
from grader.common.record import (
    EARLIER_ATTEMPT,
    RECORD_FORMAT,
    STALE,
    Flag,
    Provenance,
    QuestionRecord,
    Record,
    Student,
    Verdict,
)
from grader.grading import criteria
from grader.grading.attempts import best_attempt
from grader.grading.pipeline import Grader, files_digest
from grader.grading.runs import NeedsQuiet, Runs
from grader.intake import Refused, Submission, read_files
from grader.intake.matching import match, members
from grader.results.folder import ClassInfo, DamagedFile, ResultsFolder, read_stored, to_json
from grader.results.marks.standing import still_known
from grader.rubric.model import Question
from grader.sandbox.job import Replies

_WENT_BACK = (
    "Other files were graded for this student after these. If those should count, grade them again."
)
_NOTHING_HANDED_IN = "Nothing was handed in."


@dataclass(frozen=True)
class Recorded:
    """`attempted` names the questions that the student had a go at."""

    attempted: tuple[str, ...]
    graded_anew: bool


@dataclass(frozen=True)
class Recorder:
    """With `fresh`, nothing earlier is reused. `alone` says that nothing else is being graded.

    `versions` has the hashes of the rubric and the fixtures of every question that counts, graded
    now or not; None where the fixtures are themselves out of date.
    """

    grader: Grader
    folder: ResultsFolder
    versions: Mapping[str, tuple[str, str] | None]
    fresh: bool = False
    alone: bool = True
    shared: dict[str, Replies] = field(default_factory=dict)

    def close(self) -> None:
        self.grader.close()

    def __call__(self, submission: Submission) -> Recorded | None:
        """None if the submission must be finished alone."""
        earlier = self.earlier(submission.student.id)
        if not submission.student.handed_in:
            return self._alike(submission, earlier, Verdict.MISSING, _NOTHING_HANDED_IN)
        if submission.earlier and self.grader.assignment.rubric.attempts == "best":
            try:
                submission = self._best_attempt(submission, earlier)
            except NeedsQuiet:
                return None
        try:
            files = read_files(submission)
        except Refused as refusal:
            return self._alike(submission, earlier, Verdict.UNREADABLE, str(refusal))
        except GraderError as error:
            # The download is at fault. What was graded from a sound one still stands.
            if earlier and earlier.student.handed_in:
                flag = Flag(STALE, f"The earlier result is kept. {error}")
                flags = (*submission.flags, flag, *self.outdated(earlier))
                self.folder.save_record(replace(earlier, flags=flags))
                return Recorded(attempted(earlier), graded_anew=False)
            return self._alike(submission, earlier, Verdict.GRADER_ERROR, str(error))

        assignment, handed_in = self.grader.assignment, files_digest(files)
        before = earlier.assessments if earlier else {}
        due = [
            name
            for name, task in assignment.tasks.items()
            if self.fresh
            # A checker may import or read anything, so it judges the saved answers every time.
            or _has_checker(task.question)
            or not _stands(before.get(name), assignment.provenance(name, handed_in))
        ]
        try:
            assessed = self._assess(submission, files, due, bool(before)) if due else {}
        except NeedsQuiet:
            return None
        self._keep_files(submission.student.id, files, handed_in, before)
        return self._save(submission, earlier, assessed)

    def give_up(self, submission: Submission) -> Recorded:
        """The process that graded it died every time."""
        message = "The grader stopped while reading this. The marks wait for a person."
        earlier = self.earlier(submission.student.id)
        return self._alike(submission, earlier, Verdict.GRADER_ERROR, message)

    def earlier(self, student_id: str) -> Record | None:
        try:
            return self.folder.record(student_id)
        except DamagedFile:
            return None

    def outdated(self, record: Record) -> list[Flag]:
        """A flag for each question that a later hand-in, rubric or cases have left behind."""
        order = {hand_in: number for number, hand_in in enumerate(record.hand_ins)}
        turns = {
            name: order.get(one.provenance.submission, 0)
            for name, one in record.assessments.items()
            if name in self.grader.assignment.rubric.questions
        }
        by_files = [
            Flag(STALE, "Graded on files that were handed in earlier than the others.", name)
            for name, turn in turns.items()
            if turn < max(turns.values()) and record.assessments[name].attempted
        ]
        return by_files + [
            Flag(STALE, "Graded under an earlier rubric. Grade this submission again.", name)
            for name, one in record.assessments.items()
            if name in self.versions
            and self.versions[name] != (one.provenance.rubric, one.provenance.fixtures)
        ]

    def _best_attempt(self, latest: Submission, earlier: Record | None) -> Submission:
        assignment = self.grader.assignment
        known = _known_as(latest.student, earlier.student, False) if earlier else latest.student
        assess = partial(self._assess, latest, due=list(assignment.tasks), regrading=False)
        return best_attempt(latest, known, assignment.rubric, assess)

    def _assess(
        self, submission: Submission, files: Mapping[str, bytes], due: list[str], regrading: bool
    ) -> dict[str, QuestionRecord]:
        assignment = self.grader.assignment
        path = self.folder.observations_path(submission.student.id)
        runs = Runs(self.grader.sandbox, self.alone, self.shared)
        if not self.fresh:
            runs.load(path, assignment.surroundings)
        try:
            return self.grader.assess(files, due, runs)
        finally:
            partly = regrading and len(due) < len(assignment.rubric.questions)
            runs.save(path, assignment.surroundings, keep_unused=partly or bool(submission.earlier))

    def _keep_files(
        self,
        student_id: str,
        files: Mapping[str, bytes],
        handed_in: str,
        before: Mapping[str, QuestionRecord],
    ) -> None:
        others = [one for name, one in before.items() if name not in self.grader.assignment.tasks]
        kept: dict[str, bytes] = {}
        with suppress(DamagedFile):
            kept = self.folder.handed_in(student_id) if before else {}
        if any(one.attempted and one.provenance.submission != handed_in for one in others):
            # Markers still need the files that the other questions were graded on.
            files = {**kept, **files}
        if not kept or kept != files:
            self.folder.save_handed_in(student_id, files)

    def _alike(
        self, submission: Submission, earlier: Record | None, verdict: Verdict, message: str
    ) -> Recorded:
        assignment = self.grader.assignment
        question_records = {
            name: criteria.alike(
                task.question, assignment.provenance(name, digest(message)), verdict, message
            )
            for name, task in assignment.tasks.items()
        }
        if submission.student.handed_in:
            # Even with no files, this tells a lost record from an absentee.
            self.folder.save_handed_in(submission.student.id, {})
        else:
            self.folder.handed_in_path(submission.student.id).unlink(missing_ok=True)
        return self._save(submission, earlier, question_records)

    def _save(
        self, submission: Submission, earlier: Record | None, new: dict[str, QuestionRecord]
    ) -> Recorded:
        before = earlier.assessments if earlier else {}
        question_records = before | {
            key: still_known(one, before.get(key)) for key, one in new.items()
        }
        current = question_records[next(iter(self.grader.assignment.tasks))].provenance.submission
        student, hand_ins = submission.student, earlier.hand_ins if earlier else ()
        if earlier:
            same = any(one.provenance.submission == current for one in earlier.assessments.values())
            student = _known_as(student, earlier.student, same)
        if current not in hand_ins:
            hand_ins += (current,)
        record = Record(student, question_records, submission.flags, hand_ins)
        went_back = [Flag(EARLIER_ATTEMPT, _WENT_BACK)] if current != hand_ins[-1] else []
        record = replace(record, flags=(*record.flags, *self.outdated(record), *went_back))
        if record != earlier:
            self.folder.save_record(record)
        anew = bool(new) and (self.fresh or not earlier or to_json(record) != to_json(earlier))
        return Recorded(attempted(record), anew)


def attempted(record: Record) -> tuple[str, ...]:
    return tuple(name for name, one in record.assessments.items() if one.attempted)


def _has_checker(question: Question) -> bool:
    return any((one.compare or question.compare).checker for one in question.groups.values())


def _stands(question_record: QuestionRecord | None, provenance: Provenance) -> bool:
    if (
        question_record is None
        or question_record.provenance != provenance
        or question_record.missing_packages
    ):
        return False
    # A crash of the code's own making is read from its saved run, and costs no other.
    retried = (Verdict.GRADER_ERROR, Verdict.CRASHED)
    return all(one.verdict not in retried for one in question_record.findings.values())


def _known_as(student: Student, earlier: Student, same_files: bool) -> Student:
    """What a site or a roster once told is not lost to a grading that goes without them."""
    if student.site not in (None, earlier.site):
        return student
    return replace(
        student,
        name=student.name or earlier.name,
        site=earlier.site,
        identifiers={**earlier.identifiers, **student.identifiers},
        site_files=student.site_files or earlier.site_files,
        partners=student.partners or earlier.partners,
        extension_minutes=(
            earlier if student.extension_minutes is None else student
        ).extension_minutes,
        submitted_at=student.submitted_at or (earlier.submitted_at if same_files else None),
    )


def earlier_info(folder: ResultsFolder) -> ClassInfo | None:
    try:
        return folder.info if folder.exists else None
    except DamagedFile:
        return None


def unfinished_in(folder: ResultsFolder) -> dict[str, tuple[str, ...]]:
    try:
        return folder.unfinished()
    except DamagedFile:
        return {}


def without_false_absences(
    submissions: Sequence[Submission], folder: ResultsFolder
) -> Sequence[Submission]:
    """A roster beside one late file must not turn the rest of the class into absentees."""
    present = [one for one in submissions if one.student.handed_in]
    absent = [one for one in submissions if not one.student.handed_in]
    if not absent:
        return present
    earlier = [one.student for one in _sound_records(folder) if one.student.handed_in]
    # These handed in too, even if no sound record says so.
    unrecorded = {*folder.stems_with_work(), *map(file_stem, unfinished_in(folder))}
    absent = [one for one in absent if file_stem(one.student.id) not in unrecorded]
    people = [person for student in earlier for person in members(student)]
    matches = match(people, [one.student for one in absent])
    seen = {*matches.rows.values(), *(at for rows in matches.doubtful.values() for at in rows)}
    ids = {student.id for student in earlier}
    absent = [one for at, one in enumerate(absent) if at not in seen and one.student.id not in ids]
    return [*present, *absent]


def kept_records(
    recorder: Recorder, submissions: Sequence[Submission], prune: bool, has_roster: bool
) -> Iterator[Recorded]:
    """The folder's other records, each flagged if the rubric has moved on without it."""
    folder = recorder.folder
    ours = {file_stem(one.student.id) for one in submissions}
    others = [path for path in folder.record_paths() if path.stem not in ours]
    if prune:
        for stem in {*(path.stem for path in others), *folder.stems_with_work()} - ours:
            folder.forget_stem(stem)
        return
    for path in others:
        record = read_stored(path, Record, RECORD_FORMAT)
        if has_roster and not record.student.handed_in:
            folder.forget(record.student.id)
            continue
        lasting = (flag for flag in record.flags if not (flag.kind == STALE and flag.question))
        flags = (*lasting, *recorder.outdated(record))
        if flags != record.flags:
            folder.save_record(replace(record, flags=flags))
        yield Recorded(attempted(record), graded_anew=False)


def _sound_records(folder: ResultsFolder) -> Iterator[Record]:
    for path in folder.record_paths():
        with suppress(DamagedFile):
            yield read_stored(path, Record, RECORD_FORMAT)
