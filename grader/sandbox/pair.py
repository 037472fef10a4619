"""This module runs a suite's tests in one confined process, and the student's code in another."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from grader.common.errors import SandboxFault
from grader.common.program import Program
from grader.common.text import decoded
from grader.sandbox.access import Access, lies_inside, plan_access
from grader.sandbox.accounts import TESTS
from grader.sandbox.box import Sandbox
from grader.sandbox.job import MB, SUITE, Job, JobLimits, Replies
from grader.sandbox.linking import Partner, start_linked
from grader.sandbox.process import Process, ProcessEnd, Usage
from grader.sandbox.programs import ProgramService, ServedProcess, WrappedProcess
from grader.sandbox.replies import shortages_in
from grader.sandbox.watch import watch

# The student's process is believed about the cost of crossing, up to this multiple of the tests'.
MOST_CREDIT = 3
_STUDENT, _SESSION = "_sandbox.suites.student", "_sandbox.suites.session"
_LAUNCH, _PROGRAM = "_sandbox.suites.launch", "_sandbox.suites.program"
_HEAVY = ("numpy", "pandas")
_PYPLOT = "matplotlib.pyplot"
_NOTES_BYTES = 64 * MB
# Where it shares the student's process, this much at most is taken off the student's time.
_SECONDS_FOR_PYTEST, _SECONDS_FOR_AN_OPINION = 3.0, 1.0

_ForTests = TypeVar("_ForTests", bound="TestsSandbox")


def limits_for_tests(limits: JobLimits) -> JobLimits:
    """Return the limits on pytest, the tests' own work and their half of the link."""
    memory = 2 * limits.memory + 512 * MB
    return replace(limits, cpu=10 + 10 * limits.cpu, memory=memory, result=_NOTES_BYTES)


