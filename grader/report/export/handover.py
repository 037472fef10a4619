"""This module moves work to the student whose it is, with its files and people's marks."""

from dataclasses import replace

from grader.common.files import digest, file_stem, write_file
from grader.common.record import Finding, QuestionRecord, Record, Student, Verdict
from grader.intake.owners import is_about_identity, with_owners
from grader.report.export import returned
from grader.report.export.assigning import Decisions
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.marks import MarkSheet, strays
from grader.results.marks.marker import Marker
from grader.results.marks.names import marker_name
from grader.results.owners import read_ignored, save_owners

_NOTHING = Finding(Verdict.MISSING, "Nothing was handed in.")


def hand_over(folder: ResultsFolder, decisions: Decisions) -> None:
    """Store the decisions, and bring the whole results folder into line with them."""
    if not decisions.handovers:
        if decisions.ignored != read_ignored(folder):
            save_owners(folder, decisions.owners, decisions.ignored)
        return
    identities = decisions.new_identities
    with folder.locked():
        records = [
            record
            for record in folder.records()
            if any(p.id in identities for p in (record.student, *record.student.partners))
        ]
        new_ids = {
            record.student.id: identities[record.student.id].id
            for record in records
            if identities.get(record.student.id, record.student).id != record.student.id
        }
        history = returned.read_history(folder)
        # This goes first, since it is the one step that may be refused.
        _move_marks(folder, new_ids)
        save_owners(folder, decisions.owners, decisions.ignored)
        formers = [handover.former for handover in decisions.handovers.values()]
        if history.exports:
            returned.save_history(folder, returned.with_misdirected(history, formers))
        _move_files(folder, new_ids)
        for record in records:
            folder.save_record(_under_new_names(record, decisions))
        _settle_absences(folder, decisions, new_ids, records[0])
        publish(folder)


def _move_marks(folder: ResultsFolder, new_ids: dict[str, str]) -> None:
    sheet = MarkSheet.load(folder)
    if any(change for old_id in new_ids for change in sheet.standing(student=old_id)):
        marker = Marker(sheet, marker_name(None))
        with marker.acting("Moved marks with the work that they were given for") as writer:
            strays.rename_students(writer, marker.sheet, new_ids)


def _move_files(folder: ResultsFolder, new_ids: dict[str, str]) -> None:
    """Read all of them before writing any, since two students may be swapping."""
    copies = {
        path.with_name(file_stem(new_id) + path.suffix): path.read_bytes()
        for old_id, new_id in new_ids.items()
        for path in folder.files_of(file_stem(old_id))
    }
    for path, content in copies.items():
        write_file(path, content)
    for old_id in new_ids:
        for path in set(folder.files_of(file_stem(old_id))) - copies.keys():
            path.unlink()


def _under_new_names(record: Record, decisions: Decisions) -> Record:
    people = (record.student, *record.student.partners)
    handovers = [decisions.handovers[p.id] for p in people if p.id in decisions.handovers]
    flags = [flag for flag in record.flags if not is_about_identity(flag)]
    flags += [flag for handover in handovers for flag in handover.flags]
    student = with_owners(record.student, decisions.new_identities)
    return replace(record, student=student, flags=tuple(dict.fromkeys(flags)))


def _settle_absences(
    folder: ResultsFolder, decisions: Decisions, new_ids: dict[str, str], model: Record
) -> None:
    """Drop the absence of a new partner, and note that of a student left with no work."""
    for handover in decisions.handovers.values():
        own = None if handover.former.id in new_ids else folder.record(handover.owner.id)
        if own and not own.student.handed_in:
            folder.forget(handover.owner.id)
    for student in decisions.left_absent:
        folder.save_record(_absence(student, model))


def _absence(student: Student, model: Record) -> Record:
    """Return the record of a student with no work, for the questions that `model` has."""
    assessments = {
        name: QuestionRecord(
            replace(answer.provenance, submission=digest(_NOTHING.message)),
            dict.fromkeys(answer.findings, _NOTHING),
            attempted=False,
        )
        for name, answer in model.assessments.items()
    }
    return Record(student, assessments)
