"""This module reads times as course sites and spreadsheets write them."""

import re
from datetime import datetime, timedelta, timezone

_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d:./-])(\d\d?)([/.-])(\d\d?)\2\d{2,4}", re.ASCII)
_SPAN = re.compile(
    r"(?<![0-9])([0-9]{1,4}(?:[.,][0-9]+)?) ?(w|d|h|m)(?:eeks?|ays?|ours?|rs?|in(?:ute)?s?)? ?"
)
_MINUTES = {"w": 7 * 24 * 60, "d": 24 * 60, "h": 60, "m": 1}
_LONGEST = 80
# A date that takes a part from the default was not written in full.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))


def parse_time(text: str, day_first: bool = False) -> datetime | None:
    """Read a time, or return None unless `text` has a whole date.

    Names of zones other than UTC are ambiguous, and are ignored.
    """
    from dateutil import parser

    # dateutil would read GMT+1 the POSIX way, as an hour behind.
    text = re.sub(r"(UTC|GMT)(?=[+-]\d)", "", " ".join(text.split()))
    if not 0 < len(text) <= _LONGEST:
        return None
    day_first = day_first and leading_numbers(text) is not None
    try:
        first, second = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_fixed_zone)
            for default in _DEFAULTS
        )
        return first.replace(microsecond=0) if first == second else None
    except (ValueError, ArithmeticError):
        return None


def parse_minutes(text: str) -> int | None:
    """Read a span such as +48h or 1 day 12 hours. A spreadsheet may have put ' before it."""
    text = text.lstrip("'+ ")
    if not text or len(text) > _LONGEST or _SPAN.sub("", text):
        return None
    return round(
        sum(float(n.replace(",", ".")) * _MINUTES[unit] for n, unit in _SPAN.findall(text))
    )


def leading_numbers(text: str) -> tuple[int, int] | None:
    """Return the 1 and the 3 of 01/03/2025, either of which may be the day."""
    found = _DAY_OR_MONTH_FIRST.search(text)
    return (int(found[1]), int(found[3])) if found else None


def sort_key(time: datetime) -> timedelta:
    """Return a key that orders times, whether or not they have an offset."""
    return time.replace(tzinfo=None) - datetime.min - (time.utcoffset() or timedelta(0))


def _fixed_zone(_name: str | None, seconds: int | None) -> timezone | None:
    return None if seconds is None else timezone(timedelta(seconds=seconds))
