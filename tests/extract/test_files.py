"""However a file was saved or named, it reads like a clean one, or is refused with the cause."""

import io
import json
import zipfile

import pytest

from grader.common.record import Verdict
from grader.extract import documents, extract, read_documents
from tests.extract.samples import (
    GOOD,
    Markdown,
    bundle_of,
    code_of,
    first_reading,
    found_in,
    ipynb,
    notebook,
)

ACCENTED = GOOD.replace("    result = 0", "    result = 0  # Zoë’s")
NOTEBOOK = json.dumps(ipynb(Markdown("# Q1"), ACCENTED), ensure_ascii=False, indent=1)
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", [ACCENTED, NOTEBOOK], ids=["script", "notebook"])
def test_encodings_and_line_endings(text, encoding, ending):
    reading = first_reading({"a.py": text.replace("\n", ending).encode(encoding)})
    assert code_of(reading) == ACCENTED.rstrip()


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-8"])
def test_a_declared_encoding_is_used_unless_the_file_is_utf_8(encoding):
    text = "# coding: koi8-r\ndef total(n):\n    return 'да'\n"
    assert "'да'" in code_of(first_reading(text.encode(encoding)))


@pytest.mark.parametrize("text", [ACCENTED, NOTEBOOK], ids=["script", "notebook"])
@pytest.mark.parametrize(
    "name", ["A.PY", "a.py.txt", "a.ipynb.json", "a.IPYNB", "a.py.py", "a", "a.txt", "a.pdf"]
)
def test_content_counts_for_more_than_the_name(name, text):
    assert code_of(first_reading({name: text})) == ACCENTED.rstrip()


def old_format(version, cells):
    return {"nbformat": version, "metadata": {}, "worksheets": [{"cells": cells}]}


HEADING = {"cell_type": "heading", "level": 2, "source": ["Q1"]}
CODE = {"cell_type": "code", "outputs": [], "metadata": {}}
NOTEBOOKS = {
    "format 3": old_format(3, [HEADING, {**CODE, "input": GOOD.splitlines(keepends=True)}]),
    "format 2": old_format(2, [HEADING, {**CODE, "input": GOOD.splitlines()}]),
    "format 3, not valid": old_format(3, [None, {"cell_type": "code", "input": GOOD}]),
    "source as one string": {"cells": [{}, {**CODE, "source": GOOD}]},
    "Windows line ends in the source": {"cells": [{}, {"source": GOOD.replace("\n", "\r\n")}]},
    "odd values": {"cells": [{"source": None, "outputs": 3}, {"source": [GOOD, 5, "#\ud800"]}]},
    "from the contents API": {"name": "a.ipynb", "content": ipynb("", GOOD)},
}


@pytest.mark.parametrize("content", NOTEBOOKS.values(), ids=NOTEBOOKS)
def test_notebooks_need_not_be_valid(content):
    found = found_in({"a.ipynb": json.dumps(content)})
    assert str(found.definition) == "cell 2, line 1"
    assert code_of(next(found.readings())) == GOOD.rstrip()


def test_padding_and_huge_numbers_in_a_notebook_do_no_harm():
    text = notebook(GOOD).replace('"nbformat": 4', '"nbformat": ' + "4" * 9000)
    assert found_in({"a.ipynb": "```json\n" + text + "\n```\0\0"}).problem is None


def docx():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", GOOD)
    return buffer.getvalue()


UNREADABLE = {
    "empty": ("a.py", " \n", "is empty"),
    "only a mark": ("a.ipynb", b"\xef\xbb\xbf", "is empty"),
    "cut in a string": ("a.ipynb", NOTEBOOK[:200], "cut short"),
    "cut at the start": ("a.ipynb", "{\n", "cut short"),
    "cut at the end": ("a.ipynb", NOTEBOOK[:-2], "cut short"),
    "damaged": ("a.ipynb", NOTEBOOK.replace(",", "", 1), "not valid at line 5"),
    "other JSON": ("a.ipynb", '{"error": 403}', "no cells"),
    "other text": ("a.ipynb", "404: Not Found", "not a notebook"),
    "deep JSON": ("a.ipynb", '{"cells":' + "[" * 200_000, "deeply|cut"),
    "HTML": ("a.ipynb", "\n<!DOCTYPE html><html>" + GOOD, "HTML"),
    "exported HTML": ("a.html", "<html>\n" + GOOD, "HTML"),
    "PDF": ("a.ipynb - Colab.pdf", b"%PDF-1.7\n", "PDF"),
    "RTF": ("a.py", "{\\rtf1\\ansi\n" + GOOD, "RTF"),
    "Word": ("a.docx", docx(), "Word"),
    "image": ("a.png", b"\x89PNG\r\n", "image"),
    "binary": ("a.py", bytes(range(256)), "binary"),
    "Git LFS": ("a.ipynb", "version https://git-lfs.github.com/spec/v1\n", "LFS"),
}


@pytest.mark.parametrize(("name", "content", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_file_gets_its_cause_and_a_remedy(name, content, cause):
    problem = found_in({name: content}).problem
    assert problem.verdict is Verdict.UNREADABLE
    assert problem.message.startswith(name)
    assert any(word in problem.message for word in cause.split("|"))
    assert "hand" in problem.message.lower()


def test_an_unreadable_file_beside_an_answer_is_only_noted():
    found = found_in({"a.py": GOOD, "b.ipynb": NOTEBOOK[:200], "report.pdf": b"%PDF-"})
    assert found.problem is None
    assert any("b.ipynb is cut short" in note for note in found.notes)


def test_files_are_sorted_by_what_they_are():
    files = {"a.py": GOOD, "proof.md": "O(n)\r\n", "p.pdf": b"%PDF-", "d.csv": "1", "x.heic": b"x"}
    bundle = bundle_of(files)
    assert [one.file for one in bundle.documents] == ["a.py"]
    assert bundle.prose == {"proof.md": "O(n)\n"}
    assert bundle.attachments == ("p.pdf", "x.heic")
    assert list(bundle.data_files) == ["d.csv", "proof.md"]


def test_data_files_are_bounded():
    files = {f"{n}.dat": b"x" for n in range(200)} | {"big": b"x" * (documents.MAX_DATA_BYTES + 1)}
    kept = bundle_of(files).data_files
    assert len(kept) == documents.MAX_DATA_FILES
    assert "big" not in kept


def test_images_are_noticed():
    content = ipynb(Markdown("![proof](a.png)"), Markdown("See"), "plot()", "print()")
    content["cells"][1]["attachments"] = {"a.png": {}}
    content["cells"][2]["outputs"] = [{"data": {"image/png": "AAAA"}}]
    (document,) = bundle_of({"a.ipynb": json.dumps(content)}).documents
    assert [cell.has_image for cell in document.cells] == [True, True, True, False]


def test_a_scripts_markdown_cells_keep_their_lines():
    (document,) = bundle_of("x = 1\n# %% [markdown]\n# ## Q2\n# O(n)\n# %%\ny = 2\n").documents
    assert [(cell.number, cell.kind, cell.first_line) for cell in document.cells] == [
        (None, "code", 1),
        (None, "markdown", 3),
        (None, "code", 5),
    ]
    assert document.cells[1].source == "## Q2\nO(n)"


def test_a_merge_conflict_is_held_however_many_other_files_are_unreadable():
    files = {f"a{number}.ipynb": b'{"cells": [' for number in range(4)}
    files["z.ipynb"] = b'{"cells": [\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> main\n]}'
    problem = extract(read_documents(files), "f").problem
    assert problem.verdict == "pending"
    assert problem.message.startswith("z.ipynb holds an unresolved Git merge conflict")
