"""Reading the files that a rubric names."""

from pathlib import Path

from grader.errors import GraderError
from grader.rubric.model import Rubric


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
