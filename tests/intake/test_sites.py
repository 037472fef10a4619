"""Course sites' downloads, zipped and unpacked. Every name is invented."""

from datetime import datetime, timezone

import pytest

from grader.common.errors import GraderError
from grader.intake import find_class
from grader.intake.matching import members
from tests.intake.layouts import as_folder, as_zip, contents, flags, students, zipped

UTC = timezone.utc


def test_canvas(download):
    found = download(
        {
            "doejane_1234_98765_a1-1.ipynb": "1",
            "doejane_1234_98766_tools-2.py": "2",
            "doejane_4321_98767_q_1_2_x.py": "namesake",
            "o_néil_LATE_1235_98770_work.zip": zipped({"q.py": "3"}),
            "poepat_late_1236_link.html": "4",
            "LATE_anon_aB3dE_98771_q.py": "5",
            "notes.txt": "",
        }
    )
    assert contents(found) == {
        "anon_aB3dE": {"q.py": "5"},
        "doejane_1234": {"a1-1.ipynb": "1", "tools.py": "2"},
        "doejane_4321": {"q_1_2_x.py": "namesake"},
        "o_néil_1235": {"q.py": "3"},
        "poepat_1236": {"link.html": "4"},
    }
    late = [name for name, one in students(found).items() if one.late_on_site]
    assert late == ["anon_aB3dE", "o_néil_1235", "poepat_1236"]
    assert students(found)["doejane_1234"].identifiers == {"canvas_id": "1234"}
    assert [name.rpartition("/")[2] for name in found.unassigned] == ["notes.txt"]
    assert "Canvas download, with 5 students" in found.notices[0]


def test_a_number_in_a_canvas_groups_name_is_not_its_id(download):
    found = download({f"team_{n}_100{n}_5000{n}{k}_q{k}.py": "" for n in (1, 2) for k in (1, 2)})
    assert {name: one.identifiers["canvas_id"] for name, one in students(found).items()} == {
        "team_1_1001": "1001",
        "team_2_1002": "1002",
    }


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["doe_1234_98765_q.py", "roe_1235_98766_q.py"], ["doe_1234", "roe_1235"]),
        (["q.py", "tools.py"], ["work"]),
    ],
)
def test_a_sites_zip_alone_in_a_folder_is_the_class(tmp_path, names, ids):
    (tmp_path / "work.zip").write_bytes(zipped(dict.fromkeys(names, "")))
    assert list(students(find_class([tmp_path]))) == ids


def test_canvas_keeps_the_later_upload_of_a_file_but_not_of_a_part(download):
    found = download(
        {
            "doe_1234_999_q.py": "old",
            "doe_LATE_1234_1000_q-1.py": "new",
            "roe_1235_1001_part-1.py": "1",
            "roe_1235_1002_part-2.py": "2",
        }
    )
    assert contents(found) == {
        "doe_1234": {"q.py": "new"},
        "roe_1235": {"part-1.py": "1", "part-2.py": "2"},
    }
    assert flags(found) == {"doe_1234": ["earlier_attempt"]}
    assert students(found)["doe_1234"].late_on_site


@pytest.mark.parametrize(
    "names",
    [
        ["hw_2025_11_ann.py", "hw_2025_11_bo.py"],
        ["ann_2025_11_hw.py", "bo_2025_12_hw.py"],
        ["lab_3_1001_ann.py", "lab_3_1002_bo.py"],
        ["lab_301_1001_q.py", "lab_301_1002_q.py"],
        ["ann_2025_11_hw.py", "bo.py"],
    ],
)
def test_ordinary_names_that_look_like_canvas_merge_nobody(download, names):
    found = download(dict.fromkeys(names, ""))
    assert list(students(found)) == [name.removesuffix(".py") for name in names]


def test_the_site_can_be_overridden(tmp_path):
    files = {"doe_1234_98765_a.py": "", "doe_1234_98766_b.py": ""}
    assert len(find_class([as_zip(tmp_path / "a", files)], site="plain").submissions) == 2
    mixed = as_zip(tmp_path / "b", {**files, "x.py": "", "y.py": "", "z.py": ""})
    found = find_class([mixed], site="canvas")
    assert (list(students(found)), found.unassigned) == (["doe_1234"], ("x.py", "y.py", "z.py"))


