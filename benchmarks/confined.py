"""The least that any confining grader does: each group of cases in a fresh, confined process.

Nothing is read, judged, analysed or reported, and a time-out ends at its limit.
Usage: python -m benchmarks.confined COURSE QUESTION SOURCES.json
"""

import json
import sys
from pathlib import Path

from grader.common.program import Piece, Position, Program
from grader.fixtures import load_fixtures
from grader.rubric import load_rubric
from grader.sandbox import Sandbox
from grader.sandbox.job import Job, JobLimits
from grader.sandbox.watch import OVERRUN


def main(course: str, name: str, sources: str) -> None:
    rubric = load_rubric(Path(course, "grading.yaml"))
    question, groups = rubric.questions[name], load_fixtures(rubric, name).groups
    answered = 0
    with Sandbox(data=rubric.data_files) as sandbox:
        for source in json.loads(Path(sources).read_bytes()):
            pieces = (Piece(source, Position("", None, 1)),)
            program = Program(question.function or "", pieces, names=tuple(question.names))
            for key, group in groups.items():
                seconds = question.criteria[key].cpu or JobLimits.cpu
                assert isinstance(seconds, float)
                raw = sandbox.replies_to(Job(program, group.inputs, JobLimits(seconds / OVERRUN)))
                answered += '["value",' in raw.replies
    if not answered:
        raise SystemExit("No program answered, so nothing was measured.")


if __name__ == "__main__":
    main(*sys.argv[1:])
