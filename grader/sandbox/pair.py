"""Running a suite: the tests in one confined process, and the student's code in another."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.common.errors import SandboxFault
from grader.common.program import Program
from grader.sandbox.access import Access, lies_inside, plan_access
from grader.sandbox.box import Sandbox
from grader.sandbox.job import MB, SUITE, Job, JobLimits, Replies
from grader.sandbox.process import Exit, Process, Usage

# The student's process is believed about the cost of crossing, up to this multiple of the tests'.
MOST_CREDIT = 3
_STUDENT, _SESSION = "_sandbox.suites.student", "_sandbox.suites.session"
_LAUNCH = "_sandbox.suites.launch"
_HEAVY = ("numpy", "pandas")
_NOTES_BYTES = 64 * MB
# Where it shares the student's process, this much at most is taken off the student's time.
_SECONDS_FOR_PYTEST = 3.0


def limits_for_tests(limits: JobLimits) -> JobLimits:
    """What pytest, the tests' own work and their half of the crossing may use."""
    memory = 2 * limits.memory + 512 * MB
    return replace(limits, cpu=10 + 10 * limits.cpu, memory=memory, result=_NOTES_BYTES)


class SuiteSandbox(Sandbox):
    """Also runs jobs whose probe is `SUITE`, and whose options describe one.

    The tests' process may read all of `folder` but `answers`, and what is `private` inside it.
    """

    def __init__(
        self,
        python: str | None,
        folder: Path,
        answers: Iterable[Path],
        *,
        data: Mapping[str, Path],
        private: Iterable[Path],
    ) -> None:
        super().__init__(python, data=data, private=private)
        self._folder = os.path.realpath(folder)
        self._for_tests = _TestsSandbox(self, python, self._folder, [*answers, *self._private])
        self._pair: _Pair | None = None

    def close(self) -> None:
        self._for_tests.close()
        super().close()

    def _try(self, job: Job) -> Replies:
        if job.probe != SUITE:
            return super()._try(job)
        if not job.options["isolated"]:
            files = {name: Path(self._folder, name).read_bytes() for name in job.options["files"]}
            source = "\n".join(piece.source for piece in job.program.pieces).encode()
            files.setdefault(job.options["module"].replace(".", "/") + ".py", source)
            job = replace(job, files={**job.files, **files}, allowance=_SECONDS_FOR_PYTEST)
            return super()._try(job)
        replies = super()._try(job)
        assert self._pair
        return replace(replies, tests=self._pair.notes())

    def _close_workers(self) -> None:
        self._for_tests._close_workers()
        super()._close_workers()

    def _start(
        self, job: Job, more: Mapping[str, Any] = {}, channel: Sequence[int] = ()
    ) -> Process:
        if job.probe != SUITE:
            return super()._start(job, more, channel)
        shared = [name[:-3] for name in self._links if name.endswith(".py")]
        suite = {
            **job.options,
            "folder": self._folder,
            "given": list(self._links.values()),
            "shared_modules": [*shared, job.program.setup.name] if job.program.setup else shared,
            "sources": [piece.source for piece in job.program.all_pieces],
            "own_pieces": len(job.program.pieces),
            "handed_in": [*job.files, *{piece.origin.file for piece in job.program.all_pieces}],
            "most_credit": MOST_CREDIT,
        }
        heavy = [one for one in _HEAVY if one in job.options["imports"]]
        program = replace(job.program, imports=(*job.program.imports, *heavy))
        # Nothing that was read from the tests may reach the student's process.
        own = replace(job, program=program, options={})
        if not job.options["isolated"]:
            return super()._start(own, {"suite": suite, "serve": _SESSION})
        suite["entries"] = [name for name in os.listdir(self._folder) if self._is_data(name, job)]
        limits = limits_for_tests(job.limits)
        tests = Job(Program("", (), imports=tuple(heavy)), limits=limits, probe=SUITE)
        (from_tests, to_student), (from_student, to_tests) = os.pipe(), os.pipe()
        try:
            # The tests go first, since a worker that is starting empties the working folder.
            more = {"suite": suite, "serve": _SESSION, "room": job.limits.result}
            self._for_tests.pytest_settings = job.options["settings"]
            examiner = self._for_tests._start(tests, more, (from_student, to_student))
            try:
                unhurried = replace(own, allowance=MOST_CREDIT * limits.cpu)
                student = super()._start(unhurried, {"serve": _STUDENT}, (from_tests, to_tests))
            except BaseException:
                examiner.finish()
                raise
        finally:
            for descriptor in (from_tests, to_student, from_student, to_tests):
                os.close(descriptor)
        self._pair = _Pair(student, examiner, limits)
        return self._pair

    def _is_data(self, name: str, job: Job) -> bool:
        """Whether the tests should find this entry of their folder by a relative path."""
        mentioned = name.partition(".")[0] in job.options["words"]
        needed = any(one.partition("/")[0] == name for one in job.options["files"])
        return (mentioned or needed) and not name.endswith(".py")


