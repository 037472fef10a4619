"""This module finds a rubric, and reads it and the files that it names."""

from pathlib import Path

from grader.common.errors import GraderError
from grader.common.text import decoded
from grader.rubric.model import Rubric

MAX_BYTES = 4 * 2**20

RUBRIC = "grading.yaml"
# Only a kit's wheel has this folder.
INSTALLED = Path(__file__).parent / "assignment"


def read_text(path: Path) -> str:
    """Return the file's text, with plain newlines."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise GraderError(f"{path}: cannot be read: {cause}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise GraderError(f"{path}: is over {MAX_BYTES // 2**20} MiB. Is it the right file?")
    text = decoded(data).text
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_named(path: Path) -> bytes:
    """Return the content of a file that the rubric names."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise GraderError(
            f"{path}: cannot be read: {error.strerror}. Restore it, or take it out of the rubric."
        ) from None


def read_starters(rubric: Rubric) -> dict[str, bytes]:
    """Read every question's starter, so that no starter's words or helpers pass for an answer."""
    names = filter(None, (question.starter for question in rubric.questions.values()))
    paths = (rubric.folder / name for name in names)
    return {path.name: read_named(path) for path in paths if path.is_file()}


def nearby_rubrics() -> list[Path]:
    """List the rubrics in the working folder, in its parents, and in a kit's wheel, in turn."""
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
    """Say where a rubric came from, unless it is in the working folder."""
    if rubric.parent == INSTALLED:
        return ("Checked against the assignment that was installed with grader.",)
    return () if rubric == Path(RUBRIC) else (f"Checked against {rubric}.",)
