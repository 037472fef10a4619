from datetime import datetime, timedelta, timezone

import pytest

from grader.common.errors import GraderError
from grader.intake import find_class, read_files
from tests.intake.layouts import WORKSHEETS, as_folder, flags, students, worksheet


@pytest.fixture
def with_roster(tmp_path):
    def find(names, roster):
        as_folder(tmp_path, {**{f"class/{name}": "" for name in names}, "roster.csv": roster})
        return find_class([tmp_path / "class"], roster=tmp_path / "roster.csv")

    return find


def missing(found):
    return [one.student.id for one in found.submissions if not one.student.handed_in]


ROSTER = "id,name,email\nzpoe,Zoë Poe,z@example.edu\nrroe,Al Roe,r@example.edu\n"


@pytest.mark.parametrize(
    "roster",
    [
        ROSTER,
        ROSTER.replace("\n", "\r\n").encode("utf-8-sig"),
        ROSTER.replace("\n", "\r").encode("cp1252"),
        ROSTER.replace(",", "\t").encode("utf-16"),
        f"\ufeff{ROSTER}".encode("utf-16-be"),
        ROSTER.encode().replace(b",", b"\0,", 1),
        "sep=;\n" + ROSTER.replace(",", ";"),
        "Class list,,\n\n" + ROSTER.replace(",", " , ") + ",,\n",
        ROSTER + ROSTER,
        "E-mail,Last Name,First Name,User name\nz@example.edu,Poe,Zoë,ZPOE\n,Roe,Al,rroe",
    ],
)
def test_a_roster_however_it_was_saved(with_roster, roster):
    found = with_roster(["zpoe.py", "guest.py"], roster)
    zoe = students(found)["zpoe"]
    assert (zoe.name, zoe.identifiers["email"]) == ("Zoë Poe", "z@example.edu")
    assert missing(found) == ["rroe"]
    assert read_files(found.submissions[1]) == {}
    assert flags(found) == {"guest": ["not_on_roster"]}


def test_a_bare_list_of_ids(with_roster):
    assert missing(with_roster(["ann.py"], "ann\nbo\n")) == ["bo"]


def test_files_named_for_any_identifier(with_roster):
    roster = "student number,name,email\n007,A A,\n8,B B,bo@example.edu\n9,Cy Coe,\n10,D D,\n"
    found = with_roster(["7.py", "BO.py", "coe_cy.py"], roster)
    assert missing(found) == ["10"]
    assert "by name alone: coe_cy." in found.notices[0]


def test_a_canvas_gradebook_as_the_roster(with_roster):
    roster = (
        "Student,ID,SIS Login ID,Section\n    Points Possible,,,\n"
        '"Doe, Jane",1234,jdoe,A\n"Doe, Jane",4321,jdoe2,A\n"Student, Test",9,x,A\n'
    )
    found = with_roster(["doejane_1234_98765_q.py"], roster)
    assert students(found)["doejane_1234"].identifiers["username"] == "jdoe"
    assert missing(found) == ["jdoe2"]


def test_a_sites_number_is_not_taken_for_a_strangers_id(with_roster):
    found = with_roster(["doejane_1234_98765_q.py"], "id,name\n1234,Al Roe\n77,Jane Doe\n")
    assert students(found)["doejane_1234"].name == "Jane Doe"
    assert missing(found) == ["1234"]


def test_namesakes_are_not_guessed_between(with_roster):
    found = with_roster(["Jo Doe_5_assignsubmission_file_q.py"], "id,name\na,Jo Doe\nb,Jo Doe\n")
    assert flags(found) == {"Jo Doe_5": ["identity"]}
    assert missing(found) == []
    assert "line 2 and 3" in found.notices[-1]


def test_one_who_handed_in_twice_is_not_missing(with_roster):
    assert missing(with_roster(["ann.py", "ann.ipynb"], "id\nann\nbo\n")) == ["bo"]