class _TestsSandbox(Sandbox):
    """Shares the student's working folder, so that each finds the files that the other writes."""

    def __init__(
        self, beside: Sandbox, python: str | None, folder: str, private: list[Path]
    ) -> None:
        super().__init__(python, private=private)
        self._scratch.remove()
        self._scratch, self._given, self._folder = beside._scratch, beside._links, folder
        self.pytest_settings: str | None = None

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """A worker starts pytest once, with the settings of the first suite that is run."""
        return {**super()._settings, "get_ready": (_LAUNCH, self._folder, self.pytest_settings)}

    @cached_property
    def _access(self) -> Access:
        data, folder = map(Path, self._given.values()), self._folder
        usual = plan_access(self.interpreter, self._scratch.path, data, self._private)
        hidden = (one for one in usual.hidden if one != folder and not lies_inside(folder, one))
        return replace(usual, roots=(*usual.roots, folder), hidden=tuple(hidden))


class _Pair(Process):
    """The student's process as `watch` sees it: busy while the tests are, and done with them."""

    def __init__(self, student: Process, tests: Process, limits: JobLimits) -> None:
        self._student, self._tests, self._limits = student, tests, limits
        self.pid, self.replies, self.printed = student.pid, student.replies, student.printed
        self._reply_room = student._reply_room
        self._exhausted, self._ended = "", False

    def collect(self, seconds: float) -> bool:
        self._ended = self._tests.collect(seconds)
        self._student.collect(0)
        return self._ended or bool(self._exhausted)

    def usage(self) -> Usage:
        ours, theirs = self._student.usage(), self._tests.usage()
        if theirs.cpu > self._limits.cpu:
            self._exhausted = f"{self._limits.cpu:g} s of CPU time"
        elif theirs.memory > self._limits.memory or self._tests.replied_too_much:
            self._exhausted = f"{self._limits.memory // MB} MB of memory"
        cpu = ours.cpu - MOST_CREDIT * theirs.cpu
        return replace(ours, cpu=cpu, idle=min(ours.idle, theirs.idle))

    def finish(self) -> Exit:
        try:
            self._tests.finish()
        finally:
            ended = self._student.finish()
        # Unless it went first, it was we who ended the student's process.
        went_first = b'["stopped","closed"' in self._tests.replies[-200:]
        return replace(ended, cpu=ended.cpu - self._credit(), status=ended.status * went_first)

    def _credit(self) -> float:
        for line in reversed(self._tests.replies[-10_000:].split(b"\n")[:-1]):
            with suppress(ValueError, LookupError, TypeError):
                return float(json.loads(line)[1][2])
        return 0.0

    def notes(self) -> str:
        lines = self._tests.replies.decode("ascii").split("\n")[:-1]
        faults = [line for line in lines if line.startswith(('["fault"', '["load_error"'))]
        if faults or (self._ended and lines[-1:] != ['["done"]']):
            signs = [*faults, *self._tests.printed.text().splitlines()[-1:]]
            raise SandboxFault(f"the tests' process failed: {' '.join(signs)}")
        notes = [reply[1] for reply in map(json.loads, lines) if reply[0] == "note"]
        if self._exhausted or '["memory"]' in lines:
            notes.append(["exhausted", self._exhausted or "its memory", 0.0])
        return json.dumps(notes)
