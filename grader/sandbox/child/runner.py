"""This module runs one job inside the student's process.

Replies are lines of JSON, each a list that starts with its kind; `sandbox/replies.py` reads
them. Only the first, `ready`, is sent before student code has run, and so only it is trusted.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from os import _exit, write
from time import process_time, thread_time
from typing import Any, NoReturn

from .candidates import CandidateRunner
from .cases import CaseRunner
from .channels.figures.turtles import take_away_the_screen
from .clock import fix_clock
from .decoding import rebuild
from .encoding import to_json
from .loading import Loader, describe_error
from .paths import forgive_paths, forgive_paths_in_libraries
from .pools import run_pools_on_threads
from .probes import PROBES
from .refusals import start_noticing
from .streams import flush
from .surroundings import furnish, place_files, seed
from .whereabouts import report_whereabouts

# Not `random` or `threading`: each adds a hook that makes every fork much slower.
_COMMON_IMPORTS = ("bisect", "collections", "functools", "heapq", "itertools", "math", "typing")
_REHEARSALS = 10
_REHEARSAL: dict[str, Any] = {
    "function": "warm",
    "pieces": [(0, "def warm(n):\n for k in range(n): n += k\n return 'a', n", False)],
    "name": "__main__",
    "file": "",
    "room": 1000,
    "fields": {},
}


def warm_up(imports: Iterable[str]) -> None:
    """Do once what every child would otherwise do for itself."""
    forgive_paths()
    _import_all([*_COMMON_IMPORTS, *imports])
    # Python rewrites the code that it runs at first, and a child would copy each such page.
    request = defaultdict(tuple, _REHEARSAL)
    main = sys.modules["__main__"]

    def send(*reply: Any) -> None:
        to_json(reply)

    for _ in range(_REHEARSALS):
        CaseRunner(request, json.loads("[[1], [2]]"), send).run(Loader(request, send))
    sys.modules["__main__"] = main


def prepare(roots: list[str]) -> None:
    """Set up the surroundings that jobs expect, and drop unreadable folders from `sys.path`.

    An editable install's folder is one of those.
    """
    inside = tuple(root + os.sep for root in roots)
    sys.path[:] = [
        path for path in sys.path if (os.path.realpath(path) + os.sep).startswith(inside)
    ]
    furnish()
    take_away_the_screen()


def serve(
    request: dict[str, Any], replies: int, confine: Callable[..., None], forked: bool = False
) -> NoReturn:
    """Confine this process, run the request's job, write its replies to `replies`, and exit."""

    def send(*reply: Any) -> None:
        data = (to_json(reply) + "\n").encode()
        while data:
            data = data[write(replies, data) :]

    # A process that was not forked starts with the peak of the one that started it.
    inherited = 0 if forked else _peak_memory()
    try:
        confine(request["rlimits"], [replies, *request["pipes"]])
        # The folder is still empty, so no import can run anything of the student's off the clock.
        missing = _import_all(request["imports"])
        run_pools_on_threads(request["imports"])
        forgive_paths_in_libraries()
        package_bytes = _peak_memory() - inherited
        place_files({**request["files"], **request["data"]}, request["links"])
    except Exception as error:
        send("fault", str(error))
        _exit(1)
    if request["clock"] is not None:
        fix_clock(request["clock"])
    loader = Loader(request, send)
    loader.run_setup()
    cases = json.loads(request["inputs"])
    probe = PROBES.get(request["probe"])
    kind = CandidateRunner if request["probe"] == "candidates" else CaseRunner
    runner = kind(request, [] if probe else cases, send)
    inputs = rebuild(cases) if probe else []
    del cases
    seed(request["random_seed"])
    sys.path.append(os.getcwd())
    sys.setrecursionlimit(request["recursion"])
    streams = (sys.stdout, sys.stderr)
    # Under a CPU limit, Linux moves the process's clock only in coarse ticks.
    send("ready", max(process_time(), thread_time()), missing, package_bytes)
    if not request["probe"] or request["serve"]:
        start_noticing(send)

    try:
        if request["serve"]:
            runner.overhead = importlib.import_module(request["serve"]).serve(request, loader, send)
        elif probe:
            probe(loader.function, inputs, request["options"], lambda note: send("note", note))
        else:
            if not request["probe"]:
                report_whereabouts(send)
            runner.run(loader)
    except MemoryError:
        send("memory")
    except BaseException as error:
        send("load_error", describe_error(error))
    flush(streams)
    send("overhead", runner.overhead)
    send("done")
    _exit(0)


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _import_all(names: Iterable[str]) -> list[str]:
    """Import these modules, and list the missing packages. A wrong submodule does not count."""
    missing = []
    for name in names:
        package = name.partition(".")[0]
        if "__main__" in name or package == "grader":
            continue
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            lacking = (error.name or package).partition(".")[0]
            if lacking not in sys.modules:
                missing.append(lacking)
        except BaseException:
            missing.append(package)
    return missing