def test_only_work_named_for_a_team_is_shared(with_roster):
    roster = "id,group\nann,Red\nbo,Red\ncy,Blue\ndi,Blue\n"
    found = with_roster(["red.py", "cy.py"], roster)
    assert [one.id for one in students(found)["red"].partners] == ["ann", "bo"]
    assert missing(found) == ["di"]


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("2025-03-01 23:59", datetime(2025, 3, 1, 23, 59)),
        ("2025/03/01 23:59", datetime(2025, 3, 1, 23, 59)),
        ("Saturday, 1 March 2025, 11:59 PM", datetime(2025, 3, 1, 23, 59)),
        ("01/03/2025 23:59", datetime(2025, 3, 1, 23, 59)),
        ("2025-03-01T23:59-03:30", datetime(2025, 3, 2, 3, 29, tzinfo=timezone.utc)),
        ("1 Mar 2025 9:00 GMT+1", datetime(2025, 3, 1, 9, tzinfo=timezone(timedelta(hours=1)))),
        ("-", None),
    ],
)
def test_times(with_roster, written, time):
    found = with_roster(["ann.py"], f'id,submitted\nann,"{written}"\nbo,28/02/2025 10:00\n')
    assert students(found)["ann"].submitted_at == time


@pytest.mark.parametrize(
    ("roster", "says"),
    [
        ("id,submitted\nann,01/03/2025 10:00\n", "line 2: .*day or the month first"),
        ("id,submitted\nann,Tuesday 10:00\n", "line 2: .*not a date"),
        ("id,extension\nann,48\n", "line 2: .*not an extension"),
        ("id,extension\nann,-2d\n", "line 2: .*not an extension"),
        ("colour,size\nred,3\n", "no column says who"),
        ("id,name\n", "lists no students"),
        ("", "lists no students"),
        ('id,name\nann,"Ann\nbo,Bo\n', "line 2 opens a quotation mark"),
        (b"PK\x03\x04", "Save it as CSV"),
    ],
)
def test_a_roster_that_cannot_be_used(with_roster, roster, says):
    with pytest.raises(GraderError, match=rf"roster\.csv: .*{says}"):
        with_roster(["ann.py"], roster)


def test_a_canvas_gradebook_with_split_names(with_roster):
    roster = (
        "LastName,FirstName,ID,SIS Login ID,Section\n    Points Possible,,,,\n"
        "Doe,Jane,1234,jdoe,A\nRoe,Al,1235,aroe,A\nStudent,Test,9,x,A\n"
    )
    found = with_roster(["doejane_1234_98765_q.py"], roster)
    assert missing(found) == ["aroe"]
    assert students(found)["aroe"].identifiers["canvas_id"] == "1235"


def partners(found):
    return {name: [one.name for one in who.partners] for name, who in students(found).items()}


@pytest.mark.parametrize(
    "entry",
    ["Lab 12_1_assignsubmission_file/q.py", "lab12_1234_98765_q.py", "owls_1234_98765_q.py"],
    ids=["cleaned by Moodle", "cleaned by Canvas", "by a member's id"],
)
def test_a_team_is_found_under_the_sites_name_for_it(with_roster, entry):
    found = with_roster([entry], "canvas id,name,group\n1234,Jo Doe,Lab 1/2\n7,Al Roe,Lab 1/2\n")
    assert list(partners(found).values()) == [["Jo Doe", "Al Roe"]]


def test_teams_that_a_site_calls_alike_are_not_guessed_between(with_roster):
    roster = "name,group\nJo Doe,Lab 1/2\nAl Roe,Lab 12\n"
    found = with_roster(["Lab 12_1_assignsubmission_file/q.py"], roster)
    assert partners(found)["Lab 12_1"] == []
    assert flags(found) == {"Lab 12_1": ["not_on_roster"]}


@pytest.mark.parametrize(
    ("first", "second"), [("Lab 1.2", "Lab 12"), ("C++", "C#"), ("1-11", "11-1")]
)
def test_teams_that_moodle_tells_apart_are_told_apart(with_roster, first, second):
    entries = [f"{team}_assignsubmission_file/q.py" for team in (f"{first}_1", f"{second}_2")]
    found = with_roster(entries, f"name,group\nJo Doe,{first}\nAl Roe,{second}\n")
    assert partners(found) == {f"{first}_1": ["Jo Doe"], f"{second}_2": ["Al Roe"]}