def test_moodle(download):
    found = download(
        {
            "week 3/Jane Doe_5678_assignsubmission_file/src/q.py": "1",
            "week 3/Jane Doe_5678_assignsubmission_onlinetext/onlinetext.html": "2",
            "week 3/Jane Doe_5679_assignsubmission_file_/q.py": "namesake",
            "week 3/Zoë Poe_5680_assignsubmission_file_my_q.py": "3",
            "week 3/Group 7_12_assignsubmission_file/q.py": "4",
            "week 3/Default team_assignsubmission_file/q.py": "5",
        }
    )
    assert contents(found) == {
        "Default team": {"q.py": "5"},
        "Group 7_12": {"q.py": "4"},
        "Jane Doe_5678": {"onlinetext.html": "2", "src/q.py": "1"},
        "Jane Doe_5679": {"q.py": "namesake"},
        "Zoë Poe_5680": {"my_q.py": "3"},
    }
    zoe, team = students(found)["Zoë Poe_5680"], students(found)["Group 7_12"]
    assert (zoe.name, zoe.identifiers) == ("Zoë Poe", {"moodle_participant": "5680"})
    assert team.identifiers == {"moodle_group": "12"}


def test_moodle_blind_marking_has_no_names(download):
    found = download({f"Participant_{n}_assignsubmission_file/q.py": "" for n in (1, 2)})
    assert {name: one.name for name, one in students(found).items()} == {
        "Participant_1": "",
        "Participant_2": "",
    }


def blackboard(user, when, files, name="", comments=""):
    stem = f"HW_1_{user}_attempt_2025-03-01-{when}"
    receipt = (
        f"Name: {name} ({user})\r\nAssignment: HW_1\r\n\r\nComments:\r\n{comments}\r\nFiles:\r\n"
    )
    for stored, original in files.items():
        receipt += f"\tOriginal filename: {original}\r\n\tFilename: {stem}_{stored}\r\n"
    uploads = {f"{stem}_{stored}": when for stored in files}
    return uploads | ({f"{stem}.txt": receipt} if name else {})


def test_blackboard(download):
    forged = (
        "Name: Ann Other (aother)\nFiles:\n\tOriginal filename: forged.py\n"
        "\tFilename: HW_1_j_doe_attempt_2025-03-01-23-59-07_m2fq.py"
    )
    found = download(
        blackboard("j_doe", "09-00-00", {"q.py": "q.py"}, "Jane Doe")
        | blackboard("j_doe", "23-59-07", {"m2fq.py": "../my q.py"}, "Jane Doe", forged)
        | blackboard("r_doe", "10-00-00", {"notes.txt": ""})
    )
    assert contents(found) == {"j_doe": {"my q.py": "23-59-07"}, "r_doe": {"notes.txt": "10-00-00"}}
    jane = students(found)["j_doe"]
    assert (jane.name, jane.submitted_at) == ("Jane Doe", datetime(2025, 3, 1, 23, 59, 7))
    assert not flags(found)


def test_a_latest_attempt_that_lacks_earlier_work_is_flagged(download):
    found = download(
        blackboard("jdoe", "09-00-00", {"q.py": "q.py"}, "Jane Doe")
        | blackboard("jdoe", "10-00-00", {}, "Jane Doe")
    )
    assert contents(found) == {"jdoe": {}}
    assert "also had q.py" in found.submissions[0].flags[0].message


