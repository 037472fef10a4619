"""Which data files a student's code finds, and what it may do to them."""

import pytest
import yaml

from grader.sandbox.layers import available_layers, confines_files
from tests.fixtures.assignments import command
from tests.support import write_files

READS = "def f(n):\n    return open(f'{n}.txt').read()\n"


def checked(folder, questions, files, answer):
    write_files(folder, {"grading.yaml": yaml.safe_dump({"questions": questions}), **files})
    made = command("fixtures", "--rubric", folder / "grading.yaml")
    assert made.exit_code == 0, made.output
    work = write_files(folder, {"work/answer.py": answer}) / "work/answer.py"
    return command("check", work, "--rubric", folder / "grading.yaml").output


def question(data, hidden=None):
    criteria = {"seen": {"marks": 1, "cases": {"values": [1]}}}
    if hidden:
        criteria["unseen"] = {"marks": 1, "hidden": True, "cases": hidden}
    return {"function": "f", "reference": "r.py", "data": data, "criteria": criteria}


@pytest.mark.parametrize("hidden", [{"values": [2]}, {"steps": ["f(1) + open('2.txt').read()"]}])
def test_a_public_group_cannot_read_a_hidden_groups_data(tmp_path, hidden):
    files = {"r.py": READS, "1.txt": "open", "2.txt": "SECRET", "3.txt": "spare"}
    paths = ["2.txt", "3.txt"]
    if confines_files(available_layers()):
        paths.append(str(tmp_path / "2.txt"))
    prying = f"""\
import contextlib
def f(n):
    found = []
    for path in {paths} if n == 1 else []:
        with contextlib.suppress(OSError):
            found.append(open(path).read())
    return found or open(f'{{n}}.txt').read()
"""
    questions = {"q": question(["1.txt", "2.txt", "3.txt"], hidden)}
    assert "returned ['spare'];" in checked(tmp_path, questions, files, prying)
    assert "Passed: 2 of the 2" in checked(tmp_path, questions, files, READS)


def test_each_question_changes_its_own_copy_of_its_own_data(tmp_path):
    source = """\
import os
def f(n):
    with open('1.txt', 'a') as file:
        file.write('!')
    return open('1.txt').read(), os.path.exists('b')
"""
    files = {"r.py": source, "a/1.txt": "first", "b/1.txt": "second"}
    questions = {"a": question(["a/1.txt"]), "b": question(["b/1.txt"])}
    output = checked(tmp_path, questions, files, "def f(n):\n    return 0\n")
    assert "expected ('first!', False)" in output and "expected ('second!', True)" in output
    assert "Passed: 2 of the 2" in checked(tmp_path, questions, {}, source)
    assert (tmp_path / "a/1.txt").read_text() == "first"


def test_a_public_suite_cannot_read_data_whose_name_a_hidden_one_works_out(tmp_path):
    criteria = {
        "seen": {"marks": 1, "tests": "seen.py"},
        "unseen": {"marks": 1, "hidden": True, "tests": "unseen.py"},
    }
    files = {"r.py": READS, "1.txt": "open", "2.txt": "SECRET", "3.txt": "spare"}
    files["seen.py"] = "from answer import f\ndef test_it():\n    assert f(1) == 'open'\n"
    files["unseen.py"] = "from answer import f\ndef test_it():\n    assert len(f(2)) == 6\n"
    keys = {"module": "answer", "reference": "r.py", "data": ["1.txt", "2.txt", "3.txt"]}
    questions = {"q": {**keys, "criteria": criteria}}
    prying = "import glob\ndef f(n):\n    return [open(x).read() for x in glob.glob('[23].txt')]\n"
    output = checked(tmp_path, questions, files, prying)
    assert "['spare']" in output and "SECRET" not in output
    assert "Passed: 2 of the 2" in checked(tmp_path, questions, files, READS)


def test_a_public_suite_that_names_a_folder_cannot_read_a_hidden_file_in_it(tmp_path):
    test = "from pathlib import Path\nfrom answer import f\ndef test_it():\n"
    test += "    assert f(Path(__file__).parent / 'data' / '{}')\n"
    files = {"r.py": "def f(path):\n    return open(path).read()\n"}
    files |= {"seen.py": test.format("small.csv"), "data/small.csv": "open"}
    files |= {"unseen.py": test.format("tricky.csv"), "data/tricky.csv": "SECRET"}
    criteria = {
        "seen": {"marks": 1, "tests": "seen.py"},
        "unseen": {"marks": 1, "hidden": True, "tests": "unseen.py"},
    }
    keys = {"module": "answer", "reference": "r.py", "data": ["data/small.csv", "data/tricky.csv"]}
    questions = {"q": {**keys, "criteria": criteria}}
    prying = (
        "import glob\ndef f(_):\n    raise OSError([open(p).read() for p in glob.glob('data/*')])\n"
    )
    output = checked(tmp_path, questions, files, prying)
    assert "['open']" in output and "SECRET" not in output
    assert "Passed: 2 of the 2" in checked(tmp_path, questions, files, files["r.py"])
