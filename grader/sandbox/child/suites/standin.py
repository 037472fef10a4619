"""What the tests get when they import the student's module."""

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

from .mirrors import DESCRIPTOR, SPECIAL, forward_getattr

_OWN = {"__name__", "__spec__", "__loader__", "__package__", "__path__", "__class__"}
# A test runner acts on these when it finds them in a file of tests.
_ORDERS = re.compile(r"_?pytest|(set|tear)_?(up|down)|load_tests", re.IGNORECASE)


class Lacking(ImportError):
    """A test used a name that the student's code does not define."""


class Absent:
    """Is imported in place of a name that the student lacks, so only the tests that use it fail."""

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
    """Finds the student's modules. `load` runs one afresh; None is the one that is graded.

    Without a `link`, the tests run beside the student's code, and get the module itself.
    """

    def __init__(self, suite: dict[str, Any], load: Callable[[str | None], Any], link: Any) -> None:
        self.link, self._load = link, load
        self._graded: str = suite["module"]
        self._names: list[str] = [self._graded, *suite["other_modules"]]
        self.expected: list[str] = suite["expected_names"]
        self._folder: str = suite["folder"] if link else os.getcwd()
        self.collecting = True
        self.was_used = False
        self.lacked: list[str] = []

    def install(self, run_as_main: Callable[[], Any]) -> None:
        for name in self._names:
            sys.modules.pop(name, None)
        sys.meta_path.insert(0, self)

        def or_the_program(real: Any, stem: Callable[[Any], str]) -> Any:
            def run(target: Any, *arguments: Any, **keywords: Any) -> Any:
                if stem(target) != self._graded:
                    return real(target, *arguments, **keywords)
                self.was_used = True
                return run_as_main()

            return run

        runpy.run_module = or_the_program(runpy.run_module, str)
        runpy.run_path = or_the_program(runpy.run_path, lambda path: PurePath(path).stem)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_package = any(one.startswith(f"{name}.") for one in self._names)
        loader: Any = self
        spec = ModuleSpec(name, loader)
        if is_package:
            # The suite may keep helpers in the package that the student's module belongs to.
            spec.submodule_search_locations = [os.path.join(self._folder, *name.split("."))]
        return spec if is_package or name in self._names else None

    def create_module(self, spec: ModuleSpec) -> Any:
        return StandInModule(spec.name, self) if self.link and spec.name in self._names else None

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        if name not in self._names:
            return
        self.was_used = True
        loaded = self._load(None if name == self._graded else name)
        if self.link:
            _state(module)["_module"] = loaded
        else:
            sys.modules[name] = loaded


class StandInModule(types.ModuleType):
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
            return _for_a_star(self, caller.f_globals)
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


def _for_a_star(module: StandInModule, present: dict[str, Any]) -> list[str]:
    """The names that the suite mentions, and none that would replace one of its own."""
    importer = _state(module)["_importer"]
    offered = getattr(module, "__all__", None) or [one for one in dir(module) if one[:1] != "_"]
    wanted = {one for one in offered if type(one) is str and not hasattr(builtins, one)}
    wanted.update(one for one in importer.expected if importer.collecting or hasattr(module, one))
    return sorted(
        one for one in wanted & importer.link.words if one not in present and not _ORDERS.match(one)
    )


class _Namespace(MutableMapping):  # type: ignore[type-arg]
    """A module's `__dict__`, of which only the values that are asked for cross."""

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
    """The lacking names that a test mentions. It might pass without them, by expecting an error."""
    codes = [function.__code__]
    for code in codes:
        codes += [one for one in code.co_consts if isinstance(one, types.CodeType)]
        for step in dis.get_instructions(code):
            if (
                step.opname == "LOAD_GLOBAL"
                and type(function.__globals__.get(step.argval)) is Absent
            ):
                yield step.argval
