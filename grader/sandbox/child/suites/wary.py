"""This module limits what crosses between a version of the code and tests that are not trusted."""

from __future__ import annotations

from typing import Any

from . import library
from .ledger import Ledger

# With these, the tests could reach an attribute that they may not ask for.
_TOO_POWERFUL = (type, super)


def crosses_by_name(value: Any) -> bool:
    """Return whether each process may use its own copy of this value in the other's place."""
    return library.is_harmless(value) and not any(value is kind for kind in _TOO_POWERFUL)


class WaryLedger(Ledger):
    """This ledger does not send a library's function, such as `eval`, by its name.

    It sends an object in its place, whose calls run in the process that it came from.
    """

    def _name(self, value: Any) -> tuple[str, str] | None:
        return library.name_of(value) if crosses_by_name(value) else None

    def _named(self, module: str, name: str) -> Any:
        found = super()._named(module, name)
        if not crosses_by_name(found):
            raise ValueError("nothing of that name may cross")
        return found
