"""This module brings the records in a results folder up to date, running only what changed."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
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
from grader.grading.attempts import best_attempt, questions_with_later_work
from grader.grading.identical import IdenticalRuns
from grader.grading.pipeline import Grader, files_digest
from grader.grading.runs import NeedsQuiet, Runs
from grader.intake import Refused, Submission, read_files
from grader.intake.matching import match, members
from grader.results.folder import ClassInfo, DamagedFile, ResultsFolder, read_stored, to_json
from grader.results.marks.standing import still_known
from grader.rubric.model import Question

_NOTHING_HANDED_IN = "Nothing was handed in."
_GAVE_UP = "The grader stopped while reading this. The marks wait for a person."


@dataclass(frozen=True)
class Recorded:
    """`Recorded` sums up one submission's grading. `attempted` names the questions it answers."""

    attempted: tuple[str, ...]
    graded_anew: bool


@dataclass(frozen=True)
class RecordKeeper:
    """A `RecordKeeper` grades one submission at a time, and saves its record.

    With `fresh`, nothing earlier is reused. `alone` says that nothing else is being graded.
    `restore` has the students whose files count even if later ones have replaced them.
    `versions` has the hashes of the rubric and the fixtures of every question that counts, graded
    now or not; None where the fixtures are themselves out of date.
    """

    grader: Grader
    folder: ResultsFolder
    versions: Mapping[str, tuple[str, str] | None]
    fresh: bool = False
    restore: Collection[str] = ()
    alone: bool = True
    identical: IdenticalRuns | None = None

    def close(self) -> None:
        self.grader.close()

    def __call__(self, submission: Submission) -> Recorded | None:
        """Bring the submission's record up to date. Return None if it must be finished alone."""
        earlier = self.earlier(submission.student.id)
        if not submission.student.handed_in:
            return self._record_one_verdict(
                submission, earlier, Verdict.MISSING, _NOTHING_HANDED_IN
            )
        try:
            return self._record(submission, earlier)
        except NeedsQuiet:
            return None

    def _record(self, submission: Submission, earlier: Record | None) -> Recorded:
        given = submission
        if submission.earlier and self.grader.assignment.rubric.attempts == "best":
            submission = self._best_attempt(submission, earlier)
        files: Mapping[str, bytes] = {}
        try:
            files, refusal = read_files(submission), ""
        except Refused as error:
            refusal = str(error)
        except GraderError as error:
            # The download is at fault. What was graded from a sound one still stands.
            if earlier and earlier.student.handed_in:
                flag = Flag(STALE, f"The earlier result is kept. {error}")
                flags = (*submission.flags, flag, *self.outdated(earlier))
                self.folder.save_record(replace(earlier, flags=flags))
                return Recorded(_attempted_questions(earlier), graded_anew=False)
            return self._record_one_verdict(submission, earlier, Verdict.GRADER_ERROR, str(error))

        hand_in = digest(refusal) if refusal else files_digest(files)
        if earlier and (later := self._replaced(given, earlier, hand_in)):
            return self._keep_later_work(submission, earlier, later, files)
        if refusal:
            return self._record_one_verdict(submission, earlier, Verdict.UNREADABLE, refusal)
        before = earlier.assessments if earlier else {}
        assessed = self._assess_due(submission, files, self.grader.assignment.tasks, before)
        self._keep_files(submission.student.id, files, hand_in, before)
        return self._save(submission, earlier, assessed)

    def _replaced(self, given: Submission, earlier: Record, hand_in: str) -> list[str]:
        """Return the questions being graded on which later work has replaced these files."""
        if given.student.id in self.restore:
            return []
        later = questions_with_later_work(earlier, given.student, hand_in)
        later = [name for name in later if name in self.grader.assignment.tasks]
        # A download that holds the graded work too has made its own choice between the two.
        offered = _hashes_of_attempts(given) if later and given.earlier else set()
        no_rivals = {*offered, digest(_NOTHING_HANDED_IN), digest(_GAVE_UP)}
        return [n for n in later if earlier.assessments[n].provenance.submission not in no_rivals]

    def _keep_later_work(
        self, submission: Submission, earlier: Record, later: list[str], files: Mapping[str, bytes]
    ) -> Recorded:
        """Grade the `later` questions on the files kept here, and any others on those given."""
        student, before = submission.student, earlier.assessments
        kept: dict[str, bytes] = {}
        with suppress(DamagedFile):
            kept = self.folder.handed_in(student.id)
        kept_hash, given_hash = files_digest(kept), files_digest(files)
        on_kept, on_given = [], []
        for name in self.grader.assignment.tasks:
            graded_on = before[name].provenance.submission if name in before else kept_hash
            if kept and graded_on == kept_hash:
                on_kept.append(name)
            elif graded_on == given_hash and name not in later:
                on_given.append(name)
        assessed = self._assess_due(submission, kept, on_kept, before)
        assessed |= self._assess_due(submission, files, on_given, before)

        option = shlex.join(["--restore", student.id])
        message = (
            "The files just given were replaced by a later hand-in, which still counts. To go "
            f"back to them, grade them with `{option}`."
        )
        flags = [flag for flag in submission.flags if flag.kind != EARLIER_ATTEMPT]
        # Who the student is may have been corrected, but the times are those of the later work.
        student = replace(
            _known_as(student, earlier.student, same_files=True),
            site_files=earlier.student.site_files,
            submitted_at=earlier.student.submitted_at,
            late_on_site=earlier.student.late_on_site,
            attempts=earlier.student.attempts,
        )
        record = replace(earlier, student=student, flags=(*flags, Flag(EARLIER_ATTEMPT, message)))
        return self._write(record, earlier, assessed)

    def _assess_due(
        self,
        submission: Submission,
        files: Mapping[str, bytes],
        questions: Collection[str],
        before: Mapping[str, QuestionRecord],
    ) -> dict[str, QuestionRecord]:
        """Grade those of `questions` whose earlier results no longer stand."""
        assignment, hand_in = self.grader.assignment, files_digest(files)
        due = [
            name
            for name in questions
            if self.fresh
            # A checker may import or read anything, so it judges the saved answers every time.
            or has_checker(assignment.tasks[name].question)
            or not still_stands(before.get(name), assignment.provenance(name, hand_in))
        ]
        return self._assess(submission, files, due, bool(before)) if due else {}

    def give_up(self, submission: Submission) -> Recorded:
        """Hold the marks of a submission whose grading process died every time."""
        earlier = self.earlier(submission.student.id)
        return self._record_one_verdict(submission, earlier, Verdict.GRADER_ERROR, _GAVE_UP)

    def earlier(self, student_id: str) -> Record | None:
        """Return the student's saved record, or None if there is none or it is damaged."""
        try:
            return self.folder.record(student_id)
        except DamagedFile:
            return None

    def outdated(self, record: Record) -> list[Flag]:
        """Flag each question that was graded on earlier files, or under an earlier rubric."""
        order = {hand_in: number for number, hand_in in enumerate(record.hand_ins)}
        turns = {
            name: order.get(answer.provenance.submission, 0)
            for name, answer in record.assessments.items()
            if name in self.grader.assignment.rubric.questions
        }
        by_files = [
            Flag(STALE, "Graded on files that were handed in earlier than the others.", name)
            for name, turn in turns.items()
            if turn < max(turns.values()) and record.assessments[name].attempted
        ]
        return by_files + [
            Flag(STALE, "Graded under an earlier rubric. Grade this submission again.", name)
            for name, answer in record.assessments.items()
            if name in self.versions
            and self.versions[name] != (answer.provenance.rubric, answer.provenance.fixtures)
        ]

    def _best_attempt(self, latest: Submission, earlier: Record | None) -> Submission:
        assignment = self.grader.assignment
        known = _known_as(latest.student, earlier.student, False) if earlier else latest.student
        assess = partial(self._assess, latest, due=list(assignment.tasks), regrading=False)
        return best_attempt(latest, known, assignment.rubric, assess)

    def _assess(
        self, submission: Submission, files: Mapping[str, bytes], due: list[str], regrading: bool
    ) -> dict[str, QuestionRecord]:
        """Grade the questions that are `due`, reusing saved runs and saving the new ones."""
        assignment = self.grader.assignment
        path = self.folder.observations_path(submission.student.id)
        runs = Runs(self.grader.sandbox, self.alone, self.identical)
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
        """Save the files that were graded in the results folder, for markers and later gradings."""
        others = [
            answer for name, answer in before.items() if name not in self.grader.assignment.tasks
        ]
        kept: dict[str, bytes] = {}
        with suppress(DamagedFile):
            kept = self.folder.handed_in(student_id) if before else {}
        if any(answer.attempted and answer.provenance.submission != handed_in for answer in others):
            # Markers still need the files that the other questions were graded on.
            files = {**kept, **files}
        if not kept or kept != files:
            self.folder.save_handed_in(student_id, files)

    def _record_one_verdict(
        self, submission: Submission, earlier: Record | None, verdict: Verdict, message: str
    ) -> Recorded:
        """Record one verdict for every criterion, when there is nothing that can be graded."""
        assignment = self.grader.assignment
        question_records = {
            name: criteria.with_one_verdict(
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
        """Save the record with the submission's files as the student's latest hand-in."""
        before = earlier.assessments if earlier else {}
        first_question = next(iter(self.grader.assignment.tasks))
        current = (before | new)[first_question].provenance.submission
        student, hand_ins = submission.student, earlier.hand_ins if earlier else ()
        if earlier:
            same = any(answer.provenance.submission == current for answer in before.values())
            student = _known_as(student, earlier.student, same)
        still_current = all(
            name in before and before[name].provenance.submission == current
            for name in self.grader.assignment.tasks
        )
        if not (still_current and current in hand_ins):
            hand_ins = (*(other for other in hand_ins if other != current), current)
        return self._write(Record(student, before, submission.flags, hand_ins), earlier, new)

    def _write(
        self, record: Record, earlier: Record | None, new: dict[str, QuestionRecord]
    ) -> Recorded:
        """Add the `new` results to the record, flag what is stale, and save any change."""
        before = record.assessments
        new = {name: still_known(answer, before.get(name)) for name, answer in new.items()}
        record = replace(record, assessments=before | new)
        record = replace(record, flags=(*record.flags, *self.outdated(record)))
        if record != earlier:
            self.folder.save_record(record)
        anew = bool(new) and (self.fresh or not earlier or to_json(record) != to_json(earlier))
        return Recorded(_attempted_questions(record), anew)


def _hashes_of_attempts(submission: Submission) -> set[str]:
    hashes = set()
    for attempt in (*submission.earlier, submission):
        with suppress(Refused, GraderError):
            hashes.add(files_digest(read_files(attempt)))
    return hashes


def _attempted_questions(record: Record) -> tuple[str, ...]:
    return tuple(name for name, answer in record.assessments.items() if answer.attempted)


def has_checker(question: Question) -> bool:
    return any((group.compare or question.compare).checker for group in question.groups.values())


def still_stands(question_record: QuestionRecord | None, provenance: Provenance) -> bool:
    """Return whether an earlier result can be kept without grading the question again."""
    if (
        question_record is None
        or question_record.provenance != provenance
        or question_record.missing_packages
    ):
        return False
    # A crash of the code's own making is read from its saved run, and costs no other.
    retried = (Verdict.GRADER_ERROR, Verdict.CRASHED)
    return all(finding.verdict not in retried for finding in question_record.findings.values())


def _known_as(student: Student, earlier: Student, same_files: bool) -> Student:
    """Return the student with what a site or a roster said earlier, if this grading lacks it."""
    if student.site not in (None, earlier.site):
        return student
    return replace(
        student,
        name=student.name or earlier.name,
        site=earlier.site,
        identifiers={**earlier.identifiers, **student.identifiers},
        site_files=student.site_files or earlier.site_files,
        late_on_site=student.late_on_site or (student.site is None and earlier.late_on_site),
        partners=student.partners or earlier.partners,
        extension_minutes=(
            earlier if student.extension_minutes is None else student
        ).extension_minutes,
        submitted_at=student.submitted_at or (earlier.submitted_at if same_files else None),
    )


def earlier_info(folder: ResultsFolder) -> ClassInfo | None:
    """Return what the last grading saved about the class, unless that is absent or damaged."""
    try:
        return folder.info if folder.exists else None
    except DamagedFile:
        return None


def unfinished_in(folder: ResultsFolder) -> dict[str, tuple[str, ...]]:
    """Return the questions that an interrupted grading left unfinished, by student."""
    try:
        return folder.unfinished()
    except DamagedFile:
        return {}


def without_false_absences(
    submissions: Sequence[Submission], folder: ResultsFolder
) -> Sequence[Submission]:
    """Leave out the roster's absentees who handed in earlier, as when one late file is graded."""
    present = [work for work in submissions if work.student.handed_in]
    absent = [work for work in submissions if not work.student.handed_in]
    if not absent:
        return present
    earlier = [record.student for record in _sound_records(folder) if record.student.handed_in]
    # These handed in too, even if no sound record says so.
    unrecorded = {*folder.stems_with_work(), *map(file_stem, unfinished_in(folder))}
    absent = [work for work in absent if file_stem(work.student.id) not in unrecorded]
    people = [person for student in earlier for person in members(student)]
    matches = match(people, [work.student for work in absent])
    seen = {*matches.rows.values(), *(at for rows in matches.doubtful.values() for at in rows)}
    ids = {student.id for student in earlier}
    absent = [
        work for at, work in enumerate(absent) if at not in seen and work.student.id not in ids
    ]
    return [*present, *absent]


def kept_records(
    recorder: RecordKeeper, submissions: Sequence[Submission], prune: bool, has_roster: bool
) -> Iterator[Recorded]:
    """Yield the folder's other records, and flag each that the rubric has changed since."""
    folder = recorder.folder
    ours = {file_stem(work.student.id) for work in submissions}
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
        yield Recorded(_attempted_questions(record), graded_anew=False)


def _sound_records(folder: ResultsFolder) -> Iterator[Record]:
    for path in folder.record_paths():
        with suppress(DamagedFile):
            yield read_stored(path, Record, RECORD_FORMAT)
