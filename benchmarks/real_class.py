"""A real class's first exercise, from a clone of githubhuyang/refactory.

The data is by Hu, Ahmed, Mechtaev, Leong and Roychoudhury (ASE 2019). None of it is kept here.
"""

import io
import json
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.classes import give_roles
from benchmarks.courses import notebook, write

_TOP = "data/question_1/"
SECONDS = 0.5


@dataclass(frozen=True)
class RealClass:
    """`tests` are calls with their answers. A name in `work` starts with the course's verdict."""

    reference: str
    tests: dict[str, str]
    work: dict[str, str]

    @classmethod
    def read(cls, clone: Path) -> "RealClass":
        packed = subprocess.check_output(["git", "-C", clone, "show", "HEAD:data.zip"])
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            names = sorted(n for n in archive.namelist() if n.startswith(_TOP) and n[-1] != "/")
            files = {name.removeprefix(_TOP): archive.read(name).decode() for name in names}
        tests = {
            text.strip(): files[name.replace("input", "output")].strip()
            for name, text in files.items()
            if name.startswith("ans/input")
        }
        handed_in = (name for name in files if name.startswith(("code/correct/", "code/wrong/")))
        work = {Path(name).stem: files[name] for name in handed_in}
        return cls(files["code/reference/reference.py"], tests, work)

    @staticmethod
    def is_right(name: str) -> bool:
        return name.startswith("correct")

    def notebook(self, answer: str) -> str:
        """For nbgrader, with the tests in one cell."""
        tests = "\n".join(f"assert {call} == {value}" for call, value in self.tests.items())
        made = notebook([("code", answer), ("code", tests)])
        give_roles(made["cells"], solution=0, graded=1)
        return json.dumps(made)

    def write(self, course: Path, names: list[str]) -> Path:
        criteria = {"tests": {"marks": 1, "cpu": SECONDS, "cases": {"calls": list(self.tests)}}}
        question = {"function": "search", "reference": "reference.py", "criteria": criteria}
        rubric = json.dumps({"questions": {"search": question}})
        work = {f"class/{name}.py": self.work[name] for name in names}
        return write(course, {"grading.yaml": rubric, "reference.py": self.reference, **work})
