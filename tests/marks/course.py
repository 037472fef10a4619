"""A small course on disk, graded by the real command, for the tests of marks and of review."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from grader.cli import main
from grader.grading.batch import Options, grade_into
from grader.report.publish import publish
from grader.results.folder import ResultsFolder, to_json
from grader.results.marks import MarksFile, MarkSheet
from grader.results.marks.marker import Marker, Proposal, Target
from grader.results.marks.names import find_place, read_number
from grader.rubric import load_rubric
from tests.support import Markdown, notebook, read_submissions, run_grader, write_files

RUBRIC = """\
format: 1
title: Sums
questions:
  total:
    function: total
    reference: reference.py
    size: n
    criteria:
      small: {marks: 3, cases: {range: [1, 5]}}
      large: {marks: 2, hidden: true, cases: {values: [40, 50]}}
      proof:
        marks: 5
        written: {heading: Q2, bound: true}
        items: {states a bound: 1, counts the steps: 3, concludes: 1}
"""
RIGHT = """\
def total(n):
    answer = 0
    for k in range(n + 1):
        answer += k
    return answer
"""
OFF_BY_ONE = RIGHT.replace("n + 1", "n")
TYPO = RIGHT.replace("return answer", "return anwser")
PROOF = "The loop runs $n + 1$ times, so the running time is $O(n)$."


def hand_in(code=RIGHT, proof=PROOF, before=()):
    return notebook(*before, code, Markdown("## Q2"), Markdown(proof))


SUBMISSIONS = {
    "ada.ipynb": hand_in(),
    "ben.ipynb": hand_in(OFF_BY_ONE, r"It takes $\Theta(n^2)$ time."),
    "cyd.ipynb": hand_in(TYPO, "One pass, hence $O(n)$."),
    "dee.ipynb": hand_in(OFF_BY_ONE, ""),
    "eli.ipynb": hand_in(RIGHT, ""),
}


@dataclass
class Course:
    path: Path

    @classmethod
    def make(cls, path, submissions=SUBMISSIONS):
        write_files(path, {"grading.yaml": RUBRIC, "reference.py": RIGHT})
        write_files(path / "class", submissions)
        course = cls(path)
        course.run("fixtures")
        course.run("grade", "class", "--jobs", "1")
        return course

    def copy(self, path):
        shutil.copytree(self.path, path)
        return Course(path)

    @property
    def folder(self):
        return ResultsFolder.open(self.path / "results")

    @property
    def file(self):
        return MarksFile.of(self.folder)

    def run(self, *arguments, status=0):
        """A command's output. Those that grade or serve get a process of their own."""
        if arguments[0] in ("grade", "review"):
            done = run_grader(*arguments, cwd=self.path)
            code, output = done.returncode, done.stdout + done.stderr
        else:
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(self.path)
                done = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
            code, output = done.exit_code, done.output
        assert code == status, output
        assert "Traceback" not in output
        return output

    def regrade(self, submissions=None, **options):
        """As `grader grade` does, without the cost of starting it."""
        write_files(self.path / "class", submissions or {})
        folder, rubric = self.folder, load_rubric(self.path / "grading.yaml")
        grade_into(
            folder, rubric, [self.path / "class"], Options(jobs=1, **options), lambda *_: None
        )
        publish(folder)

    def change_criteria(self, change):
        path = self.path / "grading.yaml"
        rubric = yaml.safe_load(path.read_text(encoding="utf-8"))
        change(rubric["questions"]["total"]["criteria"])
        path.write_text(yaml.safe_dump(rubric, sort_keys=False), encoding="utf-8")
        self.regrade()

    def marker(self, name="grace"):
        return Marker(MarkSheet.load(self.folder), name)

    def mark(self, student, criterion="proof", score=None, items=None, comments=None, by="grace"):
        return give(self.marker(by), student, criterion, score, items, comments)

    def published(self, student):
        """From results.json as it is on disk."""
        return read_submissions(self.path / "results")[student]

    def republished(self, student):
        """As just written to results.json, where a running review could put an older state."""
        results = []
        publish(self.folder, results.append)
        return next(json.loads(to_json(one)) for one in results if one.id == student)

    def outcome(self, student, criterion="proof"):
        one = self.republished(student)["questions"]["total"]["criteria"][criterion]
        return one["verdict"], one["score"]

    def doubts(self, student):
        flags = self.republished(student)["flags"]
        return " ".join(flag["message"] for flag in flags if flag["kind"] == "needs_another_look")


def give(marker, student, criterion="proof", score=None, items=None, comments=None, seen=None):
    target = Target(student, *find_place(marker.sheet.folder, criterion), seen)
    score = None if score is None else read_number(str(score))
    return marker.mark([(target, Proposal(score, items, comments))])
