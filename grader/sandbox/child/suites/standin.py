"""This module gives the tests a stand-in when they import the student's module."""

from __future__ import annotations

import builtins
import dis
import os
import re
import runpy
import sys
import types
from collections.abc import Callable, Iterator, MutableMapping
from importlib.machinery import ModuleSpec
from pathlib import PurePath
from typing import Any, NoReturn

from . import executing
from .folder import WorkingFolder
from .library import PYPLOT
from .mirrors import DESCRIPTOR, SPECIAL, forward_getattr

_OWN = {"__name__", "__spec__", "__loader__", "__package__", "__path__", "__class__"}
# A test runner acts on these when it finds them in a file of tests.
_ORDERS = re.compile(r"_?pytest|(set|tear)_?(up|down)|load_tests", re.IGNORECASE)


class Lacking(ImportError):
    """This exception says that a test used a name which the student's code does not define."""


class Absent:
    """An `Absent` is imported for a name that the student lacks, so only tests that use it fail."""

    def __init__(self, name: str) -> None:
        vars(self)["_name"] = name

    def __repr__(self) -> str:
        return f"<{self._name}, which is not defined>"

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Lacking(self._name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        self._refuse()

    __instancecheck__ = __subclasscheck__ = __mro_entries__ = _refuse


for _name in SPECIAL - DESCRIPTOR - {"__repr__", "__hash__", "__array__"}:
    setattr(Absent, _name, Absent._refuse)


class Importer:
    """An `Importer` is the hook through which tests import the student's modules.

    `load` runs a module afresh, given its name, or None for the one that is graded.

    Without a `link`, the tests run beside the student's code, and get the module itself.
    """

    def __init__(self, suite: dict[str, Any], load: Callable[[str | None], Any], link: Any) -> None:
        self.link, self._load = link, load
        self._graded: str = suite["module"]
        self.names: list[str] = [self._graded, *suite["other_modules"]]
        self.expected: list[str] = suite["expected_names"]
        self._folder: str = suite["folder"] if link else os.getcwd()
        self.collecting = True
        self.was_used = False
        self.lacked: list[str] = []

    def install(self, run_as_main: Callable[[], Any], is_program: bool = False) -> None:
        """Stand in for the student's modules in `import` and in `runpy`.

        `run_as_main` runs the graded file as a program, and returns a module with its names.
        If that file `is_program`, `runpy` runs it so even when it is given no `run_name`.
        """
        for name in self.names:
            sys.modules.pop(name, None)
        sys.meta_path.insert(0, self)

        def or_the_program(real: Any, stem: Callable[[Any], str]) -> Any:
            def run(
                target: Any,
                init_globals: Any = None,
                run_name: Any = None,
                *more: Any,
                **named: Any,
            ) -> Any:
                is_graded = stem(target) == self._graded
                self.was_used |= is_graded
                # No stand-in takes `init_globals`, so the second opinion must not use one.
                if not is_graded or (init_globals and not self.link):
                    return real(target, init_globals, run_name, *more, **named)
                is_main = run_name == "__main__" if run_name else is_program
                return self._names_in(run_as_main() if is_main else self._load(None))

            return run

        runpy.run_module = or_the_program(runpy.run_module, str)
        runpy.run_path = or_the_program(runpy.run_path, lambda path: PurePath(path).stem)

    def _names_in(self, module: Any) -> dict[str, Any]:
        """Return a module's names as `runpy` does, but fetch only those that the tests mention."""
        if not self.link:
            return dict(vars(module))
        return {name: getattr(module, name) for name in self.wanted(module, {})} if module else {}

    def guard(self, folder: WorkingFolder) -> None:
        """Give stand-ins also to tests that load a student's file by its path or its text."""

        def spec_for(name: str, file: str) -> ModuleSpec:
            loader: Any = self
            return ModuleSpec(name, loader, origin=file, loader_state=file)

        def find_last(name: str, *_: Any) -> ModuleSpec | None:
            file = name.replace(".", "/") + ".py"
            return spec_for(name, file) if file in folder.sources else None

        def run(file: str, names: dict[str, Any]) -> None:
            self.was_used = True
            module = self.link.ask("execute", file, str(names.get("__name__", "__main__")))
            names.update({name: getattr(module, name) for name in self.wanted(module, names)})

        if sys.modules.pop(PYPLOT, None):
            del sys.modules["matplotlib"].pyplot
        executing.import_from_the_suite(folder)
        executing.load_by_path(folder, spec_for)
        executing.execute_elsewhere(folder, run)
        sys.meta_path.append(types.SimpleNamespace(find_spec=find_last))

    def wanted(self, module: Any, present: dict[str, Any]) -> list[str]:
        """Return the student's names that the suite mentions, except any that it has itself."""
        offered = getattr(module, "__all__", None) or [n for n in dir(module) if n[:1] != "_"]
        names = {name for name in offered if type(name) is str and not hasattr(builtins, name)}
        may_be_absent = self.collecting and type(module) is StandInModule
        names.update(name for name in self.expected if may_be_absent or hasattr(module, name))
        mentioned = names & self.link.words
        return sorted(name for name in mentioned if name not in present and not _ORDERS.match(name))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_package = any(other.startswith(f"{name}.") for other in self.names)
        loader: Any = self
        spec = ModuleSpec(name, loader)
        if name == PYPLOT and self.link:
            return spec
        if is_package:
            # The suite may keep helpers in the package that the student's module belongs to.
            spec.submodule_search_locations = [os.path.join(self._folder, *name.split("."))]
        return spec if is_package or name in self.names else None

    def create_module(self, spec: ModuleSpec) -> Any:
        is_students = spec.name in (*self.names, PYPLOT) or spec.loader_state
        return StandInModule(spec.name, self) if self.link and is_students else None

    def exec_module(self, module: Any) -> None:
        name, file = module.__name__, module.__spec__.loader_state
        if name == PYPLOT:
            _state(module)["_module"] = self.link.ask("library", name)
            return
        if name not in self.names and not file:
            return
        self.was_used = True
        own_name = file[:-3].replace("/", ".") if file else name
        if name == "__main__":
            loaded = self.link.ask("execute", file, name)
        else:
            loaded = self._load(None if own_name == self._graded else own_name)
        if self.link:
            _state(module)["_module"] = loaded
        else:
            sys.modules[name] = loaded


class StandInModule(types.ModuleType):
    """A `StandInModule` passes each use of its names on to a module in the student's process."""

    def __init__(self, name: str, importer: Importer) -> None:
        super().__init__(name)
        del _state(self)["__doc__"]
        _state(self).update(_importer=importer, _module=None)

    def __getattribute__(self, name: str) -> Any:
        state = _state(self)
        importer, module = state["_importer"], state["_module"]
        if name in _OWN or module is None:
            return super().__getattribute__(name)
        if name == "__dict__":
            return _Namespace(self)
        caller = sys._getframe(1)
        if name == "__all__" and _is_importing(caller):
            return importer.wanted(self, caller.f_globals)
        try:
            return forward_getattr(importer.link, module, name)
        except AttributeError:
            if name.startswith(("_", "pytest")) or "__path__" in state:
                raise
            importer.lacked.append(name)
            if importer.collecting and _is_importing(caller):
                return Absent(name)
            raise

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _OWN or _state(self)["_module"] is None or type(value) is StandInModule:
            super().__setattr__(name, value)
        else:
            setattr(_state(self)["_module"], name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_state(self)["_module"], name)

    def __dir__(self) -> list[str]:
        return dir(_state(self)["_module"])


def _state(module: Any) -> dict[str, Any]:
    state: dict[str, Any] = vars(types.ModuleType)["__dict__"].__get__(module)
    return state


def _is_importing(frame: types.FrameType) -> bool:
    operation = frame.f_code.co_code[frame.f_lasti]
    return dis.opname[operation] in ("IMPORT_FROM", "IMPORT_STAR", "CALL_INTRINSIC_1")


class _Namespace(MutableMapping):  # type: ignore[type-arg]
    """This mapping acts as a module's `__dict__`, and fetches only the values asked for."""

    def __init__(self, module: StandInModule) -> None:
        self._module = module

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self._module, name)
        except AttributeError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self._module, name, value)

    def __delitem__(self, name: str) -> None:
        delattr(self._module, name)

    def __iter__(self) -> Iterator[str]:
        return iter(dir(self._module))

    def __len__(self) -> int:
        return len(dir(self._module))


def absent_names(function: Any) -> Iterator[str]:
    """Yield the names that a test mentions and the student's code lacks.

    The test might otherwise pass without them, by expecting an error.
    """
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
        for step in dis.get_instructions(code):
            if (
                step.opname == "LOAD_GLOBAL"
                and type(function.__globals__.get(step.argval)) is Absent
            ):
                yield step.argval
