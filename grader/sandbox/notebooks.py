"""This module runs a notebook in one confined process, and the tests among its cells in another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.sandbox.box import Sandbox
from grader.sandbox.job import Job, Replies
from grader.sandbox.pair import SuiteSandbox, TestsSandbox
from grader.sandbox.process import Process

if TYPE_CHECKING:
    from grader.sandbox.forking import Worker

# A whole notebook may take this many times as long as any one of its cells or tests.
CELLS_WORTH = 6
_KERNEL, _SESSION = "_sandbox.notebooks.kernel", "_sandbox.notebooks.session"
_WARM = "_sandbox.notebooks.warm"
# For a step that is known not to finish, in a run that only gives feedback or a second opinion.
_HURRIED_SECONDS = 1.0


class _WithPackages(Sandbox):
    """This sandbox gives a notebook a worker with IPython started and just `packages` loaded."""

    packages: tuple[str, ...] = ()

    def _worker(self, warm_imports: tuple[str, ...], hash_seed: int = 0) -> "Worker":
        if warm_imports[-1:] in ((_KERNEL,), (_SESSION,)):
            warm_imports = (*self.packages, warm_imports[-1], _WARM)
        return super()._worker(warm_imports, hash_seed)


class _NotebookTestsSandbox(_WithPackages, TestsSandbox):
    """This sandbox runs the tests that stand among a notebook's cells."""

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """Keep a worker from starting pytest, under which these tests do not run."""
        return {key: value for key, value in super()._settings.items() if key != "get_ready"}


class NotebookSandbox(_WithPackages, SuiteSandbox):
    """A `NotebookSandbox` also runs notebooks: suites' jobs whose options have `steps`."""

    def _try(self, job: Job) -> Replies:
        if "steps" not in job.options:
            return super()._try(job)
        own = job.options["files"]
        files = {name: content for name, content in job.files.items() if name not in own}
        if not job.options["isolated"]:
            files |= {name: Path(self._folder, name).read_bytes() for name in own}
        self._pair = None
        replies = Sandbox._try(self, replace(job, files=files))
        return replace(replies, tests=self._pair.notes()) if self._pair else replies

    def _start(self, job: Job, more: Mapping[str, Any] = {}, pipes: Sequence[int] = ()) -> Process:
        if "steps" not in job.options:
            return super()._start(job, more, pipes)
        self.packages = tuple(job.options["packages"])
        # Nothing that was read from the tests may reach the student's process.
        own, seed = replace(job, options={}), job.options["seed"]
        request = {"suite": self._describe_notebook(job), "serve": _SESSION, "seed": seed}
        if not job.options["isolated"]:
            return Sandbox._start(self, own, request)
        for_tests = self._sandbox_for_tests(_NotebookTestsSandbox)
        for_tests.packages = tuple(job.options["tests_packages"])
        ends = {**request, "room": job.limits.result}, {"serve": _KERNEL, "seed": seed}
        self._pair = self._start_pair(own, for_tests, *ends)
        return self._pair

    def _describe_notebook(self, job: Job) -> dict[str, Any]:
        seconds = job.limits.cpu / CELLS_WORTH
        steps = [
            {**step, "seconds": min(seconds, _HURRIED_SECONDS) if step.get("hurried") else seconds}
            for step in job.options["steps"]
        ]
        return {
            **job.options,
            "steps": steps,
            "folder": self._folder,
            "given": list(self._links.values()),
            "shared_modules": [name[:-3] for name in self._links if name.endswith(".py")],
            "pieces": [piece.source for piece in job.program.pieces],
        }
