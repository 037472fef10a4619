"""This module holds the names that tests see: their own, and behind those the notebook's."""

from __future__ import annotations

import builtins
import os
import sys
import types
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from typing import Any

from ..suites import library
from ..suites.library import PYPLOT
from ..suites.mirrors import is_instance, is_subclass

_ABSENT = object()
_SEEING_THROUGH_MIRRORS = {"isinstance": is_instance, "issubclass": is_subclass}


class NamesForTests(dict):  # type: ignore[type-arg]
    """This dictionary acts as the tests' globals, and itself holds only what they have bound.

    Of two bindings of a name, a test sees the later. But only `answers` may take the place of a
    builtin, of something `given`, or of what a test bound, or a student could replace the tools
    that judge them. `patches` are the names that the notebook's functions may look up, so a
    test's value for one is passed on at once.
    """

    def __init__(self, link: Any, answers: Iterable[str], patches: Iterable[str]) -> None:
        super().__init__(__name__="__main__", __builtins__=_Builtins(self))
        self._link, self._answers, self._patches = link, set(answers), set(patches)
        self._given: dict[str, Any] = {}
        self._in_the_notebook: set[str] = set()
        self._passed_on: dict[str, Any] = {}
        # How often the notebook has assigned each name, and which a given statement assigns once.
        self._assignments: Counter[str] = Counter()
        self._assigned_as_given: set[str] = set()
        self.lacked: list[str] = []
        # The names for which this test was given ours, though the notebook had assigned its own.
        self.overruled: set[str] = set()
        # Those that an earlier test bound, and that keep its value though a cell has assigned them.
        self.outlasting: set[str] = set()

    def give(self, statement: str) -> None:
        """Run one of the handed-out statements whose names are the tests' own."""
        bound: dict[str, Any] = {}
        # If it fails here, the notebook's own values are used.
        with suppress(Exception):
            exec(statement, self, bound)
        self._given.update(bound)
        if not statement.startswith(("import ", "from ")):
            self._assigned_as_given.update(bound)

    def hear_of_cell(self, assigned: list[str], changed: list[str]) -> None:
        """Let the bindings that a cell of the notebook made take the place of earlier ones."""
        self._in_the_notebook.clear()
        self._assignments.update(assigned)
        self.outlasting |= (dict.keys(self) & assigned) - self._answers
        for name in self._answers.intersection([*assigned, *changed]):
            self.pop(name, None)
            self._passed_on.pop(name, None)

    def bindings_to_pass_on(self, others: Iterable[str] = ()) -> Iterator[tuple[Any, ...]]:
        """Yield, as effects, the new values of `patches` and of these `others`."""
        for name in sorted(dict.keys(self) & {*self._patches, *others}):
            value = self[name]
            if self._passed_on.get(name, _ABSENT) is value:
                continue
            is_module = type(value) is _KernelModule or (
                type(value) is types.ModuleType and library.is_library(value.__name__)
            )
            yield ("bind_module", name, value.__name__) if is_module else ("bind", name, value)
            if name in self._patches and not (is_module or callable(value)):
                # The notebook's functions may assign it too, so from now on it is kept there.
                self.pop(name)
                self._answers.add(name)
            else:
                self._passed_on[name] = value

    def __missing__(self, name: str) -> Any:
        is_ours = name not in self._answers
        if is_ours and name in self._given and self._notebook_has(name):
            return self._in_place_of_theirs(name, self._given[name])
        is_builtin = name in vars(builtins) and name != "_"
        if not (is_ours and is_builtin):
            kind, value = self._link.ask("look_up", name)
            if kind == "value":
                return value
            if kind == "module" and type(value) is str:
                library.load(value)
                if value == PYPLOT or library.is_library(value):
                    return sys.modules[value]
        if is_builtin:
            value = _SEEING_THROUGH_MIRRORS.get(name, vars(builtins)[name])
            return self._in_place_of_theirs(name, value) if is_ours else value
        self.lacked.append(name)
        raise KeyError(name)

    def _notebook_has(self, name: str) -> bool:
        if name not in self._in_the_notebook and self._link.ask("has", name) is True:
            self._in_the_notebook.add(name)
        return name in self._in_the_notebook

    def _in_place_of_theirs(self, name: str, value: Any) -> Any:
        if self._assignments[name] > (name in self._assigned_as_given):
            self.overruled.add(name)
        return value

    def __delitem__(self, name: str) -> None:
        was_here = self.pop(name, _ABSENT) is not _ABSENT
        self._passed_on.pop(name, None)
        self._in_the_notebook.discard(name)
        if not (self._link.ask("unbind", name) or was_here):
            raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return dict.__contains__(self, name) or self._link.ask("has", name) is True

    def __iter__(self) -> Iterator[str]:
        yield from self.keys()

    def keys(self) -> Any:
        return dict.fromkeys([*dict.keys(self), *self._link.ask("names")]).keys()

    def items(self) -> Any:
        return ((name, self[name]) for name in self)

    def values(self) -> Any:
        return (self[name] for name in self)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def copy(self) -> Any:
        """Return the names for a doctest, whose own bindings end with it."""
        return _DoctestNames(self)


