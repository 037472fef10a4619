"""This module builds Gradescope's autograder zip, which runs `autograder.py`."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from grader.authoring.release.autograder import ASSIGNMENT, PUBLIC
from grader.authoring.release.kit import course_python
from grader.authoring.release.output import render, requirements
from grader.authoring.release.portable import portable_edition
from grader.authoring.release.selection import select_public
from grader.authoring.release.wheel import build_wheel, zipped
from grader.common.text import marks_text
from grader.grading.assignment import Assignment
from grader.report.gradescope import failure_json

# Gradescope's usual timeout and its longest. When it stops a run, the student sees no reason.
_USUAL_MINUTES, _MOST_MINUTES = 10, 40
_SPARE_SECONDS = 30
_USUAL_MEMORY = 512 * 2**20


def autograder_zip(assignment: Assignment, packages: Sequence[str]) -> bytes:
    files = portable_edition(assignment, public=False).files
    public = select_public(assignment).edition.files
    wheel, content = build_wheel({}, assignment.rubric)
    seconds = 60 * _minutes(assignment) - _SPARE_SECONDS
    return zipped(
        {
            "setup.sh": render("setup.sh", wheel=wheel, python=course_python(assignment)),
            "run_autograder": render("run_autograder", failure=failure_json(), seconds=seconds),
            "requirements.txt": requirements(packages),
            wheel: content,
            **{f"{ASSIGNMENT}/{name}": data for name, data in files.items()},
            **{f"{PUBLIC}/{name}": data for name, data in public.items()},
        }
    )


def settings_advice(assignment: Assignment) -> Iterator[str]:
    """Yield what the instructor has to set on Gradescope itself."""
    criteria = [
        criterion
        for task in assignment.tasks.values()
        for criterion in task.question.criteria.values()
    ]
    counted = [criterion for criterion in criteria if not criterion.bonus]
    by_hand = sum((criterion.marks for criterion in counted if criterion.by_a_person), Decimal(0))
    automatic = sum(
        (criterion.marks for criterion in counted if not criterion.by_a_person), Decimal(0)
    )
    yield f"It runs answers on Python {course_python(assignment)}; --python chooses another."
    yield f"Set the autograder's points to {marks_text(automatic)}."
    if by_hand:
        yield f"Enable manual grading for the other {marks_text(by_hand)}, which a person marks."
    if len(counted) < len(criteria):
        yield "Bonus marks come on top of those points, so let scores go above the maximum."
    if _minutes(assignment) > _USUAL_MINUTES:
        yield f"Set the autograder's timeout to {_MOST_MINUTES} minutes: the limits are long."
    groups = (group for task in assignment.tasks.values() for group in task.expectations.values())
    if any(group.limits.memory > _USUAL_MEMORY for group in groups):
        yield "Choose a container with 256 MB more memory than the rubric's `memory_mb`."
    if assignment.rubric.deadline:
        yield "The rubric's `deadline` does not apply there: use Gradescope's own due date."


def _minutes(assignment: Assignment) -> int:
    tasks = assignment.tasks.values()
    groups = [group for task in tasks for group in task.expectations.values()]
    # A public group runs in both passes, and any that ends near its limit is run again.
    longest = 2 * sum(group.limits.wall * (1 if group.hidden else 2) for group in groups)
    return _USUAL_MINUTES if longest + _SPARE_SECONDS < 60 * _USUAL_MINUTES else _MOST_MINUTES
