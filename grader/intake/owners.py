"""This module gives a submission to the student whom the instructor named for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.common.record import IDENTITY, NOT_ON_ROSTER, Flag, Student
from grader.intake.matching import members
from grader.intake.submission import Submission

ID_CLASH = "id_clash"
# These give no times, so any time that their work has came from a row of the roster.
_UNTIMED_SITES = (None, "canvas", "moodle")


def is_about_identity(flag: Flag) -> bool:
    return flag.kind in (IDENTITY, NOT_ON_ROSTER, ID_CLASH)


def with_owners(student: Student, owners: Mapping[str, Student]) -> Student:
    """Return the student, and their partners, as the people whom `owners` has for their ids.

    What the download says of the work itself, such as its time, stays as it is. A time that came
    from the roster belongs to the student, and so gives way to the owner's.
    """
    student = replace(student, partners=tuple(with_owners(p, owners) for p in student.partners))
    if (owner := owners.get(student.id)) is None:
        return student
    keeps_time = student.site not in _UNTIMED_SITES or owner.id == student.id
    return replace(
        student,
        id=owner.id,
        name=owner.name,
        identifiers=owner.identifiers,
        submitted_at=(student.submitted_at if keeps_time else None) or owner.submitted_at,
        extension_minutes=owner.extension_minutes,
    )


def give_to_owners(
    submissions: Sequence[Submission], owners: Mapping[str, Student]
) -> tuple[list[Submission], list[str]]:
    """Return the submissions under their owners' names, and the ids whose decisions have lapsed.

    A decision lapses when its owner hands in work under their own id, which then counts.
    """
    # A roster may have changed the extension since the decision was made.
    holding = {name: replace(owner, extension_minutes=None) for name, owner in owners.items()}
    handed_in = {person.id for work in submissions for person in members(work.student)}
    while lapsed := [
        name for name, owner in holding.items() if owner.id in handed_in and owner.id not in holding
    ]:
        holding = {name: owner for name, owner in holding.items() if name not in lapsed}
    given = [
        replace(
            work,
            student=with_owners(work.student, holding),
            flags=tuple(
                flag
                for flag in work.flags
                if not (work.student.id in holding and is_about_identity(flag))
            ),
        )
        for work in submissions
    ]
    return given, sorted(owners.keys() - holding.keys())
