"""CS50P's own checks, from a clone of cs50/problems, with programs that its students published.

None of either is kept here.
"""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks.courses import write
from benchmarks.timing import Failed

_BRANCH = "2022/python"
PROBLEMS = (
    *("bank", "coke", "einstein", "faces", "game", "indoor"),
    *("nutrition", "plates", "professor", "taqueria", "twttr"),
)


def _git(clone: Path, *arguments: str) -> str:
    ended = subprocess.run(["git", "-C", clone, *arguments], capture_output=True, encoding="utf-8")
    if ended.returncode:
        raise Failed(f"{clone}: {ended.stderr.strip()}")
    return ended.stdout


def write_checks(clone: Path, problem: str, place: Path) -> Path:
    """Copy one problem's checks into `place`, and return their folder."""
    branches = _git(clone, "for-each-ref", "--format=%(refname)", f"refs/**/{_BRANCH}").split()
    branch = branches[0] if branches else _BRANCH
    names = _git(clone, "ls-tree", "-r", "--name-only", branch, problem).splitlines()
    return write(place, {name: _git(clone, "show", f"{branch}:{name}") for name in names}) / problem


def write_programs(clones: Sequence[Path], problem: str, folder: Path, size: int) -> list[Path]:
    """Make a class of the students' programs in turn, and return each one's folder.

    A numbered line makes each copy different, so that no two share a run.
    """
    programs = [_git(clone, "show", f"HEAD:{problem}/{problem}.py") for clone in clones]
    return [
        write(
            folder / f"s{number:04}",
            {f"{problem}.py": f"COPY = {number}\n{programs[number % len(programs)]}"},
        )
        for number in range(size)
    ]
