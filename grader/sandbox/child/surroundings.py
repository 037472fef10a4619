"""This module provides what code written for a notebook or a laptop expects to find around it."""

from __future__ import annotations

import _random
import _signal  # type: ignore[import-not-found]
import builtins
import errno
import importlib
import os
import sys
import types
from collections.abc import Callable
from typing import Any

from .paths import in_own_temporary, offer
from .refusals import notice

NO_INPUT = "input() was called, but nobody is there to type"
# In place of the system's own randomness.
_entropy = _random.Random(1)
_OUR_FRAMES, _DEEPEST = 25, 2**31 - 1
_set_limit, _get_limit = sys.setrecursionlimit, sys.getrecursionlimit
_NO_ROOM = (errno.EFBIG, errno.ENOSPC, errno.EDQUOT, errno.EMFILE)


def _nothing(*arguments: Any, **keywords: Any) -> None:
    return None


class _Shell:
    """A `_Shell` stands for IPython's shell, but its magics and shell lines do nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return _nothing

    def getoutput(self, command: str, **options: Any) -> list[str]:
        """Stand for `lines = !command`."""
        notice("shell", str(command))
        return []


def _input(prompt: object = "") -> str:
    """Read a line without showing the prompt, which is no part of what a program prints."""
    line: str = sys.stdin.readline()
    if not line:
        raise EOFError(NO_INPUT)
    return line.removesuffix("\n")


def furnish() -> None:
    """Provide a notebook's builtins and a stand-in for `grader`, and forgive harmless calls."""
    vars(builtins).update(display=_nothing, get_ipython=_Shell, input=_input)
    stand_in = types.ModuleType("grader")
    vars(stand_in).update(check=_nothing)
    sys.modules["grader"] = stand_in
    # From outside, it must end the process and not pass for the code's own exception.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    sys.argv = [""]
    sys.dont_write_bytecode = True
    leave_frames_uncounted(_OUR_FRAMES)
    if sys.platform != "win32":
        _forgive_raising_the_stack()
        for name in ("chmod", "utime"):
            _forgive_inside(os.getcwd(), name)


def leave_frames_uncounted(frames: int) -> None:
    """Let recursion go as deep as in plain Python, though so many of our calls lie beneath it."""
    limit = sys.getrecursionlimit()
    vars(sys).update(
        setrecursionlimit=lambda limit: _set_limit(min(limit + frames, _DEEPEST)),
        getrecursionlimit=lambda: _get_limit() - frames,
    )
    sys.setrecursionlimit(limit)


def present_depth() -> int:
    """Return how much of the recursion limit our own calls have used. No other thread may run."""
    limit = _get_limit()
    # Python tells the depth only by refusing a limit that is below it.
    for depth in range(1, _OUR_FRAMES):
        try:
            _set_limit(depth + 1)
        except RecursionError:
            continue
        _set_limit(limit)
        return depth
    return _OUR_FRAMES


def _forgive_raising_the_stack() -> None:
    """Ignore a request for a larger stack, as in a well-known recipe. Ours is large enough."""
    import resource

    real = resource.setrlimit

    def setrlimit(kind: int, limits: tuple[int, int]) -> None:
        if kind != resource.RLIMIT_STACK:
            real(kind, limits)

    vars(resource).update(setrlimit=setrlimit)


def _forgive_inside(scratch: str, name: str) -> None:
    """Ignore a refused change of mode or time in our folder, which `shutil.copy` attempts."""
    real = getattr(os, name)

    def change(path: Any, *arguments: Any, **keywords: Any) -> None:
        try:
            real(path, *arguments, **keywords)
        except PermissionError:
            if isinstance(path, int):
                raise
            path = in_own_temporary(path)
            if not os.fsdecode(os.path.realpath(path)).startswith(scratch + os.sep):
                raise
            os.stat(path)

    setattr(os, name, change)


def seed(number: int = 0) -> None:
    """Seed every source of random numbers, so that code which draws them always gets one mark."""
    _entropy.seed(number + 1)
    os.urandom = _random_bytes
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(number)
    random: Any = sys.modules.get("random")
    if random is None:
        return
    if random._urandom is not _random_bytes:
        # `SystemRandom`, `secrets` and NumPy's new generators draw on this.
        random._urandom, real = _random_bytes, random.Random.seed

        def seed_from_us(self: Any, a: Any = None, version: int = 2) -> None:
            # A bare `random.seed()` is harmless at home, so it must not part from the reference.
            if a is not None or self is not random._inst:
                real(self, _entropy.getrandbits(128) if a is None else a, version)

        random.Random.seed = seed_from_us
        random.seed = random._inst.seed
    random.seed(number)


def _random_bytes(size: int) -> bytes:
    return _entropy.getrandbits(8 * size).to_bytes(size, "big")


def place_files(files: dict[str, bytes], links: dict[str, str]) -> None:
    """Put these in the working folder. A name that is already taken is left as it is."""
    offer([*links, *files])
    for name, target in links.items():
        _make_parents(name)
        if sys.platform == "win32":
            import shutil

            shutil.copyfile(target, name)
        else:
            os.symlink(target, name)
    for name, content in files.items():
        try:
            _make_parents(name)
            with open(name, "xb") as stream:
                stream.write(content)
        except (OSError, ValueError) as error:
            # Otherwise the name is taken, or this system cannot spell it.
            if getattr(error, "errno", None) in _NO_ROOM:
                raise


def _make_parents(name: str) -> None:
    if os.path.dirname(name):
        os.makedirs(os.path.dirname(name), exist_ok=True)
