"""Keeping the reports current behind the marker, so that saving a mark never waits for them."""

import threading
import time

from grader.common.errors import GraderError
from grader.report.publish import write_reports
from grader.review.classroom import Classroom, Snapshot

# Resting this many times as long as a round took leaves most of the process to the pages.
_REST = 3
_RETRY_SECONDS = 5


class Publisher:
    """A mark is safe once it is in the database, so a failure here is shown and tried again."""

    def __init__(self, classroom: Classroom) -> None:
        self.problem = ""
        self._classroom = classroom
        self._published: Snapshot | None = None
        self._wanted = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)

    def __enter__(self) -> "Publisher":
        self._thread.start()
        # The last review may have been killed between a mark and its reports.
        self.wake()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join()
        self._publish()

    def wake(self) -> None:
        self._wanted.set()

    def _run(self) -> None:
        while self._wanted.wait() and not self._stopping.is_set():
            self._wanted.clear()
            started = time.monotonic()
            try:
                # A regrade or a mark that came meanwhile may have had its reports overwritten.
                if not self._publish():
                    self.wake()
                self.problem = ""
            except (GraderError, OSError) as error:
                self.problem = str(error)
                self.wake()
            rest = _RETRY_SECONDS if self.problem else _REST * (time.monotonic() - started)
            self._stopping.wait(rest)

    def _publish(self) -> bool:
        """Whether what was written is still current."""
        now = self._classroom.now()
        if now is self._published or self._classroom.workspace.is_pack:
            return True
        before = self._published.rows if self._published else {}
        unchanged = {row.id for key, row in now.rows.items() if before.get(key) is row}
        results = (row.result for row in now.rows.values())
        write_reports(now.folder, results, sheet=now.sheet, unchanged=unchanged)
        self._published = now
        return self._classroom.now() is now
