"""Canvas numbers a name that it has seen, so `data-1.txt` may or may not replace `data.txt`."""

import pytest

import grader as api
from grader.results.folder import ResultsFolder
from tests.grading.toy import RIGHT, toy_rubric
from tests.intake.layouts import zipped
from tests.support import write_files

WRONG = "def double(n):\n    return 0\n"
STUB = "def double(n):\n    pass\n"
READS = "def double(n):\n    return n * int(open('data.txt').read())\n"
READS_BOTH = (
    "def double(n):\n"
    "    a, b = (int(open(f'data{end}.txt').read()) for end in ('', '-1'))\n"
    "    return n * (a - b)\n"
)
READS_TWO = READS.replace("n * ", "n * int(open('k.txt').read()) * ")
IMPORTS = "from tools import K\ndef double(n):\n    return K * n\n"
# Each student's uploads, oldest first, with the marks that they earn and the marks that wait.
CLASS = {
    "both": ({"a.py": READS_BOTH, "data.txt": "7", "data-1.txt": "5"}, 3, 0),
    "distinct": ({"a.py": READS, "data.txt": "2", "data-1.txt": "notes"}, 3, 0),
    "again": ({"a.py": READS, "data.txt": "9", "data-1.txt": "2"}, 3, 0),
    "neither": ({"a.py": READS, "data.txt": "9", "data-1.txt": "8"}, 0, 0),
    "mixed": (
        {"a.py": READS_TWO, "data.txt": "2", "data-1.txt": "0", "k.txt": "0", "k-1.txt": "1"},
        3,
        0,
    ),
    "mended": ({"hw.py": WRONG, "hw-1.py": RIGHT}, 3, 0),
    "spoilt": ({"hw.py": RIGHT, "hw-1.py": WRONG}, 0, 3),
    "stub": ({"hw.py": RIGHT, "hw-1.py": STUB + "def other():\n    return 1\n"}, 3, 0),
    "zips": ({"hw.zip": zipped({"a.py": RIGHT}), "hw-1.zip": zipped({"b.py": "x = 1"})}, 3, 0),
    "rewritten": (
        {"a.py": IMPORTS, "tools.py": "K = 0\ndef old(): pass\n", "tools-1.py": "K = 2\n"},
        3,
        0,
    ),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    place = tmp_path_factory.mktemp("uploads")
    for user, (name, (uploads, _, _)) in enumerate(CLASS.items(), 1000):
        for number, (file, text) in enumerate(uploads.items()):
            write_files(place / "class", {f"{name}_{user}_{user}0{number}_{file}": text})
    results = api.grade_class(toy_rubric(place), place / "class", place / "results", jobs=1)
    by_name = {result.id.partition("_")[0]: result for result in results.submissions}
    return by_name, ResultsFolder.open(place / "results")


@pytest.mark.parametrize("name", CLASS)
def test_no_upload_is_lost_and_a_right_answer_keeps_its_marks(graded, name):
    results, folder = graded
    uploads, score, pending = CLASS[name]
    assert (results[name].score, results[name].pending) == (score, pending)
    kept = folder.handed_in(results[name].id).values()
    assert {text.encode() for text in uploads.values() if isinstance(text, str)} <= set(kept)
