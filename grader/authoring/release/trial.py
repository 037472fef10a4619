"""Running the grader on an edition, to see which of its files matter."""

from grader.authoring.release.portable import Edition
from grader.authoring.scaffold.writing import in_scratch
from grader.grading import Grader
from grader.grading.assignment import Assignment
from grader.sandbox.job import Job, JobLimits

_PATIENT = JobLimits(cpu=120, wall=120, memory=2**31)


def reference_behaviour(assignment: Assignment, edition: Edition) -> list[object]:
    """Return how the references fare in an edition: a file is used if its absence changes this.

    That is how each public criterion goes, and which of a reference's own statements fail. The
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
            if solution.path not in loaded:
                loaded.add(solution.path)
                program = grader.assignment.tasks[name].kind.load(solution)
                seen = grader.run(Job(program, limits=_PATIENT))
                behaviour.append((seen.loaded, sorted(seen.guarded_errors)))
    return behaviour
