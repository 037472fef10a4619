"""This package adds `--submission` to pytest. Every run imports it, so it loads nothing else."""

# Old pytests lack the names in the annotations.
from __future__ import annotations

import pytest

_OLDEST_PYTEST = (7, 2)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("grader", "checking a submission with grader")
    group.addoption(
        "--submission",
        metavar="FILE",
        help="Show each criterion of this notebook, script, folder or zip as a test.",
    )
    # Not --rubric or --only: a clash with a project's own option would stop all of its runs.
    group.addoption(
        "--submission-rubric",
        metavar="FILE",
        help="The rubric. Default: grading.yaml here or above, or else the kit's own.",
    )
    group.addoption(
        "--submission-only",
        action="append",
        default=[],
        metavar="QUESTION",
        help="This question alone, which then fails if it has no answer. May be repeated.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("submission") is not None:
        if getattr(pytest, "version_tuple", ()) < _OLDEST_PYTEST:
            raise pytest.UsageError(
                f"--submission needs pytest 7.2 or later, and this is {pytest.__version__}. "
                "Upgrade pytest, or use `grader check`."
            )
        from grader.pytest_plugin.items import SubmissionPlugin

        config.pluginmanager.register(SubmissionPlugin(config), "grader-submission")
