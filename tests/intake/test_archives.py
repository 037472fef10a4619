"""Students' zips and links, and the limits."""

import multiprocessing
import os
import stat
import struct
import zipfile
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.common.errors import GraderError
from grader.intake import Refused, find_class, find_one, read_files
from grader.intake import submission as limits
from tests.intake.layouts import as_folder, as_zip, contents, zipped

CENTRAL = b"PK\x01\x02"
FLAGS_AT, METHOD_AT, SIZE_AT = 8, 10, 24
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and fork")


@pytest.fixture
def read(tmp_path):
    return lambda files: read_files(find_one(as_folder(tmp_path / "ann", files)))


def patched(archive, offset, value):
    """With a field of the last entry's record changed."""
    at = archive.rindex(CENTRAL) + offset
    return archive[:at] + value + archive[at + len(value) :]


def nested(depth):
    content = zipped({"q.py": "q"})
    for _ in range(depth - 1):
        content = zipped({"z.zip": content})
    return content


def test_zips_are_opened_whatever_they_are_called_but_documents_are_not(read):
    inner = zipped({"q.py": "q"})
    files = read({"a.ZIP": inner, "b.ipynb": inner, "c.docx": inner, "d.zip": "def f(): ..."})
    assert files == {
        "a.ZIP/q.py": b"q",
        "b.ipynb/q.py": b"q",
        "c.docx": inner,
        "d.zip": b"def f(): ...",
    }


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_other_methods_of_compression(read, method):
    assert read({"a.zip": zipped({"q.py": "q" * 999, "e": ""}, method)}) == {
        "a.zip/e": b"",
        "a.zip/q.py": b"q" * 999,
    }


def test_paths_in_a_students_zip_stay_inside(read):
    names = ["../../a.py", "/etc/b.py", "C:\\Users\\c.py", "x/../../d.py", "./e.py"]
    assert list(read({"z.zip": zipped(dict.fromkeys(names, ""))})) == [
        *("z.zip/Users/c.py", "z.zip/a.py", "z.zip/e.py", "z.zip/etc/b.py", "z.zip/x/d.py")
    ]


def test_paths_in_a_class_zip_never_reach_another_student(tmp_path):
    files = {"ann/../bo/q.py": "ann's", "bo/q.py": "bo's", "../bo/x.py": "whose?"}
    found = find_class([as_zip(tmp_path / "class", files)])
    assert contents(found) == {"ann": {"bo/q.py": "ann's"}, "bo": {"q.py": "bo's"}}
    assert found.unassigned == ("../bo/x.py",)


def test_a_name_that_a_zip_holds_twice_gives_two_files(read):
    files = read({"z.zip": zipped([("q.py", "1"), ("q.py", "2")])})
    assert files == {"z.zip/q (2).py": b"2", "z.zip/q.py": b"1"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_whose_encoding_is_not_declared(read, encoding):
    name = "Zoë".encode(encoding)
    archive = zipped({"#" * len(name) + ".py": ""}).replace(b"#" * len(name) + b".", name + b".")
    assert list(read({"z.zip": archive})) == ["z.zip/Zoë.py"]


def test_a_name_in_the_unicode_field(read):
    entry, name = zipfile.ZipInfo("__.py"), "作业.py".encode()
    entry.extra = struct.pack("<HHBL", 0x7075, 5 + len(name), 1, zlib.crc32(b"__.py")) + name
    assert list(read({"z.zip": zipped([(entry, "")])})) == ["z.zip/作业.py"]


def test_a_name_that_is_wrongly_declared_to_be_utf8(read):
    archive = zipped({"Zoë.py": "z"}).replace("ë".encode(), b"\xeb\xeb")
    assert list(read({"z.zip": archive}).values()) == [b"z"]


TWO_FILES = zipped({"a.py": "a", "q.py": "print(1)\n" * 50})


@pytest.mark.parametrize(
    ("name", "archive", "says"),
    [
        ("z.zip", TWO_FILES[:70], "damaged or cut short"),
        ("z.zip", patched(TWO_FILES, FLAGS_AT, b"\x01"), "locked with a password"),
        ("z.zip", patched(TWO_FILES, METHOD_AT, b"\x09"), "unusual method"),
        ("z.rar", b"Rar!", "Hand in a .zip"),
    ],
    ids=["cut", "locked", "method", "rar"],
)
def test_an_archive_that_does_not_open_matters_only_without_other_code(read, name, archive, says):
    with pytest.raises(Refused, match=f"{name} .*{says}"):
        read({name: archive, "notes.txt": ""})
    assert list(read({"q.py": "q"})) == ["notes.txt", "q.py", name]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.qmd", "```{python}\nx = 1\n```\n"),
        ("q.md", "---\r\njupyter:\r\n  jupytext: {}\r\n---\r\n"),
        ("q.md", "---\ntitle: Q\n---\n```{python}\nx = 1\n```\n"),
        ("q.pyw", "x = 1\n"),
    ],
)
def test_code_in_any_format_is_read_beside_an_archive_that_is_not_opened(read, name, text):
    with pytest.raises(Refused, match="not opened"):
        read({"data.csv.gz": "", "README.md": "---\ntitle: Q\n---\n```python\nx\n```\n"})
    assert name in read({name: text})


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_understates_a_size_is_damaged(read, method):
    archive = patched(zipped({"q.py": bytes(10**6)}, method), SIZE_AT, struct.pack("<L", 10))
    with pytest.raises(Refused, match="damaged"):
        read({"z.zip": archive})


