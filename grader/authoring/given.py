"""This module reads the ways in which an instructor says what students are meant to be given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.common.errors import GraderError
from grader.rubric.model import Rubric

GIVEN, GIVEN_CELL = "# given", "# given cell"
_MARK = re.compile(r"#\s*given\s*$", re.IGNORECASE)


def is_marked_given(lines: Sequence[str], line: int) -> bool:
    """Return whether the statement at this line (counted from 1) is marked as given.

    The mark ends its line or stands alone above it, or does so for the block that holds it.
    """
    above = lines[line - 2].strip() if line > 1 else ""
    if lines[0].strip() == GIVEN_CELL or _MARK.search(lines[line - 1]) or _MARK.match(above):
        return True
    outer = [number for number in range(1, line) if re.match(r"[^\s#]", lines[number - 1])]
    return bool(lines[line - 1][:1].isspace() and outer) and is_marked_given(lines, outer[-1])


@dataclass(frozen=True)
class Given:
    """A `Given` holds the files and the names that the rubric's `given` lists."""

    files: frozenset[Path]
    names: frozenset[str]

    @classmethod
    def of(cls, rubric: Rubric) -> "Given":
        files, names = set[Path](), set[str]()
        for entry in rubric.given:
            path = (rubric.folder / entry).resolve()
            if path.is_file():
                files.add(path)
            elif all(part.isidentifier() for part in entry.split(".")):
                names.add(entry)
            else:
                raise GraderError(
                    f"{rubric.path}: `given` has `{entry}`, which is neither a file nor a name in "
                    "Python. Give a file's path from the rubric's folder."
                )
        return cls(frozenset(files), frozenset(names))

    def has_file(self, path: Path) -> bool:
        return path.resolve() in self.files
