"""This module gives every run the same date, for exercises whose answers depend on it."""

from __future__ import annotations

import gc
import sys
import time
from typing import Any

# `time.time()` creeps on, so that a loop which waits for it still ends.
_SECONDS_A_READING = 1e-6


def fix_clock(start: float) -> None:
    """Set the clock to `start`, in seconds since 1970. Only sleeping moves it on."""
    import datetime

    now, readings, sleep = start, 0, time.sleep

    def read_clock() -> float:
        nonlocal readings
        readings += 1
        return now + readings * _SECONDS_A_READING

    def sleep_on(seconds: float) -> None:
        nonlocal now
        sleep(seconds)
        now += seconds

    def defaulting_to_now(real: Any) -> Any:
        return lambda seconds=None: real(now if seconds is None else seconds)

    strftime, asctime = time.strftime, time.asctime
    vars(time).update(
        {name: defaulting_to_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")},
        time=read_clock,
        time_ns=lambda: int(read_clock() * 1e9),
        sleep=sleep_on,
        strftime=lambda form, moment=None: strftime(form, moment or time.localtime()),
        asctime=lambda moment=None: asctime(moment or time.localtime()),
    )
    _replace_method(datetime.date, "today", lambda cls: cls.fromtimestamp(now))
    _replace_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(now, tz))
    # The sandbox's own time zone is UTC.
    _replace_method(datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(now))


def _replace_method(owner: type, name: str, method: Any) -> None:
    """Change a built-in class itself. A subclass would have another repr, and escape pandas."""
    gc.get_referents(owner.__dict__)[0][name] = classmethod(method)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
