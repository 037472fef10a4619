"""This module works out whether work was late, and what that costs."""

from collections.abc import Iterable
from datetime import datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import NamedTuple
from zoneinfo import ZoneInfo

from grader.common.record import LATE, Flag, Student
from grader.common.text import count, marks_text
from grader.rubric.model import Deadline

_DAY = timedelta(days=1)
_ON_TIME = timedelta(0)
_FARTHEST_ZONES = (timezone(timedelta(hours=14)), timezone(timedelta(hours=-12)))


class Lateness(NamedTuple):
    """This says how late some work was. `percent` is the penalty, as a percentage of the maximum.

    It is `undecided` if the penalty might be higher, were the time or its zone known.
    """

    flags: tuple[Flag, ...] = ()
    percent: Decimal = Decimal(0)
    undecided: bool = False


def lateness(student: Student, deadline: Deadline | None) -> Lateness:
    if not student.handed_in:
        return Lateness()
    if deadline is None:
        late = Flag(LATE, "The course site marks this submission as late.")
        return Lateness((late,) if student.late_on_site else ())
    if student.submitted_at is None:
        doubts = _untimed(student)
        return Lateness(doubts, undecided=bool(doubts and _penalty(_DAY, deadline)))

    known = _known_as(student)
    granted = [due for key, due in deadline.extensions.items() if _key(key) in known]
    standing = timedelta(
        minutes=max(member.extension_minutes or 0 for member in (student, *student.partners))
    )
    # Where the zone matters and is not stated, the student gets the benefit of the doubt.
    by_zone = [
        min(
            (_overdue(student.submitted_at, due, zone, deadline), due.isoformat(" ", "minutes"))
            for due in granted + _extended(deadline.due, standing, zone) or [deadline.due]
        )
        for zone in _possible_zones(deadline)
    ]
    (least, due), (most, _) = min(by_zone), max(by_zone)
    percent = _penalty(least, deadline)
    flags = []
    if least:
        cost = f" The penalty is {marks_text(percent)}% of the maximum." if percent else ""
        span = _span(least) if least == most else f"at least {_span(least)}"
        which = "extended deadline" if granted or standing else "deadline"
        flags.append(Flag(LATE, f"Handed in {span} after the {which} of {due}.{cost}"))
    if (bool(least), percent) != (bool(most), _penalty(most, deadline)):
        doubt = "How late this is depends on the time zone. Set `deadline.timezone` in the rubric."
        flags.append(Flag("time_unknown", doubt))
    return Lateness(tuple(flags), percent, percent != _penalty(most, deadline))


def unmatched_extensions(deadline: Deadline | None, students: Iterable[Student]) -> list[str]:
    """Return the keys of `extensions` that name nobody. A slip there costs a student marks."""
    if deadline is None:
        return []
    known = {key for student in students for key in _known_as(student)}
    return [key for key in deadline.extensions if _key(key) not in known]


def _extended(due: datetime, standing: timedelta, zone: tzinfo) -> list[datetime]:
    """Return the extended deadline by the clock and by hours, which differ if clocks change."""
    return [due + standing, _instant(due, zone) + standing] if standing else []


def _untimed(student: Student) -> tuple[Flag, ...]:
    if student.late_on_site:
        message = "The course site marks this as late, but gives no time, so nothing is deducted."
        return (Flag(LATE, message),)
    if student.site == "canvas":
        return ()  # Canvas marks all late work, so this was on time.
    message = "No time of handing in is known, so nothing is deducted. A roster can give one."
    return (Flag("time_unknown", message),)


def _known_as(student: Student) -> set[str]:
    """Return the ids that an extension may be given under. Two students can share a name."""
    team = (student, *student.partners)
    return {_key(value) for member in team for value in (member.id, *member.identifiers.values())}


def _key(text: str) -> str:
    return text.strip().casefold()


def _possible_zones(deadline: Deadline) -> tuple[tzinfo, ...]:
    """Return the zones that the deadline may be in. Marks never depend on this machine's."""
    if deadline.timezone:
        return (ZoneInfo(deadline.timezone),)
    return (deadline.due.tzinfo,) if deadline.due.tzinfo else _FARTHEST_ZONES


def _overdue(submitted: datetime, due: datetime, zone: tzinfo, deadline: Deadline) -> timedelta:
    """Return how late the work was in whole minutes, so that 23:59:07 meets 23:59."""
    late = _instant(submitted, zone) - _instant(due, zone)
    late -= late % timedelta(minutes=1)
    return late if late > timedelta(minutes=deadline.grace_minutes) else _ON_TIME


def _instant(time: datetime, zone: tzinfo) -> datetime:
    """Give a time a fixed offset, since Python subtracts times in one zone by the wall clock."""
    offset = (time if time.tzinfo else time.replace(tzinfo=zone)).utcoffset()
    return time.replace(tzinfo=timezone(offset or _ON_TIME))


def _penalty(late: timedelta, deadline: Deadline) -> Decimal:
    days_begun = -(-late // _DAY)
    return min(deadline.max_penalty, deadline.penalty_per_day * days_begun)


def _span(late: timedelta) -> str:
    hours, minutes = divmod(late.seconds // 60, 60)
    units = ((late.days, "day"), (hours, "hour"), (minutes, "minute"))
    return " ".join(count(number, unit) for number, unit in units if number)
