"""This module runs one search for the app, which starts it as a program and reads its JSON.

A search forks, which a server with threads must not do.
"""

import json
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.insight.audit import audit
from grader.insight.fixes.answers import find_fixes
from grader.insight.similar import earlier_terms, find_similar
from grader.insight.survey import surveying
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.insights import Insights


def _tell(**news: object) -> None:
    print(json.dumps(news), flush=True)


def _progress(done: int, total: int) -> None:
    _tell(done=done, total=total)


def _search(command: str, results: Path, allow_unconfined: bool) -> None:
    if command == "similar":
        folder = ResultsFolder.open(results)
        find_similar(Insights(folder, command), earlier_terms(folder), _progress)
        publish(folder)
        return
    with surveying(command, "", results, (), None, allow_unconfined, False) as survey:
        survey = replace(survey, progress=_progress)
        if command == "fixes":
            find_fixes(survey)
        else:
            list(audit(survey))  # Its page shows what it saves, and not what it says.


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        try:
            _search(sys.argv[1], Path(sys.argv[2]), allow_unconfined=bool(sys.argv[3:]))
            _tell(finished=True)
        except GraderError as error:
            _tell(problem=str(error))