def test_brightspace(download):
    found = download(
        {
            "11-67890 - Jane Doe - Feb 28, 2025 1159 PM/q.py": "first",
            "11-67890 - Jane Doe - Mar 1, 2025 1205 AM/q.py": "second",
            "11-67890 - Jane Doe - Mar 1, 2025 926\u202fPM/q.py": "last",
            "11-67890 - Jane Doe - Mar 1, 2025 1205 PM/q.py": "third",
            "12-67890 - Al Roe - Poe - 2 March 2025 1405 - q - 2025.py": "1",
            "12-67890 - Al Roe - Poe - 2 March 2025 1405 - tools.py": "2",
            "index.html": "",
        }
    )
    assert contents(found) == {
        "Al Roe - Poe_12": {"q - 2025.py": "1", "tools.py": "2"},
        "Jane Doe_11": {"q.py": "last"},
    }
    times = [one.submitted_at for one in students(found).values()]
    assert times == [datetime(2025, 3, 2, 14, 5), datetime(2025, 3, 1, 21, 26)]
    assert found.unassigned == ()


def test_attempts_that_cannot_be_ordered_are_flagged(download):
    found = download({f"11-6 - Jane Doe - {day} août 2025 0926/q.py": "" for day in (1, 2)})
    assert flags(found) == {"Jane Doe_11": ["earlier_attempt"]}


GRADESCOPE = """\
submission_1:
  :submitters:
  - {":name": Jane Doe, ":sid": 007, ":email": jdoe@example.edu}
  - {":name": Al Roe, ":sid": , ":email": aroe@example.edu}
  :created_at: 2025-03-01 06:58:05.746365000 Z
  :results: !ruby/hash:Results {score: 1}
submission_2:
  :submitters: [{":name": Pat Poe}]
submission_3:
  :submitters: [{":name": Pat Poe}]
submission_9: {}
"""


def test_gradescope(download):
    files = {f"assignment_7_export/submission_{n}/q.py": str(n) for n in (1, 2, 3, 4)}
    found = download({**files, "assignment_7_export/submission_metadata.yml": GRADESCOPE})
    assert {name: own["q.py"] for name, own in contents(found).items()} == {
        "jdoe@example.edu": "1",
        "Pat Poe_submission_2": "2",
        "Pat Poe_submission_3": "3",
        "submission_4": "4",
    }
    jane = students(found)["jdoe@example.edu"]
    assert jane.identifiers["student_number"] == "007"
    assert jane.submitted_at == datetime(2025, 3, 1, 6, 58, 5, tzinfo=UTC)
    assert [one.identifiers for one in jane.partners] == [{"email": "aroe@example.edu"}]
    assert flags(found)["submission_4"] == ["identity"]
    assert "submission_9" in found.notices[1]


def test_damaged_gradescope_metadata_is_an_error(download):
    with pytest.raises(GraderError, match=r"submission_metadata\.yml: is damaged"):
        download({"submission_1/q.py": "", "submission_metadata.yml": "a: [b"})


NBGRADER = {
    "submitted/jdoe/a1/a1.ipynb": "1",
    "submitted/jdoe/a1/timestamp.txt": "2025-03-01 09:00:00.000000 UTC",
    "submitted/rroe/a1/a1.ipynb": "2",
}


def test_nbgrader(download):
    found = download({**NBGRADER, "source/a1/a1.ipynb": "solution", "gradebook.db": ""})
    assert contents(found) == {"jdoe": {"a1.ipynb": "1"}, "rroe": {"a1.ipynb": "2"}}
    times = [one.submitted_at for one in students(found).values()]
    assert times == [datetime(2025, 3, 1, 9, tzinfo=UTC), None]


def test_nbgrader_with_several_assignments(tmp_path):
    as_folder(tmp_path, {**NBGRADER, "submitted/jdoe/a2/a2.ipynb": "other"})
    everything = find_class([tmp_path / "submitted"])
    assert list(contents(everything)["jdoe"]) == ["a1/a1.ipynb", "a2/a2.ipynb"]
    assert "submitted/*/a1" in everything.notices[1]
    one = find_class(sorted(tmp_path.glob("submitted/*/a1")))
    assert contents(one) == {"jdoe": {"a1.ipynb": "1"}, "rroe": {"a1.ipynb": "2"}}


