"""What a PATH stands for, and how ids are made."""

import os
import pickle
import sys

import pytest

from grader.common.errors import GraderError
from grader.intake import SITES, find_class, find_one, read_files
from tests.intake.layouts import as_folder, as_zip, contents, flags, zipped


def test_each_file_zip_and_folder_is_one_submission(download):
    found = download({"ann.py": "a", "bo.zip": zipped({"w/q.py": "b"}), "cy.v2/deep/q.py": "c"})
    assert contents(found) == {
        "ann": {"ann.py": "a"},
        "bo": {"w/q.py": "b"},
        "cy.v2": {"deep/q.py": "c"},
    }
    assert found.notices == found.unassigned == ()


def test_ids_that_would_clash_keep_their_extensions(download):
    found = download(
        {"ann.py": "1", "ann.ipynb": "2", "ann.py.txt": "3", "ann/q.py": "4", "b.py": ""}
    )
    clashing = ["ann", "ann.ipynb", "ann.py", "ann.py.txt"]
    assert list(contents(found)) == [*clashing, "b"]
    assert flags(found) == {name: ["id_clash"] for name in clashing}


def test_the_same_name_in_two_classes_is_two_students(tmp_path):
    paths = [as_folder(tmp_path / place, {"ann.py": place}) for place in ("a/x", "b/x", "y")]
    found = contents(find_class([*paths, paths[0]]))
    assert {name: files["ann.py"] for name, files in found.items()} == {
        "x/ann.py (1)": "a/x",
        "x/ann.py (2)": "b/x",
        "y/ann.py": "y",
    }


def test_a_file_is_one_submission(tmp_path):
    as_folder(tmp_path, {"ann.py": "a", "bo.py": "b", "cy.py": "c"})
    assert list(contents(find_class([tmp_path / "bo.py", tmp_path / "ann.py"]))) == ["ann", "bo"]


@pytest.mark.parametrize("lay_out", [as_folder, as_zip])
def test_find_one_takes_everything_as_one(tmp_path, lay_out):
    one = find_one(lay_out(tmp_path / "mine", {"q.py": "q", "lib/tools.py": "t"}))
    assert one.student.id == "mine"
    assert read_files(pickle.loads(pickle.dumps(one))) == {"lib/tools.py": b"t", "q.py": b"q"}


def test_a_zip_of_a_folder_is_the_class_in_that_folder(tmp_path):
    files = {"week 3/ann.py": "a", "week 3/bo/q.py": "b", "__MACOSX/week 3/._ann.py": "x"}
    found = find_class([as_zip(tmp_path / "class", files)])
    assert list(contents(found)) == ["ann", "bo"]
    assert "week 3" in found.notices[0]


def test_a_folder_that_unzipping_doubled_is_the_class(tmp_path):
    found = find_class([as_folder(tmp_path / "class", {"class/ann.py": "a", "class/bo.py": "b"})])
    assert list(contents(found)) == ["ann", "bo"]


def test_a_class_of_one_student_stays_one(tmp_path):
    found = find_class([as_folder(tmp_path / "late", {"ann/q.py": "q", "ann/tools.py": "t"})])
    assert list(contents(found)) == ["ann"]
    assert "the work of one student" in found.notices[0]
    assert list(contents(find_class([as_zip(tmp_path / "late", {"ann/q.py": "q"})]))) == ["ann"]


def test_results_and_the_roster_inside_the_class_are_nobodys(tmp_path):
    files = {
        "ann/q.py": "a",
        "ann/out/half.json": "",
        "runs/second/half.json": "",
        "old/work/class.json": "",
        "old/work/records/ann.json": "",
        "roster.csv": "id\nann\n",
    }
    as_folder(tmp_path, files)
    ignore = [tmp_path / "runs/second", tmp_path / "ann/out"]
    found = find_class([tmp_path], roster=tmp_path / "roster.csv", ignore=ignore)
    assert contents(found) == {"ann": {"q.py": "a"}}


def test_clutter_is_left_out_at_every_level(download):
    clutter = [
        *(".DS_Store", "Thumbs.db", "._q.py", "q.py~", ".git/hooks/x.py", "__pycache__/q.pyc"),
        *(".ipynb_checkpoints/q-checkpoint.ipynb", "__MACOSX/q.py", "node_modules/a/b.py"),
        *("env/pyvenv.cfg", "env/lib/z.py", "env/bin/activate_this.py"),
        *("conda/conda-meta/history", "conda/lib/z.py"),
    ]
    files = {f"{place}{name}": "x" for name in clutter for place in ("", "ann/", "ann/work/")}
    inner = zipped({**dict.fromkeys(clutter, "x"), "q.py": "b"})
    found = download({**files, "ann/work/q.py": "a", "bo.zip": inner, "cy.py": "c"})
    assert contents(found) == {"ann": {"work/q.py": "a"}, "bo": {"q.py": "b"}, "cy": {"cy.py": "c"}}


def test_work_inside_an_environment_or_named_like_one_is_kept(download):
    files = {"ann/pyvenv.cfg": "", "ann/lib/z.py": "", "ann/q.py": "a", "venv/lib/q.py": "v"}
    assert contents(download(files)) == {"ann": {"q.py": "a"}, "venv": {"lib/q.py": "v"}}


def test_the_results_folder_cannot_be_the_class(tmp_path):
    with pytest.raises(GraderError, match="Choose another --out"):
        find_class([as_folder(tmp_path, {"ann.py": ""})], ignore=[tmp_path])


def test_accents_are_spelt_one_way(download):
    assert list(contents(download({"Zoe\u0308.py": "", "b.py": ""}))) == ["b", "Zo\xeb"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8(tmp_path):
    (tmp_path / os.fsdecode(b"Zo\xeb.py")).write_text("z")
    assert contents(find_class([tmp_path])) == {"Zoë": {"Zoë.py": "z"}}


@pytest.mark.parametrize(
    ("files", "path", "says"),
    [
        ({}, "nowhere", "no such file"),
        ({"class/.DS_Store": ""}, "class", "no submissions"),
        ({"class.zip": zipped({})}, "class.zip", "no submissions"),
        ({"class.zip": zipped({"a.py": "a" * 99})[:60]}, "class.zip", "damaged.*Download it again"),
        ({"class.tar.gz": "x"}, "class.tar.gz", "Unpack it"),
    ],
)
def test_a_path_with_no_class_is_an_error_that_names_it(tmp_path, files, path, says):
    with pytest.raises(GraderError, match=f"{path}: .*{says}"):
        find_class([as_folder(tmp_path, files) / path])


@pytest.mark.parametrize("site", [site for site in SITES if site not in ("plain", "repositories")])
def test_naming_the_wrong_site_is_an_error(tmp_path, site):
    with pytest.raises(GraderError, match="leave out --site"):
        find_class([as_folder(tmp_path, {"ann.py": "", "bo.py": ""})], site=site)