class _DoctestNames(dict):  # type: ignore[type-arg]
    """This dictionary holds what one doctest binds, in front of the names of all tests."""

    def __init__(self, below: NamesForTests) -> None:
        super().__init__(__name__="__main__", __builtins__=below["__builtins__"])
        self._below = below

    def __missing__(self, name: str) -> Any:
        return self._below[name]

    def __contains__(self, name: object) -> bool:
        return dict.__contains__(self, name) or name in self._below

    def keys(self) -> Any:
        return dict.fromkeys([*dict.keys(self), *self._below]).keys()

    def __iter__(self) -> Iterator[str]:
        yield from self.keys()

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


class _Builtins(dict):  # type: ignore[type-arg]
    """This dictionary finds the tests' names for the body of a class.

    Such a body reads its globals as a plain dict, and looks here for whatever it does not find.
    """

    def __init__(self, names: NamesForTests) -> None:
        # Python finds these without asking the mapping.
        super().__init__(__import__=__import__, __build_class__=__build_class__)
        self._names = names

    def __missing__(self, name: str) -> Any:
        return self._names[name]


def as_main_module(names: NamesForTests) -> types.ModuleType:
    """Make the module `__main__`, through which tests patch the notebook's names."""

    class Main(types.ModuleType):
        __dict__ = property(lambda self: names)

        def __getattr__(self, name: str) -> Any:
            if name not in (dict.keys(names) if name.startswith("__") else names):
                raise AttributeError(name)
            return names[name]

        def __setattr__(self, name: str, value: Any) -> None:
            names[name] = value

        def __delattr__(self, name: str) -> None:
            del names[name]

    return Main("__main__")


class _KernelModule(types.ModuleType):
    """A `_KernelModule` stands for a module of the student's process."""

    link: Any

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(_theirs(self), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
        else:
            setattr(_theirs(self), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_theirs(self), name)


def _theirs(module: types.ModuleType) -> Any:
    return _KernelModule.link.ask("library", module.__name__)


class NotebookModules:
    """This import hook gives tests the student's files, and the pyplot that has their figures."""

    def __init__(self, link: Any) -> None:
        _KernelModule.link, self._folder = link, os.getcwd()
        sys.path.remove(self._folder)
        sys.meta_path.append(self)
        sys.modules[PYPLOT] = _KernelModule(PYPLOT)
        if "matplotlib" in sys.modules:
            vars(sys.modules["matplotlib"])["pyplot"] = sys.modules[PYPLOT]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        is_theirs = os.path.isfile(os.path.join(self._folder, f"{name}.py"))
        return ModuleSpec(name, loader) if is_theirs else None

    def create_module(self, spec: ModuleSpec) -> types.ModuleType:
        return _KernelModule(spec.name)

    def exec_module(self, module: types.ModuleType) -> None:
        names = dir(_theirs(module))
        vars(module)["__all__"] = [n for n in names if n[:1] != "_" and n not in vars(builtins)]