def test_nbgrader_folders_with_no_timestamps_are_told_from_classes(tmp_path):
    files = [f"{who}/a1/{name}" for who in ("jdoe", "rroe") for name in ("a1.ipynb", "helper.py")]
    files += [f"am/a2/{who}.py" for who in ("ann", "bo")] + ["pm/a2/cy.py", "pm/a2/ann.py"]
    as_folder(tmp_path, {f"submitted/{name}": "" for name in files})
    assert list(contents(find_class(sorted(tmp_path.glob("submitted/*/a1"))))) == ["jdoe", "rroe"]
    assert len(contents(find_class(sorted(tmp_path.glob("submitted/*/a2"))))) == 4


def test_repositories(download):
    files = {
        f"hw-1-{login}/{name}": "" for login in ("ann-b", "al") for name in ("q.py", ".git/HEAD")
    }
    found = download({**files, "clone.log": ""})
    assert contents(found) == {"hw-1-al": {"q.py": ""}, "hw-1-ann-b": {"q.py": ""}}
    assert [one.identifiers["login"] for one in students(found).values()] == ["al", "ann-b"]
    assert len(found.unassigned) == 1


def test_a_class_that_is_itself_kept_in_git(tmp_path):
    files = {"class/.git/HEAD": "", "class/ann.py": "", "class/bo.py": ""}
    assert list(students(find_class([as_zip(tmp_path / "class", files)]))) == ["ann", "bo"]


@pytest.mark.parametrize(
    ("files", "student_id"),
    [
        ({"doe_LATE_1234_98765_q.py": ""}, "doe_1234"),
        ({"doe_1234_98765_q.zip": zipped({"a.py": "", "b.py": ""})}, "doe_1234"),
        ({f"Jo Doe_5_assignsubmission_file/{n}.py": "" for n in "ab"}, "Jo Doe_5"),
    ],
)
def test_one_students_entry_keeps_its_id_when_given_alone(tmp_path, files, student_id):
    entry = next(as_folder(tmp_path, files).iterdir())
    assert list(students(find_class([entry]))) == [student_id]
    assert list(students(find_class([tmp_path]))) == [student_id]


def test_a_student_in_two_downloads_has_one_result(tmp_path):
    later = as_zip(tmp_path / "later", blackboard("jdoe", "11-00-00", {"q.py": "q.py"}, "Jo"))
    first = as_zip(tmp_path / "first", blackboard("jdoe", "09-00-00", {"q.py": "q.py"}, "Jo"))
    assert contents(find_class([later, first])) == {"jdoe": {"q.py": "11-00-00"}}


def test_a_data_file_uploaded_again_to_canvas_has_both_names(download):
    uploads = {"1_q.py": "", "2_moves.txt": "old", "3_moves-1.txt": "new", "4_essay-1.pdf": ""}
    found = download({f"doe_1234_9000{name}": text for name, text in uploads.items()})
    assert contents(found) == {
        "doe_1234": {"q.py": "", "moves.txt": "new", "moves-1.txt": "new", "essay-1.pdf": ""}
    }


def test_canvas_orders_uploads_by_their_ids_and_not_by_their_names(download):
    uploads = {"1_a-1.py": "x = 1", "2_in-1.txt": "1", "3_in.txt": "0", "4_a.py": "x = 2"}
    found = download({f"doe_1234_9000{name}": text for name, text in uploads.items()})
    assert contents(found) == {"doe_1234": {"a.py": "x = 2", "in-1.txt": "1", "in.txt": "0"}}
    assert flags(found) == {"doe_1234": ["earlier_attempt"]}


@pytest.mark.parametrize(
    "who", ["Jane Doe-Li- ", "N0123456 - Jane Doe-Li- ", "N01 - Jane Doe-Li - "]
)
@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_with_a_student_number_or_a_tight_dash(download, who, joint):
    found = download({f"11-90 - {who}{n} March 2025 926 PM{joint}a- b.py": n for n in ("9", "10")})
    assert list(contents(found).values()) == [{"a- b.py": "10"}]
    jane = found.submissions[0].student
    assert (jane.name, jane.submitted_at) == ("Jane Doe-Li", datetime(2025, 3, 10, 21, 26))
    assert ("student_number" in jane.identifiers) == who.startswith("N")


