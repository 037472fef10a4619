"""This module starts pytest before a worker forks, since that costs more than most suites do."""

from __future__ import annotations

import difflib
import os
import types
import unittest.case
from typing import Any

import pytest
import pytest_timeout  # type: ignore[import-untyped]
from _pytest.config import _prepareconfig

from . import library
from .mirrors import is_mirrored

_UNUSED_PLUGINS = """
    cacheprovider faulthandler junitxml pastebin stepwise setuponly setupplan unraisableexception
    threadexception
"""
_LINES_TO_DIFF = 100
_ready: dict[tuple[str, str | None], pytest.Session] = {}


def get_ready(folder: str, settings: str | None) -> None:
    """Start pytest for this folder, before any test is read or any student's code runs."""
    library.settle()
    try:
        _ready[folder, settings] = _start(folder, settings)
    except Exception:
        # Each job will meet the same error, and can report it.
        return


def session_for(folder: str, settings: str | None, tests: str, words: list[str]) -> pytest.Session:
    """Return a pytest session that is ready to collect `tests`.

    A suite with hooks of its own, or that needs the costly plugin for logs, starts afresh.
    """
    is_special = any(word.startswith(("pytest_", "caplog")) for word in words)
    session = None if is_special else _ready.get((folder, settings))
    session = session or _start(folder, settings, tests)
    session.config.args[:] = [tests]
    return session


def cause_of(error: BaseException) -> BaseException:
    """Return the error that pytest met while importing, without pytest's wrapper."""
    wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return (error.__cause__ if wrapped and not is_mirrored(error) else None) or error


def skip_tracebacks(items: list[Any]) -> None:
    """Keep pytest from formatting these tests' tracebacks, which is most of a failure's cost."""
    for item in items:
        item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"


def _start(folder: str, settings: str | None, *tests: str) -> pytest.Session:
    """Do all that `pytest.main` does before it collects tests."""
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    # Showing how two long lists differ can take unittest minutes.
    vars(unittest.case)["difflib"] = types.SimpleNamespace(
        ndiff=lambda a, b: difflib.ndiff(a[:_LINES_TO_DIFF], b[:_LINES_TO_DIFF])
    )
    arguments = [
        *tests,
        *("-c", os.path.join(folder, settings or os.devnull), "-o", "addopts="),
        *(f"--rootdir={folder}", f"--confcutdir={folder}", "--basetemp=.pytest"),
        *("--capture=sys", "--tb=no", "-qq", "--color=no", "--doctest-glob=*"),
        *(() if tests else ["-pno:logging"]),
        *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split()),
    ]
    config = _prepareconfig(arguments, [pytest_timeout])
    config._do_configure()
    session = pytest.Session.from_config(config)
    config.hook.pytest_sessionstart(session=session)
    return session
