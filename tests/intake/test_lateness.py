from datetime import datetime

import pytest

from grader.common.record import Student
from grader.results.lateness import lateness, unmatched_extensions
from grader.rubric.model import Deadline

DUE = datetime(2025, 3, 1, 23, 59)


def deadline(**more):
    return Deadline(**{"due": DUE, "penalty_per_day": 10, "max_penalty": 25, **more})


def handed_in(time, **more):
    return Student("ann", submitted_at=datetime.fromisoformat(time), **more)


def outcome(student, deadline):
    late = lateness(student, deadline)
    return [flag.kind for flag in late.flags], late.percent


@pytest.mark.parametrize(
    ("time", "percent"),
    [
        ("2025-03-01 23:59:59", 0),
        ("2025-03-02 00:00:00", 10),
        ("2025-03-02 23:59:59", 10),
        ("2025-03-03 00:00:00", 20),
        ("9999-12-31 23:59:59", 25),
    ],
)
def test_each_day_begun_costs_up_to_the_cap(time, percent):
    assert outcome(handed_in(time), deadline()) == (["late"] if percent else [], percent)


def test_the_message_says_how_late_and_what_it_costs():
    assert lateness(handed_in("2025-03-03 01:00"), deadline()).flags[0].message == (
        "Handed in 1 day 1 hour 1 minute after the deadline of 2025-03-01 23:59. "
        "The penalty is 20% of the maximum."
    )


def test_grace():
    assert outcome(handed_in("2025-03-02 00:14"), deadline(grace_minutes=15)) == ([], 0)
    assert outcome(handed_in("2025-03-02 00:15"), deadline(grace_minutes=15)) == (["late"], 10)


def test_zones():
    new_york = deadline(timezone="America/New_York")
    assert outcome(handed_in("2025-03-02 04:59+00:00"), new_york) == ([], 0)
    assert outcome(handed_in("2025-03-02 05:00+00:00"), new_york) == (["late"], 10)


def test_an_unstated_zone_costs_the_student_nothing():
    assert outcome(handed_in("2025-03-02 05:00+00:00"), deadline()) == (["time_unknown"], 0)
    assert outcome(handed_in("2025-02-27 05:00+00:00"), deadline()) == ([], 0)


def test_extensions_by_any_identifier_or_partner():
    extended = deadline(extensions={"A@example.edu": datetime(2025, 3, 5), "typo": DUE})
    ann = handed_in("2025-03-04 12:00", identifiers={"email": "a@example.edu"}, late_on_site=True)
    partner = handed_in("2025-03-05 12:00", partners=(ann,))
    assert outcome(ann, extended) == ([], 0)
    assert outcome(partner, extended) == (["late"], 10)
    assert unmatched_extensions(extended, [ann]) == ["typo"]


def test_a_standing_extension_follows_the_deadline_the_team_and_the_clocks():
    ann = handed_in("2025-03-03 23:59", extension_minutes=48 * 60)
    assert outcome(ann, deadline()) == ([], 0)
    partner = handed_in("2025-03-04 00:00", partners=(ann,))
    assert (
        "extended deadline of 2025-03-03 23:59." in lateness(partner, deadline()).flags[0].message
    )
    assert outcome(partner, deadline(extensions={"ann": datetime(2025, 3, 5)})) == ([], 0)
    for due, time in (("03-29 23:59", "04-01 00:59"), ("10-25 23:59", "10-27 23:59")):
        london = deadline(due=datetime.fromisoformat(f"2025-{due}"), timezone="Europe/London")
        assert outcome(handed_in(f"2025-{time}", extension_minutes=48 * 60), london) == ([], 0)


def test_with_no_time_there_is_a_flag_and_no_deduction():
    marked_late = Student("ann", site="canvas", late_on_site=True)
    assert outcome(marked_late, None) == outcome(marked_late, deadline()) == (["late"], 0)
    assert outcome(Student("ann", site="canvas"), deadline()) == ([], 0)
    assert outcome(Student("ann"), deadline()) == (["time_unknown"], 0)
    assert outcome(Student("ann", handed_in=False), deadline()) == ([], 0)
