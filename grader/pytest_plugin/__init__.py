"""`pytest --submission FILE`. Every pytest run imports this, so it only adds the options."""

import pytest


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
        from grader.pytest_plugin.items import SubmissionPlugin

        config.pluginmanager.register(SubmissionPlugin(config), "grader-submission")