@pytest.mark.parametrize("beside", [{}, {"source/ps1/q.py": "solution"}])
def test_a_tree_with_the_assignment_above_the_students(download, beside):
    found = download({"submitted/ps1/ann/q.py": "a", "submitted/ps1/bo/q.py": "b", **beside})
    assert contents(found) == {"ann": {"q.py": "a"}, "bo": {"q.py": "b"}}


def test_one_students_assignments_in_nbgrader_are_not_students(download):
    files = {f"submitted/ann/{n}/{file}": "" for n in "ab" for file in (f"{n}.py", "timestamp.txt")}
    assert list(students(download(files))) == ["ann"]


def test_sites_zips_inside_another_are_the_class(download):
    sections = {
        f"week 1/{section}.zip": zipped({f"{n}_{ord(n)}0_9000{ord(n)}_q.py": n for n in section})
        for section in ("ab", "cd")
    }
    found = download({**sections, "week 1/gradebook.csv": ""})
    assert contents(found) == {f"{n}_{ord(n)}0": {"q.py": n} for n in "abcd"}
    assert found.unassigned[0].endswith("gradebook.csv")


def test_a_students_zip_among_others_never_adds_students(download):
    inner = zipped({"doe_1234_98765_q.py": "", "roe_1235_98766_q.py": ""})
    assert list(students(download({"ann.zip": inner, "bo.py": ""}))) == ["ann", "bo"]


DOUBLE, HALVE = "def double(n):\n    return 2 * n\n", "def halve(n):\n    return n / 2\n"


@pytest.mark.parametrize(
    ("uploads", "kept"),
    [
        ({"hw.py": DOUBLE, "hw-1.py": HALVE}, {"hw.py": DOUBLE, "hw-1.py": HALVE}),
        ({"hw-1.py": DOUBLE, "hw.py": HALVE}, {"hw-1.py": DOUBLE, "hw.py": HALVE}),
        ({"hw.py": DOUBLE, "hw-3.py": DOUBLE + HALVE}, {"hw.py": DOUBLE + HALVE}),
        ({"hw.py": "print(1)", "hw-1.py": "x = y"}, {"hw.py": "print(1)", "hw-1.py": "x = y"}),
        ({"q-1.py": DOUBLE, "q-2.py": DOUBLE}, {"q-1.py": DOUBLE, "q-2.py": DOUBLE}),
        ({"moves.txt": "old", "moves-3.txt": "new"}, {"moves.txt": "new", "moves-3.txt": "new"}),
    ],
)
def test_a_numbered_canvas_upload_replaces_only_its_own_earlier_version(download, uploads, kept):
    files = {f"doe_1234_9000{n}_{name}": uploads[name] for n, name in enumerate(uploads)}
    assert contents(download(files)) == {"doe_1234": kept}


@pytest.mark.parametrize(
    "files", [["answer.py"], ["ps.ipynb", "helper.py"], ["p1.ipynb", "p2.ipynb", "data/n.txt"]]
)
def test_one_students_folder_in_nbgraders_tree_is_named_for_the_student(tmp_path, files):
    as_folder(
        tmp_path,
        {
            f"submitted/ann/ps/{name}": f"def {name[:2]}(): pass\ndef helper(): pass"
            for name in files
        },
    )
    assert list(students(find_class([tmp_path / "submitted/ann/ps"]))) == ["ann"]


def test_a_students_own_folder_in_nbgraders_tree_is_not_named_for_the_assignment(tmp_path):
    as_folder(tmp_path, {f"submitted/{who}/ps/ps.ipynb": "" for who in ("ann", "bo")})
    assert list(students(find_class(sorted(tmp_path.glob("submitted/*"))))) == ["ann", "bo"]


