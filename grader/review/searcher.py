"""This module starts a search from its page, and follows its progress."""

import json
import subprocess
import sys
import threading
from dataclasses import dataclass, replace

from grader.common.errors import GraderError
from grader.results.folder import ResultsFolder


@dataclass(frozen=True)
class SearchProgress:
    """This says how far a search has got.

    `problem` says why it did not reach its end, if it did not.
    """

    running: bool = False
    finished: bool = False
    done: int = 0
    total: int = 0
    problem: str = ""


class Searcher:
    """A searcher runs one search at a time, since each takes every core.

    Closing it stops that search.
    """

    def __init__(self) -> None:
        self._progress: dict[str, SearchProgress] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def progress(self, command: str) -> SearchProgress:
        return self._progress.get(command, SearchProgress())

    def start(self, command: str, folder: ResultsFolder, allow_unconfined: bool) -> None:
        program = [sys.executable, "-m", "grader.review.search_process"]
        arguments = [command, str(folder.path.resolve()), *["unconfined"] * allow_unconfined]
        with self._lock:
            if self.progress(command).running:
                return
            if any(progress.running for progress in self._progress.values()):
                raise GraderError("Another search is running. Let it end, or stop it on its page.")
            # `-m` imports from the current folder, so that must be one with no student's script.
            self._process = process = subprocess.Popen(
                program + arguments,
                cwd=folder.work,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
            )
            self._progress[command] = SearchProgress(running=True)
        threading.Thread(target=self._follow, args=(command, process), daemon=True).start()

    def close(self) -> None:
        """Stop the search that is running. What it has found so far is kept."""
        if self._process:
            self._process.terminate()
            self._process.wait()

    def _follow(self, command: str, process: subprocess.Popen[bytes]) -> None:
        progress = self._progress[command]
        try:
            with process:
                for line in process.stdout or ():
                    self._progress[command] = progress = replace(progress, **json.loads(line))
        finally:
            stopped = "" if progress.finished else "The search stopped before its end."
            problem = progress.problem or stopped
            self._progress[command] = replace(progress, running=False, problem=problem)
