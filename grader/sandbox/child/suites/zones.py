"""This module sends time zones as values, so that a time keeps its zone's rules when it crosses."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

from ..encoding import DATETIME


def parts_of(value: Any) -> tuple[Any, ...] | None:
    """Take apart a time zone, or a time in a named one. Return None for any other value."""
    kind, times = type(value), sys.modules.get(DATETIME)
    if times is None:
        return None
    if kind is times.timezone:
        return "offset", *value.__getinitargs__()
    if _is_named(value):
        return "zone", value.key
    if kind in (times.datetime, times.time) and _is_named(value.tzinfo):
        return "time", value.replace(tzinfo=None), value.tzinfo, value.fold
    return None


def from_parts(parts: list[Any]) -> Any:
    kind, *rest = parts
    if kind == "offset":
        return import_module(DATETIME).timezone(*rest)
    if kind == "zone":
        return import_module("zoneinfo").ZoneInfo(str.__str__(rest[0]))
    time, zone, fold = rest
    return time.replace(tzinfo=zone, fold=fold)


def _is_named(zone: Any) -> bool:
    module = sys.modules.get("zoneinfo")
    return module is not None and type(zone) is module.ZoneInfo and zone.key is not None
