"""What earlier gradings left in a results folder, and which of it is kept."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from grader.grading.pipeline import Grader
from grader.grading.recorder import STALE, Recorded, Recorder, attempted
from grader.intake import Submission
from grader.intake.matching import match, members
from grader.model.record import RECORD_FORMAT, Flag, Record
from grader.storage import file_stem
from grader.store import ClassInfo, DamagedFile, ResultsFolder, read_stored

_OLD_RUBRIC = "Graded under an earlier rubric. Grade this submission again."


def earlier_info(folder: ResultsFolder) -> ClassInfo | None:
    try:
        return folder.info if folder.exists else None
    except DamagedFile:
        return None


def without_false_absences(
    submissions: Sequence[Submission], folder: ResultsFolder
) -> Sequence[Submission]:
    """A roster beside one late file must not turn the rest of the class into absentees."""
    present = [one for one in submissions if one.student.handed_in]
    absent = [one for one in submissions if not one.student.handed_in]
    if not absent:
        return present
    earlier = [one.student for one in _sound_records(folder) if one.student.handed_in]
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
    for record in _other_records(folder, submissions):
        no_longer_absent = has_roster and not record.student.handed_in
        if prune or no_longer_absent:
            folder.forget(record.student.id)
            continue
        flags = _flags_now(record, recorder.grader)
        if flags != record.flags:
            folder.save_record(replace(record, flags=flags))
        yield Recorded(attempted(record), graded_anew=False)


def _flags_now(record: Record, grader: Grader) -> tuple[Flag, ...]:
    flags = dict.fromkeys(record.flags)
    for name, task in grader.assignment.tasks.items():
        flags.pop(Flag(STALE, _OLD_RUBRIC, name), None)
        made = record.assessments[name].provenance if name in record.assessments else None
        if made and (made.rubric, made.fixtures) != (task.digest, task.fixtures.digest):
            flags[Flag(STALE, _OLD_RUBRIC, name)] = None
    return tuple(flags)


def _sound_records(folder: ResultsFolder) -> Iterator[Record]:
    for path in folder.record_paths():
        with suppress(DamagedFile):
            yield read_stored(path, Record, RECORD_FORMAT)


def _other_records(folder: ResultsFolder, submissions: Sequence[Submission]) -> Iterator[Record]:
    ours = {file_stem(one.student.id) for one in submissions}
    for path in folder.record_paths():
        if path.stem not in ours:
            yield read_stored(path, Record, RECORD_FORMAT)
