"""Running the grader on an edition, to see which of its files matter."""

from grader.authoring.release.portable import Edition
from grader.authoring.scaffold.writing import in_scratch
from grader.fixtures.solution import Solution, setup_of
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
            question = task.question
            path = assignment.rubric.folder / (question.reference or "")
            if not path.is_file():
                continue
            solution = Solution.read(path, question.module)
            findings = grader.assess(solution.as_submission(question), [name])[name].findings
            behaviour += [(finding.verdict, finding.share) for finding in findings.values()]
            if path not in loaded:
                loaded.add(path)
                program = solution.program(question, setup_of(rubric, rubric.questions[name]))
                seen = grader.run(Job(program, limits=_PATIENT))
                behaviour.append((seen.loaded, sorted(seen.guarded_errors)))
    return behaviour