@pytest.mark.parametrize(
    "names",
    [["ann.py", "bo.py"], ["ann/a.py", "bo/a.py"], ["ann_1234_90001_a.py"], ["ann.zip", "bo.zip"]],
)
def test_a_class_that_lies_where_an_nbgrader_submission_would_is_still_a_class(tmp_path, names):
    as_folder(tmp_path, {f"submitted/2030/ps/{name}": DOUBLE for name in names})
    found = students(find_class([tmp_path / "submitted/2030/ps"]))
    assert [name[:2] for name in found] == [name[:2] for name in names]


@pytest.mark.parametrize(("clone", "url"), [("ann", "{}"), ("ann", ""), ("group-1", "{}")])
@pytest.mark.parametrize("as_roster", [False, True])
def test_classroom_50s_teammates_share_the_clone_that_they_joined(tmp_path, clone, url, as_roster):
    top = tmp_path / "cs1-hw_submissions_2026_10_05_T_10_00_00"
    address = url.format(f"https://example.com/org/cs1-hw-{clone}/compare/a...b")
    scores = "username,datetime,submitted_by,review_url\ndee,,,\n" + "".join(
        f"{who},2026-10-03T12:00:00Z,{rest}\n"
        for who, rest in (
            ("ann", f"bo,{address}"),
            ("Bo", f"bo,{address}"),
            ("cy", "cy,"),
            ("eli", "eli,"),
        )
    )
    as_folder(top, {f"cs1-hw-{clone}/a.py": "", "cs1-hw-cy/a.py": "", "scores.csv": scores})
    found = find_class([top], roster=top / "scores.csv" if as_roster else None)
    team, alone = (students(found)[f"cs1-hw-{name}"] for name in (clone, "cy"))
    assert [member.identifiers["login"] for member in members(team)] == ["ann", "bo"]
    assert (team.submitted_at, alone.partners) == (datetime(2026, 10, 3, 12, tzinfo=UTC), ())
    absent = [student.id for student in students(found).values() if not student.handed_in]
    assert (absent, flags(found)) == (["dee", "eli"] if as_roster else [], {})
    assert any("says that eli handed in" in notice for notice in found.notices)


def test_a_teammate_is_not_graded_on_the_clone_that_they_left(tmp_path):
    top = tmp_path / "cs1-hw_submissions_2026_10_05_T_10_00_00"
    scores = "username,datetime,review_url\n" + "".join(
        f"{who},2026-10-03T12:00:00Z,https://example.com/org/cs1-hw-{clone}/compare/a...b\n"
        for who, clone in (("ann", "ann"), ("bo", "ann"), ("cy", "cy"))
    )
    clones = {f"cs1-hw-{who}/a.py": "" for who in ("ann", "bo", "cy")}
    as_folder(top, {**clones, "scores.csv": scores})
    found = find_class([top])
    teams = [
        [one.identifiers["login"] for one in members(team)] for team in students(found).values()
    ]
    assert teams == [["ann", "bo"], ["cy"]]
    assert ["cs1-hw-bo" in name for name in found.unassigned] == [True]


@pytest.mark.parametrize("top", ["cs1-hw_submissions_2026_10_05_T_10_00_00", "renamed"])
@pytest.mark.parametrize("as_roster", [False, True])
def test_classroom_50_gives_each_logins_latest_time(tmp_path, top, as_roster):
    scores = (
        "username,first_name,last_name,datetime\nUni-Ann,Ann,Roe,2026-10-03T12:00:00Z\n"
        "Uni-Ann,Ann,Roe,2026-10-01T12:00:00Z\nuni-bo,Bo,Lin,\n"
    )
    files = {
        f"{top}/cs1-hw-uni-{who}/{n}": "" for who in ("ann", "bo") for n in ("a.py", ".git/HEAD")
    }
    as_folder(tmp_path, {**files, f"{top}/scores.csv": scores})
    found = find_class(
        [tmp_path / top], roster=tmp_path / top / "scores.csv" if as_roster else None
    )
    ann, bo = students(found).values()
    assert (ann.submitted_at, bo.submitted_at) == (datetime(2026, 10, 3, 12, tzinfo=UTC), None)
    assert (found.unassigned, flags(found)) == ((), {})
