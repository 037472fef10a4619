"""The probes that a job may name."""

from __future__ import annotations

from collections.abc import Callable

PROBES: dict[str, Callable[..., None]] = {}
