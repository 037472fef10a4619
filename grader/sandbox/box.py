"""The one way in which student code is run: a job in, an observation out."""

import math
import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.common.errors import GraderError, SandboxFault
from grader.sandbox.access import Access, plan_access
from grader.sandbox.interpreter import find_interpreter
from grader.sandbox.job import MB, Job, Observation, Replies
from grader.sandbox.layers import Layer, Layers, available_layers, switched_off
from grader.sandbox.process import Process
from grader.sandbox.replies import observe
from grader.sandbox.scratch import Scratch
from grader.sandbox.watch import IMPORT_SECONDS, OVERRUN, watch

if TYPE_CHECKING:
    from grader.sandbox.forking import Worker

_TRIES = 3
# Packages that are slow to import and safe to fork, and what is loaded for each. A job gets the
# worker that has the last row it needs and all above: so what it finds depends on it alone.
_WARM_IMPORTS = (
    ({"numpy"}, ("numpy", "numpy.random")),
    # A table's `plot` imports matplotlib without a word.
    ({"pandas", "matplotlib"}, ("pandas", "matplotlib.pyplot")),
    ({"scipy", "seaborn", "sklearn", "statsmodels"}, ("scipy.stats",)),
    ({"datascience"}, ("datascience",)),
)
# Stacks and libraries reserve far more addresses than they use.
_SPARE_ADDRESSES = 1536 * MB
_MOST_OPEN_FILES = 128
_SPARE_REPLY_BYTES = MB


