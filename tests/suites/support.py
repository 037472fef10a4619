"""A small assignment whose criteria are suites."""

import json
from contextlib import contextmanager

from grader.grading import Grader
from grader.rubric import load_rubric
from tests.support import write_files


def write_assignment(folder, files, criteria, **question):
    """`criteria` has each one's `tests`, or all its keys. The usual module is `work`."""
    keys = {
        name: {"marks": 10, **({"tests": one} if isinstance(one, str) else one)}
        for name, one in criteria.items()
    }
    if not {"function", "names", "program"} & question.keys():
        question.setdefault("module", "work")
    rubric = {"questions": {"q": {**question, "criteria": keys}}}
    return write_files(folder, {**files, "grading.yaml": json.dumps(rubric)}) / "grading.yaml"


@contextmanager
def grader_for(folder, files, criteria, **question):
    with Grader(load_rubric(write_assignment(folder, files, criteria, **question))) as grader:
        yield grader


def findings(grader, source, name="work.py"):
    files = {name: source} if isinstance(source, str) else source
    return grader.assess({name: text.encode() for name, text in files.items()})["q"].findings


def outcomes(grader, key):
    """How the reference does in each test of a suite, by name."""
    suite = grader.assignment.tasks["q"].suites[key]
    run = suite.run(suite.reference, grader.run)
    return {run.name_of(number): one for number, one in run.outcomes.items()}