def test_damage_to_the_class_zip_is_not_the_students_fault(tmp_path):
    path = tmp_path / "class.zip"
    path.write_bytes(zipped({"a.py": "AAAA", "b.py": "b"}, 0).replace(b"AAAA", b"AAAB"))
    first, second = find_class([path]).submissions
    with pytest.raises(GraderError, match="Download it again"):
        read_files(first)
    assert read_files(second) == {"b.py": b"b"}


@posix_only
def test_links_and_pipes_are_never_followed(tmp_path):
    place = as_folder(tmp_path, {"class/ann/q.py": "a", "secret/key.py": "secret"}) / "class"
    (place / "ann/key.py").symlink_to(tmp_path / "secret/key.py")
    (place / "ann/all").symlink_to(tmp_path)
    os.mkfifo(place / "ann/pipe.py")
    (place / "bo").symlink_to(place / "ann")
    link = zipfile.ZipInfo("q.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    (place / "cy.zip").write_bytes(zipped([(link, "../ann/q.py")]))
    ann, *others = find_class([place]).submissions
    assert read_files(ann) == {"q.py": b"a"}
    assert len(others) == 2
    for one in others:
        with pytest.raises(Refused, match="is a link"):
            read_files(one)


def test_a_notebook_of_100_megabytes_is_read(tmp_path):
    with (tmp_path / "ann.ipynb").open("wb") as notebook:
        notebook.truncate(100 * limits.MEGABYTE)
    assert len(read_files(find_one(tmp_path / "ann.ipynb"))["ann.ipynb"]) == 100 * limits.MEGABYTE


def claiming(*megabytes):
    """A tiny zip whose entries say that they are this large, so that reading one would fail."""
    head, *records = zipped({f"{n}.py": "" for n in range(len(megabytes))}).split(CENTRAL)
    sizes = (struct.pack("<L", size * limits.MEGABYTE) for size in megabytes)
    return head + b"".join(
        patched(CENTRAL + record, SIZE_AT, size)
        for record, size in zip(records, sizes, strict=True)
    )


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: claiming(251), "251 MB, and the limit for a file is 250 MB"),
        (lambda: claiming(200, 200, 200), "limit of 500 MB"),
        (lambda: zipped({f"{n}": "" for n in range(10_001)}, 0), "limit is 10,000"),
        (lambda: b"PK\x03\x04" + CENTRAL * 100_001, "more than 100,000 entries"),
        (lambda: zipped({"a/" * 3000 + "q.py": ""}), "more than 40 folders deep"),
        (lambda: nested(6), "more than 5 deep"),
    ],
)
def test_past_a_limit_that_submission_alone_is_refused(tmp_path, make, says):
    path = as_zip(tmp_path / "class", {"ann.zip": make(), "bo.zip": nested(5)})
    ann, bo = find_class([path]).submissions
    with pytest.raises(Refused, match=says):
        read_files(ann)
    assert list(read_files(bo).values()) == [b"q"]


@posix_only
def test_forked_workers_read_one_class_zip_at_once(tmp_path):
    files = {f"s{n:03}.py": os.urandom(9000) for n in range(200)}
    submissions = find_class([as_zip(tmp_path / "class", files)]).submissions
    with multiprocessing.get_context("fork").Pool(3) as pool:
        read = pool.map(read_files, submissions, chunksize=1)
    assert read == [{name: content} for name, content in files.items()]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.tuples(st.integers(4, len(TWO_FILES) - 1), st.integers(0, 255)), max_size=4))
def test_any_damage_gives_files_or_a_refusal(tmp_path_factory, damage):
    content = bytearray(TWO_FILES)
    for at, value in damage:
        content[at] = value
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(content)
    try:
        names = list(read_files(find_one(path)))
    except Refused as refusal:
        assert "limit" in str(refusal) or "and in" in str(refusal)
    else:
        assert not any(name.startswith("/") or ".." in name.split("/") for name in names)