class SuiteSandbox(Sandbox):
    """A `SuiteSandbox` also runs suites of tests, which are jobs whose probe is `SUITE`.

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
        self._python, self._kept_from_tests = python, [*answers, *self._private]
        self._for_tests: dict[type, TestsSandbox] = {}
        self._for_programs: list[_ProgramSandbox] = []
        self._pair: _ProcessPair | None = None
        self._service: ProgramService | None = None

    def close(self) -> None:
        for sandbox in self._for_tests.values():
            sandbox.close()
        super().close()

    def _sandbox_for_tests(self, kind: type[_ForTests]) -> _ForTests:
        """Return our one sandbox of this class for the tests' process, making it at first use."""
        if kind not in self._for_tests:
            self._for_tests[kind] = kind(self, self._python, self._folder, self._kept_from_tests)
        return cast(_ForTests, self._for_tests[kind])

    def _try(self, job: Job) -> Replies:
        if job.probe != SUITE:
            return super()._try(job)
        job = self._with_files(job)
        while True:
            replies = super()._try(job)
            if not (self._service and self._service.needs_another_launcher):
                break
            # A worker must start while the working folder is empty, so the suite starts again.
            self._for_programs.append(_ProgramSandbox(self))
        if job.options.get("second_opinion"):
            return _only_verdicts(replies)
        return replace(replies, tests=self._pair.notes()) if self._pair else replies

    def _shortages(self, job: Job, raw: Replies) -> set[str]:
        of_tests = self._pair.shortages if self._pair and job.probe == SUITE else set()
        return super()._shortages(job, raw) | of_tests

    def _with_files(self, job: Job) -> Job:
        """Add the graded file to the working folder, and the tests too if they are to run there."""
        options = job.options
        # What a student hands in does not take the place of the suite's own files.
        files = {name: data for name, data in job.files.items() if name not in options["files"]}
        if not options["isolated"]:
            files |= {name: Path(self._folder, name).read_bytes() for name in options["files"]}
            is_brief = options.get("second_opinion")
            allowance = _SECONDS_FOR_AN_OPINION if is_brief else _SECONDS_FOR_PYTEST
            job = replace(job, allowance=allowance)
        program = job.program
        for module, pieces in {**program.modules, options["module"]: program.pieces}.items():
            file = module.replace(".", "/") + ".py"
            is_graded = module == options["module"]
            is_a_package = any(other.startswith(f"{module}.") for other in program.modules)
            # The reference is run among a student's files, and must not be given the student's.
            if is_graded or not (program.handed_in or is_a_package or file in options["files"]):
                text = program.text if is_graded else ""
                files[file] = (text or "\n".join(piece.source for piece in pieces)).encode()
        return replace(job, files=files)

    def _close_workers(self) -> None:
        for for_tests in self._for_tests.values():
            for_tests._close_workers()
        for sandbox in self._for_programs:
            sandbox._forget_settings()
        super()._close_workers()

    def _start(self, job: Job, more: Mapping[str, Any] = {}, pipes: Sequence[int] = ()) -> Process:
        if job.probe != SUITE:
            return super()._start(job, more, pipes)
        heavy = [name for name in _HEAVY if name in job.options["imports"]]
        plots = [_PYPLOT] if _PYPLOT in job.options["imports"] else []
        program = replace(job.program, imports=(*job.program.imports, *heavy, *plots))
        # Nothing that was read from the tests may reach the student's process.
        own = replace(job, program=program, options={})
        for sandbox in self._for_programs:
            sandbox.get_ready(own)
        launchers = [partial(sandbox.launch, own) for sandbox in self._for_programs]
        service = self._service = ProgramService(launchers, own, self._scratch)
        request = {"suite": self._describe(job), "serve": _SESSION, "room": job.limits.result}
        self._pair = None
        try:
            if not job.options["isolated"]:
                # A test that runs beside the code may look for its file among a call's frames.
                request["piece_files"] = _file_of_each_piece(program, job.options["module"])
                return ServedProcess(super()._start(own, request, service.pipes), service)
            for_tests = self._sandbox_for_tests(TestsSandbox)
            for_tests.pytest_settings = job.options["settings"]
            ends = request, {"serve": _STUDENT}
            self._pair = self._start_pair(own, for_tests, *ends, heavy, service.pipes)
            return ServedProcess(self._pair, service)
        finally:
            for descriptor in service.pipes:
                os.close(descriptor)

    def _describe(self, job: Job) -> dict[str, Any]:
        """Gather what the tests' process needs to know of the suite and of the submission."""
        shared = [name[:-3] for name in self._links if name.endswith(".py")]
        pieces = job.program.all_pieces
        return {
            **job.options,
            "folder": self._folder,
            "entries": [name for name in os.listdir(self._folder) if self._is_data(name, job)],
            "given": list(self._links.values()),
            "shared_modules": [*shared, job.program.setup.name] if job.program.setup else shared,
            "pieces": [piece.source for piece in pieces],
            "sources": {
                name: decoded(data).text.replace("\r\n", "\n")
                for name, data in job.files.items()
                if name.endswith(".py") and name not in job.options["files"]
            },
            "handed_in": [*job.files, *job.program.handed_in],
            "most_credit": MOST_CREDIT,
        }

    def _start_pair(
        self,
        job: Job,
        for_tests: "TestsSandbox",
        request: dict[str, Any],
        students_request: dict[str, Any],
        heavy: Sequence[str] = (),
        service: Sequence[int] = (),
    ) -> "_ProcessPair":
        limits = limits_for_tests(job.limits)
        tests = Job(Program("", (), imports=tuple(heavy)), limits=limits, probe=SUITE)
        unhurried = replace(job, allowance=MOST_CREDIT * limits.cpu)
        examiner, student = start_linked(
            Partner(for_tests, tests, request, service), Partner(self, unhurried, students_request)
        )
        return _ProcessPair(student, examiner, limits)

    def _is_data(self, name: str, job: Job) -> bool:
        """Return whether the tests should find this entry of their folder by a relative path."""
        mentioned = name.partition(".")[0] in job.options["words"]
        needed = any(file.partition("/")[0] == name for file in job.options["files"])
        return (mentioned or needed) and not name.endswith(".py")


def _file_of_each_piece(program: Program, graded_module: str) -> list[str]:
    """List the file that the tests take each of `program.all_pieces` to lie in."""
    modules = ((graded_module, program.pieces), *program.modules.items())
    return [name.replace(".", "/") + ".py" for name, pieces in modules for _ in pieces]


def _only_verdicts(replies: Replies) -> Replies:
    """Reduce a second opinion to how each test went, so that it cannot reveal a test's content.

    Its notes become the number of tests, the number and score of each that earned something, and
    the test in which the process stopped. The code could have sent anything in their place.
    """
    ready, *lines = replies.replies.split("\n")[:-1]
    tests, scores, running = 0, [], None
    for line in lines:
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case ["note", ["collected", list(collected), _]]:
                    tests = len(collected)
                case ["note", ["began", int(number), _]] if 0 <= number < tests:
                    running = number
                case ["note", ["tested", {"kind": kind, "score": float() | None as score}, _]]:
                    if running is not None and (kind == "passed" or score is not None):
                        scores.append((running, score))
                    running = None
    ending = '["done"]\n' if replies.is_done else ""
    verdicts = json.dumps([tests, scores, running])
    return replace(replies, replies=f"{ready}\n{ending}", printed="", tests=verdicts)


