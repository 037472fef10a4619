"""Releases for the tests of every area that starts from one."""

import atexit
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from tests.support import PROJECT, run_grader

# Right on the ten published examples, and wrong at 14.
FITS_THE_EXAMPLES = "def can_win(n):\n    return n not in (0, 1, 7, 8)\n"


def release(out, *flags, cwd=PROJECT):
    done = run_grader("release", "--out", out, *flags, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return out


@cache
def shipped_kit():
    """Shared: copy it before writing in it."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return release(folder / "kit")


def copy_of_kit(folder):
    return shutil.copytree(shipped_kit(), folder / "kit")


def wheel_of(kit):
    (wheel,) = kit.glob("*.whl")
    return wheel


def unpacked_wheel(kit, folder):
    """The environment in which the kit's own grader is the one that is imported."""
    with zipfile.ZipFile(wheel_of(kit)) as wheel:
        wheel.extractall(folder)
    return {"PYTHONPATH": str(folder)}
