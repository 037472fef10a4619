"""Time the review app on 2,000 students: `python -m benchmarks.review_app RESULTS`.

RESULTS is the graded example class. It is repeated in a scratch folder, where three quarters of
the proofs are then marked. This is a measurement, and no test runs it.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from grader.results.folder import ResultsFolder
from grader.review.classroom import key_of

GRADER = [sys.executable, "-m", "grader"]
STUDENTS, MARKED = 2000, 1500
PROOF = "/mark/coingame/proof"

T = TypeVar("T")


def enlarge(source: ResultsFolder, folder: ResultsFolder) -> None:
    folder.save_info(source.info)
    for number, record in zip(range(STUDENTS), cycle(source.records())):
        student = replace(record.student, id=f"s{number:04}")
        folder.save_record(replace(record, student=student))
        folder.save_handed_in(student.id, source.handed_in(record.student.id))
    table = folder.path / "marks.csv"
    rows = (f"s{number:04},proof,1;2,Comment {number % 30}\n" for number in range(MARKED))
    table.write_text("id,criterion,items,comment\n" + "".join(rows), encoding="utf-8")
    marking = [*GRADER, "mark", "--csv", str(table), "--results", str(folder.path)]
    report(f"grader mark, {MARKED} rows", lambda: subprocess.check_output(marking), times=1)


def report(name: str, act: Callable[[], T], times: int = 15) -> T:
    taken = []
    for _ in range(times):
        started = time.monotonic()
        result = act()
        taken.append(1000 * (time.monotonic() - started))
    print(f"{name:32} median {statistics.median(taken):6.0f} ms, worst {max(taken):6.0f} ms")
    return result


def found(pattern: str, text: str) -> str:
    return str(re.findall(pattern, text)[0])


def time_pages(address: str) -> None:
    origin = address.partition("/?")[0]
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    opener.open(address).close()

    def fetch(path: str, form: dict[str, str] | None = None) -> str:
        data = urlencode(form).encode() if form else None
        request = Request(origin + path, data, {"Origin": origin})
        with opener.open(request) as response:
            return str(response.read().decode())

    def save_and_go_on() -> None:
        target = found(r'name="target" value="([^"]*)"', pages[-1])
        saved = fetch(PROOF, {"target": target, "item": "concludes", "then": "advance"})
        pages.append(fetch(json.loads(saved)["next"]))

    def change_a_worth() -> None:
        fetch(f"{PROOF}/items", {"text": "states a bound", "shown": "1", "worth": "0.5"})
        fetch("/")

    student = f"/student/{key_of('s0000')}"
    report("class", lambda: fetch("/"))
    report("search", lambda: fetch("/students?q=s01"))
    report("student", lambda: fetch(student))
    report("notebook", lambda: fetch(f"{student}/files/1/view"))
    pages = [fetch(PROOF)]
    report("save a mark and show the next", save_and_go_on, times=50)
    report("change a worth", change_a_worth, times=1)


def main(results: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        enlarge(ResultsFolder.open(Path(results)), ResultsFolder(Path(scratch)))
        command = [*GRADER, "review", scratch, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                assert server.stdout
                announced = report("start", server.stdout.readline, times=1)
                time_pages(found(r"http://\S+", announced))
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