class TestsSandbox(Sandbox):
    """A `TestsSandbox` runs tests in the student's working folder, so both see the same files."""

    account = TESTS

    def __init__(
        self, beside: Sandbox, python: str | None, folder: str, private: list[Path]
    ) -> None:
        super().__init__(python, private=private)
        self._scratch.remove()
        self._scratch, self._given, self._folder = beside._scratch, beside._links, folder
        self.pytest_settings: str | None = None

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """Have a worker start pytest once, with the settings of the first suite that is run."""
        return {**super()._settings, "get_ready": (_LAUNCH, self._folder, self.pytest_settings)}

    @cached_property
    def _access(self) -> Access:
        data, folder = map(Path, self._given.values()), self._folder
        usual = plan_access(self.interpreter, self._scratch.path, data, self._private)
        hidden = (path for path in usual.hidden if path != folder and not lies_inside(folder, path))
        return replace(usual, roots=(*usual.roots, folder), hidden=tuple(hidden))


class _ProgramSandbox(Sandbox):
    """This sandbox runs the programs that tests start, one at a time, confined as students are."""

    def __init__(self, beside: Sandbox) -> None:
        super().__init__(layers=beside.layers)
        self._scratch.remove()
        self.interpreter, self._scratch = beside.interpreter, beside._scratch
        self._access = beside._access

    def get_ready(self, job: Job) -> None:
        """Have the worker that the job's programs need running, before the folder has any file."""
        watch(self.launch(job, None, ()), job, self._scratch)

    def launch(self, job: Job, command: dict[str, Any] | None, pipes: Sequence[int]) -> Process:
        # The program reads its code from the files that are already in the working folder.
        nothing: dict[str, Any] = {
            "files": {},
            "data": {},
            "pieces": [],
            "modules": {},
            "name": "__main__",
            "setup": None,
        }
        return self._start(job, {**nothing, "serve": _PROGRAM, "command": command}, pipes)


class _ProcessPair(WrappedProcess):
    """A `_ProcessPair` shows `watch` the student's process and the tests' process as one.

    The student's process counts as busy while the tests are, and as done when they are.
    """

    def __init__(self, student: Process, tests: Process, limits: JobLimits) -> None:
        super().__init__(student)
        self._tests, self._limits = tests, limits
        self._exhausted, self._ended = "", False
        self._heard: list[list[Any]] = []

    def collect(self, seconds: float) -> bool:
        self._ended = self._tests.collect(seconds)
        self.inner.collect(0)
        return self._ended or bool(self._exhausted)

    def usage(self) -> Usage:
        ours, theirs = self.inner.usage(), self._tests.usage()
        if theirs.cpu > self._limits.cpu:
            self._exhausted = f"{self._limits.cpu:g} s of CPU time"
        elif theirs.memory > self._limits.memory or self._tests.replied_too_much:
            self._exhausted = f"{self._limits.memory // MB} MB of memory"
        cpu = ours.cpu - MOST_CREDIT * theirs.cpu
        return replace(ours, cpu=cpu, idle=min(ours.idle, theirs.idle))

    def finish(self) -> ProcessEnd:
        try:
            self._tests.finish()
        finally:
            ended = self.inner.finish()
        # What follows the last newline was cut short.
        self._heard = [json.loads(line) for line in self._tests.replies.split(b"\n")[:-1]]
        kind, content, credit = self._notes[-1] if self._notes else (None, None, 0.0)
        # Unless it went first, it was we who ended the student's process.
        went_first = (kind, content) == ("stopped", "closed")
        return replace(ended, cpu=ended.cpu - credit, status=ended.status * went_first)

    @property
    def _notes(self) -> list[Any]:
        return [reply[1] for reply in self._heard if reply[0] == "note"]

    @property
    def shortages(self) -> set[str]:
        return shortages_in(self._heard)

    def notes(self) -> str:
        """Return what the tests' process said of each test, as JSON, once it has finished."""
        kinds = [reply[0] for reply in self._heard]
        faults = [str(reply[1]) for reply in self._heard if reply[0] in ("fault", "load_error")]
        if faults or (self._ended and kinds[-1:] != ["done"]):
            signs = [*faults, *self._tests.printed.text().splitlines()[-1:]]
            raise SandboxFault(f"the tests' process failed: {' '.join(signs)}")
        notes = self._notes
        if self._exhausted or "memory" in kinds:
            notes.append(["exhausted", self._exhausted or "its memory", 0.0])
        return json.dumps(notes)
