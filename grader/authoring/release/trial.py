"""This module runs the grader on an edition, to see which of its files matter."""

from grader.authoring.release.portable import Edition
from grader.authoring.scaffold.writing import in_scratch
from grader.common.program import Program
from grader.extract import read_documents
from grader.extract.solution import Solution
from grader.grading import Grader
from grader.grading.assignment import Assignment
from grader.kinds import Kind
from grader.sandbox.job import Job, JobLimits

_PATIENT = JobLimits(cpu=120, wall=120, memory=2**31)


def reference_behaviour(assignment: Assignment, edition: Edition) -> list[object]:
    """Return how the references fare in an edition: a file is used if its absence changes this.

    That is how each public criterion goes, and which of an answer's own statements fail. The
    latter shows the data that students need for answers which only hidden groups or people mark.
    """
    behaviour: list[object] = []
    with in_scratch(edition.files) as rubric, Grader(rubric, python=assignment.python) as grader:
        loaded = set()
        for name, task in assignment.tasks.items():
            solution = task.kind.reference
            if solution is None:
                continue
            findings = grader.assess(task.kind.as_submission(solution), [name])[name].findings
            behaviour += [(finding.verdict, finding.share) for finding in findings.values()]
            answer = (solution.path, *task.question.graded_names)
            if answer not in loaded:
                loaded.add(answer)
                program = _answer_in(solution, grader.assignment.tasks[name].kind)
                seen = grader.run(Job(program, limits=_PATIENT))
                behaviour.append((seen.loaded, sorted(seen.guarded_errors)))
    return behaviour


def _answer_in(solution: Solution, kind: Kind) -> Program:
    """Return the code that the graded names need. The rest may check them against a key."""
    if kind.question.graded_names:
        found = kind.find(read_documents(kind.as_submission(solution)))
        if reading := next(found.readings(), None):
            return kind.equip(reading.program)
    return kind.load(solution)
