"""This module runs a student's tests in one confined process, and the code under test in another.

This is `pair.py` with the roles swapped: here the tests are not trusted, and the code is secret.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from grader.common.errors import SandboxFault
from grader.common.program import Program
from grader.sandbox.accounts import STUDENTS, TESTS, Account
from grader.sandbox.box import Sandbox
from grader.sandbox.job import Job, Replies
from grader.sandbox.linking import Partner, start_linked
from grader.sandbox.notebooks import NotebookSandbox
from grader.sandbox.process import Process, ProcessEnd, Usage
from grader.sandbox.programs import WrappedProcess

# The probe of a job whose program is the version, and whose options have the student's tests.
STUDENT_TESTS = "student_tests"
_VERSION, _SESSION = "_sandbox.suites.version", "_sandbox.suites.student_tests"
_LAUNCH = "_sandbox.suites.launch"


class VersionSandbox(Sandbox):
    """A `VersionSandbox` also runs jobs whose probe is `STUDENT_TESTS`.

    A job's limits are for both of its processes together.

    The option `suite` goes to the tests' process, whose own limits come from `tests_cpu`. Both must
    be the same for every version. The option `version` goes to the other process alone.
    """

    _tests_and_version: "_TestsAndVersion | None" = None

    @cached_property
    def _sides(self) -> tuple["_SideSandbox", "_SideSandbox"]:
        """Return the sandboxes for the student's tests and for the version of the code.

        Their accounts differ, so that the tests cannot look into the other process even where only
        accounts confine.
        """
        for_tests = _SideSandbox(self, STUDENTS, starts_pytest=True)
        return for_tests, _SideSandbox(self, TESTS, starts_pytest=False)

    def _close_workers(self) -> None:
        for side in self.__dict__.pop("_sides", ()):
            side._forget_settings()
        super()._close_workers()

    def _try(self, job: Job) -> Replies:
        if job.probe != STUDENT_TESTS:
            return super()._try(job)
        suite = job.options["suite"]
        # The student's own answer is no part of the tests, and would make the folder a package.
        unwanted = (f"{suite['module']}.py", "__init__.py")
        files = {name: content for name, content in job.files.items() if name not in unwanted}
        if suite["is_imported"]:
            files[suite["file"]] = suite["text"].encode()
        replies = super()._try(replace(job, files=files))
        assert self._tests_and_version
        return replace(replies, replies=self._tests_and_version.all_replies(), printed="")

    def _start(self, job: Job, more: Mapping[str, Any] = {}, pipes: Sequence[int] = ()) -> Process:
        if job.probe != STUDENT_TESTS:
            return super()._start(job, more, pipes)
        for_tests, for_version = self._sides
        suite, limits = job.options["suite"], replace(job.limits, cpu=job.options["tests_cpu"])
        only_imports = Program("", (), imports=tuple(suite["imports"]), data=())
        tests_job = Job(only_imports, limits=limits, probe=STUDENT_TESTS)
        about = {"suite": {**suite, "folder": self._scratch.path}, "serve": _SESSION}
        about_version = {"version": job.options["version"], "serve": _VERSION}
        about_version["links"] = self._links_for(job)
        tests, version = start_linked(
            Partner(for_tests, tests_job, about),
            Partner(for_version, replace(job, options={}), about_version),
        )
        self._tests_and_version = _TestsAndVersion(version, tests)
        return self._tests_and_version


class FullSandbox(VersionSandbox, NotebookSandbox):
    """A `FullSandbox` runs every kind of job."""


class _SideSandbox(Sandbox):
    """This sandbox starts one of the two processes, confined as `beside` is and in its folder."""

    def __init__(self, beside: Sandbox, account: Account, starts_pytest: bool) -> None:
        super().__init__(layers=beside.layers)
        self._scratch.remove()
        self.interpreter, self._scratch = beside.interpreter, beside._scratch
        self._access, self.account, self._starts_pytest = beside._access, account, starts_pytest

    @cached_property
    def _settings(self) -> dict[str, Any]:
        warm = {"get_ready": (_LAUNCH, self._scratch.path, None)} if self._starts_pytest else {}
        return {**super()._settings, **warm}


class _TestsAndVersion(WrappedProcess):
    """This class shows `watch` the two processes as one run, which is over when the tests are."""

    def __init__(self, version: Process, tests: Process) -> None:
        super().__init__(version)
        self._tests, self.pid = tests, tests.pid

    @property
    def replied_too_much(self) -> bool:
        return self._tests.replied_too_much

    def collect(self, seconds: float) -> bool:
        has_ended = self._tests.collect(seconds)
        self.inner.collect(0)
        return has_ended

    def usage(self) -> Usage:
        version, tests = self.inner.usage(), self._tests.usage()
        return Usage(
            version.cpu + self._since_ready(tests.cpu),
            max(version.memory, tests.memory),
            max(version.threads, tests.threads),
            min(version.idle, tests.idle),
        )

    def finish(self) -> ProcessEnd:
        try:
            tests = self._tests.finish()
        finally:
            version = self.inner.finish()
        cpu = version.cpu + self._since_ready(tests.cpu)
        return ProcessEnd(0, cpu, max(version.peak_memory, tests.peak_memory))

    @property
    def _ready(self) -> list[Any]:
        """Return the tests' first reply, which comes before any code of the student's has run."""
        with suppress(ValueError):
            first = json.loads(self._tests.replies[: self._tests.replies.index(b"\n")])
            return list(first) if first[0] == "ready" else []
        return []

    def _since_ready(self, cpu: float) -> float:
        ready = self._ready
        return max(0.0, cpu - ready[1]) if ready else 0.0

    def all_replies(self) -> str:
        """Return the version's replies, with each of the tests' notes wrapped in one of ours."""
        if not self._ready:
            signs = self._tests.replies[:200].decode("ascii", "replace"), self._tests.printed.text()
            raise SandboxFault(f"the tests' process did not start: {' '.join(signs).strip()}")
        own = self.replies.decode("ascii", "replace").split("\n")[:-1]
        said = self._tests.replies.decode("ascii", "replace").split("\n")[1:-1]
        lines = [line for line in own if line != '["done"]']
        lines += [json.dumps(["note", ["said", line]]) for line in said]
        return "\n".join([*lines, '["done"]\n'])
