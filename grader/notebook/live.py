"""Picking, from all that has run, the statements that the live function rests on."""

import ast
import re
from types import FunctionType

from grader.common.errors import GraderError
from grader.extract.bindings import Definition, Function, Import, returns_value
from grader.notebook.session import Session
from grader.notebook.steps import Step

_SETTING = re.compile(r"\b(setrecursionlimit|stack_size|set_int_max_str_digits|getcontext|seed)\(")
_BEFORE_ALL = (-1, 0, 0)


def live_steps(session: Session, name: str) -> set[Step]:
    selection = _Selection(session, name)
    selection.need(name)
    if not selection.kept:
        raise GraderError(
            f"The source of `{name}` cannot be found. Define it in a cell or in a file, and check "
            "again; or save it, and run `grader check FILE`."
        )
    while more := [step for step in session.steps if selection.prepares(step)]:
        for step in more:
            selection.keep(step)
    return selection.kept


class _Selection:
    def __init__(self, session: Session, checked: str) -> None:
        self._session, self._checked = session, checked
        self.kept: set[Step] = set()
        self._needed: set[str] = set()
        # When each needed value that may have been changed since was made.
        self._made: dict[str, tuple[int, int, int]] = {}
        self._live: dict[str, list[Step]] = {}

    def need(self, name: str) -> None:
        """The value that `name` has now. One that was deleted stays missing."""
        if name in self._needed or name not in self._session.values:
            return
        self._needed.add(name)
        bindings = self._live_bindings(name)
        if not any(step.assigns_literal(self._session.values[name]) for step in bindings):
            self._made[name] = bindings[0].when if bindings else _BEFORE_ALL
        for step in (*bindings, *self._session.homes(name)):
            self.keep(step)

    def keep(self, step: Step) -> None:
        if step in self.kept:
            return
        self.kept.add(step)
        now, later = step.effects.now, step.effects.later
        for name in sorted(now.reads | now.assigns):
            self._need_as_of(name, step)
        for name in sorted(later.reads | later.assigns):
            self.need(name)

    def prepares(self, step: Step) -> bool:
        """Whether `step` sets something up for the function. A trial run, which warms, does not."""
        if step in self.kept or isinstance(step.node, Definition) or step.binds & self._needed:
            return False
        now = step.effects.now
        if isinstance(step.node, Import) or self._checked in now.invokes:
            return "*" in step.binds
        changed = now.changes | now.assigns
        called = [one for name in now.calls for one in self._live_bindings(name)]
        if not any(one in self.kept and _gives_answers(one) for one in called):
            changed |= {name for name in now.invokes if self._is_data(name)}
            for later in (one.effects.later for one in called):
                if self._checked not in later.invokes:
                    changed |= later.changes | later.assigns
        is_setting = bool(_SETTING.search(step.text))
        return is_setting or any(step.when > self._made[one] for one in changed & self._made.keys())

    def _need_as_of(self, name: str, step: Step) -> None:
        if any(one.when < step.when for one in self._live_bindings(name)):
            self.need(name)
        elif earlier := [one for one in self._bindings(name) if one.when < step.when]:
            self._made[name] = min(earlier[-1].when, self._made.get(name, step.when))
            self.keep(earlier[-1])

    def _bindings(self, name: str) -> list[Step]:
        return [step for step in self._session.steps if name in step.binds]

    def _live_bindings(self, name: str) -> list[Step]:
        if name not in self._live:
            self._live[name] = self._find_live(name) if name in self._session.values else []
        return self._live[name]

    def _find_live(self, name: str) -> list[Step]:
        """The last binding may be in a cell that failed above it, so the value has a say."""
        value = self._session.values[name]
        homes = self._session.homes(name)
        bindings = self._bindings(name)
        if defined := [step for step in bindings if step in homes]:
            last = defined[-1]
            if isinstance(value, FunctionType) and self._session.home(value) is last:
                return [last]
            wrappers = [
                step
                for step in bindings
                if step.when > last.when and name in step.effects.now.reads
            ]
            return [last, *wrappers[-1:]]
        literal = [step for step in bindings if step.assigns_literal(value)]
        others = [step for step in bindings if not isinstance(step.node, Function)]
        return (literal or others or bindings)[-1:]

    def _is_data(self, name: str) -> bool:
        imported = any(isinstance(step.node, Import) for step in self._live_bindings(name))
        return not imported and not callable(self._session.values.get(name))


def _gives_answers(step: Step) -> bool:
    return not isinstance(step.node, ast.FunctionDef) or returns_value(step.node)
