"""This module gives pytest a test for each criterion. It is loaded only for `--submission`."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from grader.common.errors import GraderError
from grader.common.text import log_line
from grader.fixtures import load_fixtures
from grader.grading.limits import job_limits
from grader.intake import find_one
from grader.report.check import Check, Status, check_file
from grader.rubric import load_rubric, select_questions
from grader.rubric.files import nearby_rubrics

# The sandbox's own limits decide every verdict. The outer guard is for a grader that hangs, so
# it allows for repeats, other readings and a busy machine.
_GUARD_SECONDS, _GUARD_FACTOR = 60, 10
_GUESSED_REFERENCE_SECONDS = 1.0


class SubmissionPlugin:
    """This plugin collects one submission as tests, grades it once, and reports its marks."""

    def __init__(self, config: pytest.Config) -> None:
        given = Path(config.getoption("submission"))
        self.path = Path(os.path.abspath(given))
        self._only: list[str] = config.getoption("submission_only")
        named = config.getoption("submission_rubric")
        if given.is_dir() and not hasattr(pytest, "Directory"):
            raise pytest.UsageError("A folder needs pytest 8. Name the file in it, or a zip of it.")
        try:
            find_one(given)
            self.rubric = load_rubric(Path(named or nearby_rubrics()[0]).absolute())
            self.questions = select_questions(self.rubric, self._only)
            for name in self.questions:
                load_fixtures(self.rubric, name)
        except GraderError as error:
            raise pytest.UsageError(_safe_message(error)) from None
        self._outcome: Check | None = None
        self._failure = ""

    def outcome(self) -> Check:
        """Grade the submission once, within the first test, so that pytest-timeout guards it."""
        if self._outcome is None and not self._failure:
            self._failure = "Grading was stopped in an earlier test."
            try:
                self._outcome = check_file(self.rubric, self.path, self._only)
            except GraderError as error:
                self._failure = _safe_message(error)
        if self._outcome is None:
            pytest.fail(self._failure, pytrace=False)
        return self._outcome

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """Collect the submission, and other tests only if the command line names them."""
        config = session.config
        named = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
        paths = (os.path.abspath(argument.partition("::")[0]) for argument in named)
        is_named = any(map(self.path.is_relative_to, paths))
        config.args = named if is_named else [str(self.path), *named]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, None]:
        """Keep the student's files from pytest, which would import them outside the sandbox."""
        others = yield
        if file_path == self.path:
            others.force_result([SubmissionFile.from_parent(parent, path=file_path)])
        elif file_path.name == "__init__.py" and file_path.parent in self.path.parents:
            others.force_result([])

    @pytest.hookimpl(tryfirst=True, optionalhook=True)
    def pytest_collect_directory(
        self, path: Path, parent: pytest.Collector
    ) -> pytest.Collector | None:
        if path == self.path:

            class SubmissionFolder(pytest.Directory):
                def collect(self) -> Iterator[pytest.Collector]:
                    return _questions(self)

            return SubmissionFolder.from_parent(parent, path=path)
        # As a package, it would have its __init__.py run.
        return pytest.Dir.from_parent(parent, path=path) if path in self.path.parents else None

    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """Give each criterion a generous limit for pytest-timeout, unless the user has set one."""
        if not config.pluginmanager.hasplugin("timeout"):
            return
        chosen = (
            config.getoption("timeout"),
            config.getini("timeout"),
            os.getenv("PYTEST_TIMEOUT"),
        )
        if all(seconds in (None, "") for seconds in chosen):
            for item in items:
                if isinstance(item, CriterionItem):
                    item.add_marker(pytest.mark.timeout(self._guard_seconds()))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._outcome:
            terminalreporter.section("marks")
            terminalreporter.line(f"Marks: {self._outcome.marks}.")
            if self._outcome.later:
                terminalreporter.line(self._outcome.later)

    def _guard_seconds(self) -> float:
        rubric = self.rubric
        walls = (
            job_limits((rubric.limits, question.limits, group), name, _guess_reference_seconds).wall
            for question in map(rubric.questions.__getitem__, self.questions)
            for name, group in (question.groups | question.suites).items()
        )
        return _GUARD_SECONDS + _GUARD_FACTOR * sum(walls)


class SubmissionFile(pytest.File):
    def collect(self) -> Iterator[pytest.Collector]:
        return _questions(self)


class QuestionCollector(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        for name in _plugin(self.config).rubric.questions[self.name].criteria:
            yield CriterionItem.from_parent(self, name=name)


class CriterionItem(pytest.Item):
    @property
    def question(self) -> str:
        assert self.parent
        return self.parent.name

    def runtest(self) -> None:
        outcome = _plugin(self.config).outcome()
        if self.question in outcome.checked.not_attempted:
            handed_in = outcome.rubric.questions[self.question].handed_in
            raise _skip(f"there is no answer in {handed_in} here")
        row = next(
            row for row in outcome.rows if (row.question, row.name) == (self.question, self.name)
        )
        if row.is_problem:
            pytest.fail("\n".join(row.lines or [row.status]), pytrace=False)
        if row.standing is not Status.PASSED:
            raise _skip(next(iter(row.lines), row.status))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.question}: {self.name}"


def _questions(parent: pytest.Collector) -> Iterator[pytest.Collector]:
    for name in _plugin(parent.config).questions:
        yield QuestionCollector.from_parent(parent, name=name)


def _plugin(config: pytest.Config) -> SubmissionPlugin:
    plugin = config.pluginmanager.get_plugin("grader-submission")
    assert isinstance(plugin, SubmissionPlugin)
    return plugin


def _skip(reason: str) -> BaseException:
    """Return a skip that is reported at the submission. `pytest.skip` would point at this file."""
    return pytest.skip.Exception(reason, _use_item_location=True)


def _guess_reference_seconds(group: str) -> float:
    return _GUESSED_REFERENCE_SECONDS


def _safe_message(error: GraderError) -> str:
    return "\n".join(map(log_line, str(error).split("\n")))
