"""This module has the one way to run student code: a job goes in, and an observation comes out."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.common.errors import GraderError, SandboxFault
from grader.sandbox import proof
from grader.sandbox.access import Access, plan_access
from grader.sandbox.accounts import STUDENTS
from grader.sandbox.interpreter import find_interpreter
from grader.sandbox.job import MB, Job, Observation, Replies
from grader.sandbox.layers import (
    Layer,
    Layers,
    available_layers,
    confines_files,
    switched_off,
    system_layers,
    why_missing,
)
from grader.sandbox.process import Process
from grader.sandbox.processes import run_to_the_end
from grader.sandbox.replies import observe, read_reply, shortages_in
from grader.sandbox.rlimits import address_space, require_room, rlimits
from grader.sandbox.scratch import Scratch
from grader.sandbox.watch import watch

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
_IMPORT = re.compile(r"(?:import|from) +(\w+)")
_SPARE_REPLY_BYTES = MB
_MOST_COPIED_BYTES = 16 * MB


class Sandbox:
    """A `Sandbox` runs one job at a time, each in a fresh, confined process.

    `data` are files for the working folder, by name, of which a program's own `data` may choose
    some. `private` paths stay unreadable even if they lie among Python's own files. `layers`
    defaults to all that work.
    """

    account = STUDENTS

    def __init__(
        self,
        python: str | None = None,
        *,
        data: Mapping[str, Path] | None = None,
        private: Iterable[Path] = (),
        layers: Layers | None = None,
    ) -> None:
        self.interpreter = find_interpreter(python)
        self._data = {name: os.path.realpath(path) for name, path in (data or {}).items()}
        self._links = _to_be_linked(self._data)
        self._private = tuple(private)
        self._layers = layers
        self._disproved: dict[Layer, str] = {}
        self._copies: Scratch | None = None
        self._workers: dict[tuple[tuple[str, ...], int], Worker] = {}
        self._scratch = Scratch(self._links)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def layers(self) -> Layers:
        """Return the layers that confine jobs. The first use tries them, to see which work."""
        if self._layers is None:
            try:
                self._layers = self._proved(available_layers())
            except BaseException:
                self._layers = None
                raise
            proof.close_own_memory(self._layers)
        return self._layers

    def why_missing(self, layer: Layer) -> str | None:
        """Say why a layer is not in use, or return None if it is."""
        return None if layer in self.layers else self._disproved.get(layer) or why_missing(layer)

    def require_confinement(self) -> None:
        """Refuse to run other people's code where it could read the answers."""
        if confines_files(self.layers):
            return
        first = system_layers()[0]
        cause = f" ({first.value}: {self.why_missing(first)})" if first in proof.CONFINING else ""
        raise GraderError(
            f"This machine cannot keep students' code away from your files and the answers{cause}. "
            "Grade on Linux 5.13 or later (WSL 2 and Docker will do), or pass --allow-unconfined "
            "if you trust the code or the machine is disposable. `grader doctor` says more."
        )

    def _proved(self, claimed: Layers) -> Layers:
        """Return the claimed layers that really work. Where all is well, this costs one job."""
        suspects, plain = claimed & proof.CONFINING, claimed - proof.CONFINING
        if not suspects or not self._failure(claimed):
            return claimed
        if self._failure(plain):
            # No layer is to blame, and each job will report the fault.
            self._forget_settings()
            return claimed
        if self._links:
            self._serve_copies()
        for layer in suspects:
            if cause := self._failure(plain | {layer}):
                self._disproved[layer] = proof.with_remedy(layer, cause)
        self._forget_settings()
        return claimed.difference(self._disproved)

    def _failure(self, layers: Layers) -> str:
        """Switch to these layers, and say what goes wrong in a trial job, if anything."""
        if self._layers is not None:
            self._forget_settings()
        self._layers = layers
        return proof.failure(self.run, layers, self._access)

    def _serve_copies(self) -> None:
        """Give jobs copies of the data, since the originals may lie where no rule takes hold."""
        self._copies = Scratch({})
        for number, (name, path) in enumerate(self._links.items()):
            self._links[name] = shutil.copyfile(path, os.path.join(self._copies.path, str(number)))
        del self._access

    def warm_up(self) -> None:
        """Start the worker now, so that it loads while the caller does other things."""
        if sys.platform == "linux" and not switched_off(Layer.FORK):
            self._worker(())

    def run(self, job: Job) -> Observation:
        """Run all of a job's cases, and return what was observed."""
        return run_to_the_end(job, lambda part: observe(self.replies_to(part), part))

    def replies_to(self, job: Job) -> Replies:
        """Run one process, and return its replies unread.

        `SandboxFault` is raised only after trying again with a new worker.
        """
        # The proof may move the data, so it comes before anything is planned.
        _ = self.layers
        links = self._links_for(job)
        copied = (item for item in self._data_of(job).items() if item[0] not in links)
        job = replace(job, data={name: Path(path).read_bytes() for name, path in copied})
        tries_left = _TRIES
        while True:
            tries_left -= 1
            try:
                raw = self._try(job)
            except (SandboxFault, OSError) as fault:
                if not tries_left:
                    self._require_disk_space(job)
                    raise SandboxFault(str(fault)) from fault
                continue
            if self._is_disk_full(job) and "disk" in self._shortages(job, raw):
                self._require_disk_space(job)
            if not (raw.was_killed and tries_left):
                require_room(job, raw, partial(self._shortages, job, raw))
                return raw

    def _shortages(self, job: Job, raw: Replies) -> set[str]:
        """Name what the job's processes ran short of. This reads every reply, so it is slow."""
        return shortages_in(map(read_reply, raw.replies.split("\n")))

    def _data_of(self, job: Job) -> dict[str, str]:
        files = self._data.items() if job.program.data is None else job.program.data
        return {name: path for name, path in files if path not in job.withheld_data}

    def _links_for(self, job: Job) -> dict[str, str]:
        own = self._data_of(job)
        return {name: to for name, to in self._links.items() if own.get(name) == self._data[name]}

    def close(self) -> None:
        self._forget_settings()
        for folder in filter(None, (self._scratch, self._copies)):
            folder.remove()

    def _forget_settings(self) -> None:
        self._close_workers()
        ruleset = self.__dict__.pop("_settings", {}).get("ruleset")
        if ruleset is not None:
            os.close(ruleset)

    def _try(self, job: Job) -> Replies:
        """Run a job's process once, and empty the working folder afterwards."""
        try:
            return watch(self._start(job), job, self._scratch)
        except BaseException:
            # The conversation with the worker may have stopped half-way.
            self._close_workers()
            raise
        finally:
            self._scratch.empty()

    def _start(self, job: Job, more: Mapping[str, Any] = {}, pipes: Sequence[int] = ()) -> Process:
        """Start a job's process, with `more` in its request and the descriptors in `pipes`."""
        request = {**self._request(job), **more}
        reply_room = job.limits.result + _SPARE_REPLY_BYTES
        if worker := self._worker_for(job, request["serve"]):
            from grader.sandbox.forking import ForkedProcess

            self._wait_for(worker)
            return ForkedProcess(worker, request, reply_room, pipes)

        from grader.sandbox import seatbelt
        from grader.sandbox.spawning import SpawnedProcess

        confined = Layer.SANDBOX_EXEC in self.layers
        prefix = seatbelt.prefix(self.interpreter, self._access) if confined else []
        memory = address_space(job) if Layer.JOB_OBJECT in self.layers else None
        scratch = self._scratch.path
        interpreter = replace(self.interpreter, hash_seed=job.conditions.hash_seed)
        return SpawnedProcess(
            interpreter, prefix, scratch, self._settings, request, reply_room, memory, pipes
        )

    def _worker_for(self, job: Job, serve: str | None) -> "Worker | None":
        """Return the worker that forks this job's process, or None where there is no forking.

        A new worker is left to do its imports, so that another can start meanwhile.
        """
        if Layer.FORK not in self.layers:
            return None
        warm_imports = (*_warm_imports(job), *filter(None, [serve]))
        worker = self._worker(warm_imports, job.conditions.hash_seed)
        if not worker.is_configured:
            worker.configure(self._settings)
        return worker

    def _wait_for(self, *workers: "Worker | None") -> None:
        """Wait for new workers, and then clear the working folder of the caches that they wrote."""
        starting = [worker for worker in workers if worker and not worker.is_ready]
        for worker in starting:
            worker.wait_until_ready()
        if starting:
            self._scratch.empty()

    def _worker(self, warm_imports: tuple[str, ...], hash_seed: int = 0) -> "Worker":
        from grader.sandbox.forking import Worker

        key = warm_imports, hash_seed
        if key not in self._workers:
            interpreter = replace(self.interpreter, hash_seed=hash_seed)
            self._workers[key] = Worker(interpreter, self._scratch.path, warm_imports, self.account)
        return self._workers[key]

    def _close_workers(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    @cached_property
    def _access(self) -> Access:
        data = map(Path, self._links.values())
        return plan_access(self.interpreter, self._scratch.path, data, self._private)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """Return the settings that are the same for every job."""
        settings: dict[str, Any] = {"roots": self.interpreter.roots, "filter": b"", "ruleset": None}
        if Layer.SECCOMP in self.layers:
            from grader.sandbox.seccomp_filter import compile_filter

            settings["filter"] = compile_filter()
        if Layer.LANDLOCK in self.layers:
            from grader.sandbox.landlock_rules import build_ruleset

            settings["ruleset"] = build_ruleset(self._access)
        return settings

    def _request(self, job: Job) -> dict[str, Any]:
        """Build the plain data that tells `child/runner.py` what to do."""
        program = job.program
        numbered = ((n, piece.source, piece.guarded) for n, piece in enumerate(program.all_pieces))
        return {
            "function": program.function,
            "names": program.names,
            "name": program.name,
            "script": program.script,
            "setup": program.setup and (program.setup.name, program.setup.source),
            "lazy_annotations": program.lazy_annotations,
            "exact": job.exact,
            "watch": [channel.name for channel in job.watch],
            "fields": dict(job.fields),
            "random_seed": job.conditions.random_seed,
            "clock": job.conditions.clock,
            "file": program.pieces[-1].origin.file.rpartition("/")[2] if program.pieces else "",
            "pieces": [next(numbered) for _ in program.pieces],
            "modules": {
                name: [next(numbered) for _ in pieces] for name, pieces in program.modules.items()
            },
            "piece_files": (),
            "spots": [(piece.origin.cell or 0, piece.origin.line) for piece in program.pieces]
            if program.sections is not None
            else (),
            "sections": program.sections,
            "imports": job.imports,
            "inputs": job.inputs,
            "probe": job.probe,
            "serve": None,
            "options": dict(job.options),
            "files": dict(job.files),
            "data": dict(job.data),
            "links": self._links_for(job),
            "recursion": job.limits.recursion,
            "room": job.limits.result,
            "rlimits": rlimits(job) if Layer.RLIMITS in self.layers else {},
        }

    def _is_disk_full(self, job: Job) -> bool:
        free = shutil.disk_usage(os.path.dirname(self._scratch.path)).free
        return free < job.limits.scratch + job.bytes_given

    def _require_disk_space(self, job: Job) -> None:
        if self._is_disk_full(job):
            folder = os.path.dirname(self._scratch.path)
            raise GraderError(
                f"{folder}: the disk is full, so students' code has nowhere to write. Free some "
                "space, or set TMPDIR, and run again; earlier results are whole."
            )


def _to_be_linked(data: Mapping[str, str]) -> dict[str, str]:
    """Return the data that jobs get as read-only links: modules, and what is too large to copy."""
    links, room = {}, _MOST_COPIED_BYTES
    for name in sorted(data, key=lambda name: os.path.getsize(data[name])):
        room -= os.path.getsize(data[name])
        if room < 0 or name.endswith(".py"):
            links[name] = data[name]
    return links


def _warm_imports(job: Job) -> tuple[str, ...]:
    """List the slow modules that the job's worker should have imported before it forks."""
    packages = {name.partition(".")[0] for name in job.imports}
    # A whole reading also runs imports that the answer does not need, and they would use its time.
    starts = (_IMPORT.match(piece.source) for piece in job.program.all_pieces)
    packages.update(found[1] for found in starts if found)
    rows = max((n for n, (names, _) in enumerate(_WARM_IMPORTS, 1) if names & packages), default=0)
    return tuple(module for _, modules in _WARM_IMPORTS[:rows] for module in modules)


def require_confinement(allow_unconfined: bool, python: str | None = None) -> None:
    """Do as `Sandbox.require_confinement` does, for a caller that has no sandbox yet."""
    if not allow_unconfined:
        with Sandbox(python) as sandbox:
            sandbox.require_confinement()
