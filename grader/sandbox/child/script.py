"""This module runs a program as `python` would, from its first line to its exit."""

from __future__ import annotations

import atexit
import gc
import io
import sys

from .loading import Loader
from .streams import flush

_BUFFERED = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}


def run_script(loader: Loader) -> tuple[int, str]:
    """Run the program, and return its exit status and any message that it gave to `sys.exit`."""
    try:
        loader.load()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return int(stop.code or 0), ""
        return 1, str(stop.code)
    finally:
        _wind_up(loader)
    return 0, ""


def flush_open_files() -> None:
    flush([sys.stdout, sys.stderr, *(item for item in gc.get_objects() if type(item) in _BUFFERED)])


def _wind_up(loader: Loader) -> None:
    """Do what Python does at exit, which closes the files that a program left open."""
    threading = sys.modules.get("threading")
    # Outside Linux the program has a thread of its own, and the main thread waits for it.
    ours = (threading.current_thread(), threading.main_thread()) if threading else ()
    for thread in threading.enumerate() if threading else ():
        if not thread.daemon and thread not in ours:
            thread.join()
    atexit._run_exitfuncs()
    # The collector may close a file's descriptor before the buffers that are above it.
    flush_open_files()
    loader.unload()
    gc.collect()
