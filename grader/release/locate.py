"""Finding the rubric when none is named."""

from pathlib import Path

from grader.errors import GraderError

RUBRIC = "grading.yaml"
# Only a kit's wheel has this folder.
INSTALLED = Path(__file__).parent / "assignment"


def nearby_rubrics() -> list[Path]:
    """In the working folder, then in its parents, then the one that came with a kit's wheel."""
    # Never beside the file that is checked: a rubric's checkers run outside the sandbox.
    folders = (Path(), *Path.cwd().parents, INSTALLED)
    found = [folder / RUBRIC for folder in folders if (folder / RUBRIC).is_file()]
    if not found:
        raise GraderError(
            f"{RUBRIC}: there is no rubric in this folder or above it. Go to the assignment's "
            "folder, or install the grader-….whl file that came with the assignment."
        )
    return found


def origin_notices(rubric: Path) -> tuple[str, ...]:
    """What to say of a rubric that was found anywhere but in the working folder."""
    if rubric.parent == INSTALLED:
        return ("Checked against the assignment that was installed with grader.",)
    return () if rubric == Path(RUBRIC) else (f"Checked against {rubric}.",)