@pytest.mark.parametrize("language", WORKSHEETS)
def test_a_moodle_worksheet_in_any_language(with_roster, language):
    entries = [f"{who}_assignsubmission_file/q.py" for who in ("Jane Doe_51", "Owls_1")]
    found = with_roster(entries, worksheet(language).format("", "", ""))
    assert partners(found)["Owls_1"] == ["Al Roe", "Zoë Poe"]
    assert students(found)["Jane Doe_51"].identifiers["email"] == "jdoe@example.edu"
    assert (missing(found), flags(found)) == (["mmoe@example.edu"], {})


def test_ids_that_end_in_numbers_do_not_make_a_worksheet(with_roster):
    roster = "id,name,grade,max_score,notes (staff)\nuser1,A A,,10,x\nuser2,B B,,10,y\n"
    assert missing(with_roster(["user1.py"], roster)) == ["user2"]


def test_a_tutorial_group_shares_nothing_with_a_member_under_another_name(with_roster):
    roster = "canvas id,name,group\n1234,李明,T1\n1235,Al Roe,T1\n"
    found = with_roster(["liming_1234_98765_q.py", "roeal_1235_98766_q.py"], roster)
    assert not any(partners(found).values())


@pytest.mark.parametrize(
    ("written", "minutes"), [("+48h", 2880), ("'+1 Day 2 hours", 1560), ("1.5d", 2160), ("", 0)]
)
def test_standing_extensions(with_roster, written, minutes):
    found = with_roster(["ann.py"], f"id,extension\nann,\nann,{written}\n")
    assert students(found)["ann"].extension_minutes == minutes


@pytest.mark.parametrize("at", [0, 1, 15, 25, len(ROSTER) + 1])
def test_one_stray_nul_byte_changes_nothing(with_roster, at):
    clean = ROSTER.encode()
    found = with_roster(["zpoe.py"], clean[:at] + b"\0" + clean[at:])
    assert [one.name for one in students(found).values()] == ["Al Roe", "Zoë Poe"]


def test_a_worksheet_with_its_columns_moved_and_a_remark_below(with_roster):
    roster = "Bewertung,Zuletzt geändert (Bewertung),ID\n,-,Teilnehmer/in51\nStand: März\n"
    found = with_roster(["Jane Doe_51_assignsubmission_file/q.py"], roster)
    assert (missing(found), flags(found)) == ([], {})


def test_a_quotation_mark_that_a_later_row_closes_swallows_nobody(tmp_path):
    roster = tmp_path / "roster.csv"
    roster.write_text('id,name\nann,"Ann\nbo,Bo\ncy,"Cy"\n', encoding="utf-8")
    (tmp_path / "ann.py").touch()
    with pytest.raises(GraderError, match="line 2 opens a quotation mark"):
        find_class([tmp_path / "ann.py"], roster=roster)


@pytest.mark.parametrize("other", ["Martin, James R.", "James Robert Martin"])
def test_a_name_is_not_matched_while_a_near_namesake_could_be_its_owner(with_roster, other):
    roster = f'id,name\na,"James, Martin"\nb,"{other}"\n'
    found = with_roster(["James Martin.py"], roster)
    assert (flags(found), missing(found)) == ({"James Martin": ["identity"]}, [])
    assert flags(with_roster(["b.py"], roster)) == {}


def test_logins_that_all_begin_alike_are_found_on_the_roster(with_roster):
    clones = [f"hw-uni-{who}/{name}" for who in ("ann", "bo") for name in ("q.py", ".git/HEAD")]
    found = with_roster(clones, "github,name\nuni-ann,Ann Roe\nuni-bo,Bo Lin\n")
    assert [student.name for student in students(found).values()] == ["Ann Roe", "Bo Lin"]


def test_a_moodle_group_is_not_the_participant_whose_surname_it_has(with_roster):
    roster = "Identifier,Full name,Grade\nParticipant 12,Al Smith,\n"
    found = with_roster(["Smith and Jones_12_assignsubmission_file/q.py"], roster)
    assert flags(found) == {"Smith and Jones_12": ["not_on_roster"]}
