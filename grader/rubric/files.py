"""Finding a rubric, and reading it and the files that it names."""

from pathlib import Path

from grader.common.errors import GraderError
from grader.common.text import decoded
from grader.rubric.model import Rubric

MAX_BYTES = 4 * 2**20

RUBRIC = "grading.yaml"
# Only a kit's wheel has this folder.
INSTALLED = Path(__file__).parent / "assignment"


def read_text(path: Path) -> str:
    """The file's text, with plain newlines."""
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
    try:
        return path.read_bytes()
    except OSError as error:
        raise GraderError(
            f"{path}: cannot be read: {error.strerror}. Restore it, or take it out of the rubric."
        ) from None


def read_starters(rubric: Rubric) -> dict[str, bytes]:
    """Every question's, since the words or helpers of one must not pass for another's answer."""
    names = filter(None, (question.starter for question in rubric.questions.values()))
    paths = (rubric.folder / name for name in names)
    return {path.name: read_named(path) for path in paths if path.is_file()}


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
