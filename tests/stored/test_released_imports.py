"""Assignments as the first release imported them, with `until` and pytest files, still grade."""

import json
import shutil
from pathlib import Path

from grader.rubric import load_rubric
from tests.scaffold.test_moving import scores
from tests.support import notebook

IMPORTED = Path(__file__).with_name("imported-1")


def stored(tool, tmp_path):
    return load_rubric(shutil.copytree(IMPORTED / tool, tmp_path / tool) / "grading.yaml")


def test_an_import_from_nbgrader_gives_the_same_marks(tmp_path):
    rubric = stored("nbgrader", tmp_path)
    solution = (rubric.folder / "reference/taxi.ipynb").read_text()
    assert scores(rubric, {"taxi.ipynb": solution}) == {"fare": 2, "trip": 1, "again": 4}
    wrong = json.loads(solution)
    wrong["cells"][4]["source"] = "def trip(km):\n    return 6 * km\ntotal = trip(1)"
    wrong["cells"][6]["source"] = "total = 15"
    assert scores(rubric, {"taxi.ipynb": json.dumps(wrong)}) == {"fare": 2, "again": 1.5}


def test_an_import_from_otter_gives_the_same_marks(tmp_path):
    cells = ["import otter\ngrader = otter.Notebook()", "side = 6", "grader.check('q1')"]
    cells += ["side = 9\narea = lambda a: a * a", "grader.check('q2')"]
    earned = scores(stored("otter", tmp_path), {"hw.ipynb": notebook(*cells)})
    assert earned == {"q1": 2.5, "q2": 1}
