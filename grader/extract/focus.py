"""The graded function, and what the code around it shows of how it is used."""

import builtins
from bisect import bisect_left, bisect_right
from functools import cache, cached_property

from grader.extract.bindings import Function, Loop, returns_value
from grader.extract.listing import Listing
from grader.extract.statements import Statement

BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython", "__file__"}


class Focus:
    """`graded` has the definitions that are called from outside the listing, by name."""

    def __init__(self, listing: Listing, graded: dict[str, Statement]) -> None:
        self.listing = listing
        self.graded = graded
        self._other_users = cache(self._find_other_users)

    @cached_property
    def core(self) -> set[Statement]:
        """All that a call of the graded function may run or look at, judged by names alone."""
        found = set(self.graded.values())
        seen: set[str] = set()
        waiting = list(found)
        while waiting:
            for name in self.listing.kept_by(waiting.pop()) - seen:
                seen.add(name)
                last = self.graded[name].index if name in self.graded else None
                for one in self.listing.bindings(name):
                    wanted = last is None or one.index < last
                    if wanted and one not in found and not isinstance(one.node, Loop):
                        found.add(one)
                        waiting.append(one)
        return found

    @cached_property
    def attributes(self) -> set[str]:
        return {name for one in self.core for name in one.effects.attributes}

    @cached_property
    def names_used(self) -> set[str]:
        return {name for one in self.core for name in one.effects.later.reads}

    @cached_property
    def fillers(self) -> set[Statement]:
        """The statements that change, in place, something that the function uses."""
        return {
            one
            for name in self.names_used - BUILTINS
            for one in self.listing.mentions(name)
            if name in one.effects.now.changes
        }

    @cached_property
    def workers(self) -> set[str]:
        """The graded function and the helpers that work out its answer."""
        nodes = (one.node for one in self.core)
        helpers = {one.name for one in nodes if isinstance(one, Function) and returns_value(one)}
        return helpers | set(self.graded)

    @cached_property
    def _leading_to_workers(self) -> set[str]:
        return self.listing.users(self.workers)

    def tries_it_out(self, statement: Statement) -> bool:
        """Whether running `statement` may call the function, or a helper that does its work."""
        invoked = statement.effects.now.invokes - BUILTINS
        return bool(invoked and invoked & self._leading_to_workers)

    @cached_property
    def _uses(self) -> list[int]:
        return sorted(
            one.index
            for name in self.graded
            for one in self.listing.mentions(name)
            if name in one.words
            and one not in self.core
            and name not in one.binds
            and name not in one.effects.now.changes
        )

    def used_between(self, start: int, end: int) -> bool:
        return bisect_right(self._uses, start) < bisect_left(self._uses, end)

    def used_after(self, start: int) -> bool:
        return bisect_right(self._uses, start) < len(self._uses)

    def serves_other_work(self, name: str, statement: Statement) -> bool:
        """Whether a function below, which has nothing to do with ours, relies on `name`."""
        return any(index > statement.index for index in self._other_users(name)[-1:])

    def served_earlier_work(self, name: str, statement: Statement) -> bool:
        """Whether such a function stands above `statement`, as when helpers follow their users."""
        return any(index < statement.index for index in self._other_users(name)[:1])

    def tried_alone(self, name: str, statement: Statement) -> bool:
        """Whether code below `statement` runs `name` itself."""
        below = (one for one in self.listing.mentions(name) if one.index > statement.index)
        return any(name in one.effects.now.invokes for one in below)

    def _find_other_users(self, name: str) -> list[int]:
        return [
            one.index
            for one in self.listing.mentions(name)
            if name in one.effects.later.reads
            and name not in one.binds
            and one not in self.core
            and not one.words & self.graded.keys()
        ]
