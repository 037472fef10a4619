"""The least that any confining grader does: each group of cases in a fresh, confined process.

Nothing is read, judged, analysed or reported. Usage: python -m benchmarks.confined STUDENTS
"""

import sys

from benchmarks.classes import PROJECT, right_class
from grader.common.program import Piece, Position, Program
from grader.fixtures import load_fixtures
from grader.rubric import load_rubric
from grader.sandbox import Sandbox
from grader.sandbox.job import Job, JobLimits


def main(size: str) -> None:
    groups = load_fixtures(load_rubric(PROJECT / "grading.yaml"), "coingame").groups
    with Sandbox() as sandbox:
        for student in right_class(int(size)):
            program = Program("coingame_dp", (Piece(student.source, Position("", None, 1)),))
            for name, group in groups.items():
                trace = sandbox.trace(Job(program, group.inputs, JobLimits(cpu=10)))
                if trace.replies.count('["value",') != len(group.cases):
                    raise SystemExit(f"{student.name} did not answer all of `{name}`.")


if __name__ == "__main__":
    main(*sys.argv[1:])