class Sandbox:
    """Runs one job at a time, each in a fresh process.

    `data` are files that every job finds in its working folder, by name. `private` paths stay
    unreadable even if they lie among Python's own files. `layers` defaults to all there are.
    """

    def __init__(
        self,
        python: str | None = None,
        *,
        data: Mapping[str, Path] | None = None,
        private: Iterable[Path] = (),
        layers: Layers | None = None,
    ) -> None:
        self.interpreter = find_interpreter(python)
        self._links = {name: os.path.realpath(path) for name, path in (data or {}).items()}
        self._private = tuple(private)
        self._chosen_layers = layers
        self._workers: dict[tuple[str, ...], Worker] = {}
        self._scratch = Scratch(self._links)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def layers(self) -> Layers:
        return available_layers() if self._chosen_layers is None else self._chosen_layers

    def warm_up(self) -> None:
        """Start the worker now, so that it loads while the caller does other things."""
        if sys.platform == "linux" and not switched_off(Layer.FORK):
            self._worker(())

    def run(self, job: Job) -> Observation:
        return observe(self.trace(job), job)

    def trace(self, job: Job) -> Replies:
        """Raises SandboxFault only after trying again with a new worker."""
        tries_left = _TRIES
        while True:
            tries_left -= 1
            try:
                trace = self._try(job)
            except (SandboxFault, OSError) as fault:
                if not tries_left:
                    self._require_disk_space(job)
                    raise SandboxFault(str(fault)) from fault
                continue
            if "No space left on device" in trace.replies:
                self._require_disk_space(job)
            # That signal may have come from someone else, such as the out-of-memory killer.
            killed = trace.detail.endswith("SIGKILL") and not trace.replies.endswith('["done"]\n')
            if not (killed and tries_left):
                return trace

    def close(self) -> None:
        self._close_workers()
        ruleset = self.__dict__.pop("_settings", {}).get("ruleset")
        if ruleset is not None:
            os.close(ruleset)
        self._scratch.remove()

    def _try(self, job: Job) -> Replies:
        try:
            return watch(self._start(job), job, self._scratch)
        except BaseException:
            # The conversation with the worker may have stopped half-way.
            self._close_workers()
            raise
        finally:
            self._scratch.empty()

    def _start(
        self, job: Job, more: Mapping[str, Any] = {}, channel: Sequence[int] = ()
    ) -> Process:
        """`more` adds to the request. `channel` are descriptors that the process is to have."""
        request = {**self._request(job), **more}
        reply_room = job.limits.result + _SPARE_REPLY_BYTES
        if Layer.FORK in self.layers:
            from grader.sandbox.forking import ForkedProcess

            worker = self._worker((*_warm_imports(job), *filter(None, [request["serve"]])))
            if not worker.configured:
                worker.configure(self._settings)
            return ForkedProcess(worker, request, reply_room, channel)

        from grader.sandbox import seatbelt
        from grader.sandbox.spawning import SpawnedProcess

        confined = Layer.SANDBOX_EXEC in self.layers
        prefix = seatbelt.prefix(self.interpreter, self._access) if confined else []
        memory = _address_space(job) if Layer.JOB_OBJECT in self.layers else None
        scratch = self._scratch.path
        return SpawnedProcess(
            self.interpreter, prefix, scratch, self._settings, request, reply_room, memory, channel
        )

    def _worker(self, warm_imports: tuple[str, ...]) -> "Worker":
        from grader.sandbox.forking import Worker

        if warm_imports not in self._workers:
            self._workers[warm_imports] = Worker(self.interpreter, self._scratch.path, warm_imports)
        return self._workers[warm_imports]

    def _close_workers(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    @cached_property
    def _access(self) -> Access:
        data = map(Path, self._links.values())
        return plan_access(self.interpreter, self._scratch.path, data, self._private)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """What is the same for every job."""
        settings: dict[str, Any] = {"roots": self.interpreter.roots, "filter": b"", "ruleset": None}
        if Layer.SECCOMP in self.layers:
            from grader.sandbox.seccomp_filter import compile_filter

            settings["filter"] = compile_filter()
        if Layer.LANDLOCK in self.layers:
            from grader.sandbox.landlock_rules import build_ruleset

            settings["ruleset"] = build_ruleset(self._access)
        return settings

    def _request(self, job: Job) -> dict[str, Any]:
        program = job.program
        numbered = ((n, one.source, one.guarded) for n, one in enumerate(program.all_pieces))
        return {
            "function": program.function,
            "names": program.names,
            "name": program.name,
            "script": program.script,
            "setup": program.setup and (program.setup.name, program.setup.source),
            "lazy_annotations": program.lazy_annotations,
            "exact": job.exact,
            "watch": (*job.watch, "printed") if program.script else job.watch,
            "file": program.pieces[-1].origin.file.rpartition("/")[2] if program.pieces else "",
            "pieces": [next(numbered) for _ in program.pieces],
            "modules": {
                name: [next(numbered) for _ in pieces] for name, pieces in program.modules.items()
            },
            "imports": job.imports,
            "inputs": job.inputs,
            "probe": job.probe,
            "serve": None,
            "options": dict(job.options),
            "files": dict(job.files),
            "links": self._links,
            "recursion": job.limits.recursion,
            "room": job.limits.result,
            "rlimits": _rlimits(job) if Layer.RLIMITS in self.layers else {},
        }

    def _require_disk_space(self, job: Job) -> None:
        folder = os.path.dirname(self._scratch.path)
        if shutil.disk_usage(folder).free < job.limits.scratch + job.bytes_given:
            raise GraderError(
                f"{folder}: the disk is full, so students' code has nowhere to write. Free some "
                "space, or set TMPDIR, and run again; earlier results are whole."
            )


def _warm_imports(job: Job) -> tuple[str, ...]:
    packages = {name.partition(".")[0] for name in job.imports}
    rows = max((n for n, (names, _) in enumerate(_WARM_IMPORTS, 1) if names & packages), default=0)
    return tuple(module for _, modules in _WARM_IMPORTS[:rows] for module in modules)


def _address_space(job: Job) -> int:
    return 2 * job.limits.memory + _SPARE_ADDRESSES


def _rlimits(job: Job) -> dict[str, int]:
    """Backstops: `watch` decides the verdicts, and these hold between its looks."""
    return {
        "RLIMIT_AS": _address_space(job),
        "RLIMIT_CPU": math.ceil(job.limits.cpu * OVERRUN + job.allowance) + IMPORT_SECONDS + 5,
        "RLIMIT_FSIZE": job.limits.scratch + job.bytes_given + 1,
        "RLIMIT_NOFILE": _MOST_OPEN_FILES,
        # Linux still pipes a core to a crash reporter at 0, but not at 1.
        "RLIMIT_CORE": 1,
    }
