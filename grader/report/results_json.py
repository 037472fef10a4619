"""`results.json`, with one submission on each line so that a class of any size streams."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.model.results import RESULTS_FORMAT, Results, SubmissionResult
from grader.store import read_stored, to_json

CLOSING = b"\n]}\n"


def opening(results: Results) -> bytes:
    """All that comes before the first submission, given results that have none."""
    return to_json(results).removesuffix(b"]}")


def entry(result: SubmissionResult, first: bool) -> bytes:
    return (b"\n" if first else b",\n") + to_json(result)


def read_results_json(path: Path) -> Results:
    return read_stored(path, Results, RESULTS_FORMAT)


def earlier_entries(path: Path) -> Iterator[dict[str, Any]]:
    """The submissions in a file that is about to be replaced; none if it is gone or edited."""
    try:
        with path.open("rb") as lines:
            for line in lines:
                if line.startswith(b'{"id":'):
                    yield json.loads(line.rstrip(b",\r\n"))
    except (OSError, ValueError):
        return
