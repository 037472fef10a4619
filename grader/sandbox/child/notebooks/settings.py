"""This module shares libraries' state between a notebook and its tests, as one kernel would."""

from __future__ import annotations

import builtins
import json
import random
import sys
import warnings
from array import array
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

_PRINT_OPTIONS = ("precision", "threshold", "edgeitems", "linewidth", "suppress", "legacy")
_TABLE_OPTIONS = ("max_rows", "min_rows", "max_columns", "max_colwidth", "precision", "width")
# Tests may patch the module's own functions.
_GENERATOR: random.Random = vars(random)["_inst"]


class Generators:
    """`Generators` keeps `random` and `numpy.random` in step between the two processes."""

    def __init__(self) -> None:
        self._shared = dict(self._states())

    def changes(self) -> Iterator[tuple[Any, ...]]:
        for name, state in self._states():
            if state != self._shared.get(name):
                self._shared[name] = state
                yield "generator", name, state

    def restore(self, name: str, state: Any) -> None:
        if name == "random":
            _GENERATOR.setstate((3, tuple(array("I", state[0])), state[1]))
        else:
            key = import_module("numpy").frombuffer(state[0], "uint32")
            if not 0 <= state[1] <= len(key):
                raise ValueError("no such place in the stream")
            import_module("numpy.random").set_state(("MT19937", key, *state[1:]))
        self._shared[name] = state

    def _states(self) -> Iterator[tuple[str, Any]]:
        _, words, spare = _GENERATOR.getstate()
        yield "random", (array("I", words).tobytes(), spare)
        if "numpy.random" in sys.modules:
            _, key, *rest = sys.modules["numpy.random"].get_state()
            yield "numpy.random", (key.tobytes(), *rest)


def current_settings() -> str:
    """Return, as JSON, how arrays and tables are shown here, and which warnings are ignored."""
    ignored = [
        [getattr(words, "pattern", words) or "", kind.__name__]
        for action, words, kind, module, _ in warnings.filters
        if action == "ignore" and not module and isinstance(kind, type)
        if kind.__module__ == "builtins"
    ]
    settings: dict[str, Any] = {"ignored": ignored}
    if numpy := sys.modules.get("numpy"):
        settings["arrays"] = {name: numpy.get_printoptions()[name] for name in _PRINT_OPTIONS}
        settings["errors"] = numpy.geterr()
    if pandas := sys.modules.get("pandas"):
        settings["tables"] = [pandas.get_option(f"display.{name}") for name in _TABLE_OPTIONS]
    return json.dumps(settings, default=str)


def adopt_settings(text: str) -> None:
    """Take over what `current_settings` gave in the student's process, as far as it is valid."""
    with suppress(Exception):
        settings = json.loads(text)
        for words, kind in settings["ignored"]:
            warnings.filterwarnings("ignore", words, getattr(builtins, kind))
        if "arrays" in settings:
            numpy = import_module("numpy")
            numpy.set_printoptions(**{name: settings["arrays"][name] for name in _PRINT_OPTIONS})
            numpy.seterr(**settings["errors"])
        if "tables" in settings and "pandas" in sys.modules:
            for number, name in enumerate(_TABLE_OPTIONS):
                sys.modules["pandas"].set_option(f"display.{name}", settings["tables"][number])
