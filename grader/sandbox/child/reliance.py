"""This module notices when the student's code changes what the instructor's steps rely on.

A step such as `is_sorted(f(xs))` runs in the student's process, where `f` could replace the
helper, or a builtin that the helper uses. This watch runs there too, so code that is written
against the watch itself can get past it. Only a `checker` is out of reach.
"""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .refusals import notice

CHECKING = "__check_reliance__"
_ABSENT = object()


def with_checks(statement: Any) -> Any:
    """Make a step check after each inner call, since a change could undo itself once it is used."""
    import ast

    class CheckAfterCalls(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> Any:
            self.generic_visit(node)
            if node is statement.value:
                return node
            return ast.Call(ast.Name(CHECKING, ast.Load()), [node], [])

    if not isinstance(statement, (ast.Expr, ast.Assign)):
        return statement
    return ast.fix_missing_locations(CheckAfterCalls().visit(statement))


class Reliance:
    """A `Reliance` remembers what some steps rely on. It is made before any student code has run.

    `graded` are the names that students are asked to define, which may be those of builtins.
    `variables` are those of the case in hand.
    """

    def __init__(self, steps: list[str], graded: set[str], request: dict[str, Any]) -> None:
        import ast

        setup_name, setup_source = request["setup"] or ("", "")
        self._setup = vars(sys.modules[setup_name]) if setup_name else {}
        self.variables: dict[str, Any] = {}
        self._bindings: dict[tuple[int, str], tuple[Any, str, Any]] = {}
        self._functions: dict[FunctionType, tuple[CodeType, Any]] = {}
        self._followed: set[int] = set()

        nodes = [node for step in steps for node in ast.walk(ast.parse(step))]
        every_node = [*nodes, *ast.walk(ast.parse(setup_source))]
        self._attributes = {node.attr for node in every_node if isinstance(node, ast.Attribute)}
        self._attributes |= {node.name for node in nodes if isinstance(node, ast.alias)}
        # What the instructor's own code sets is free to change.
        self._free = {name for node in every_node for name in _names_set_by(node)}
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        if {"patch", "setattr"} & (used | self._attributes):
            nodes, used = [], set()  # Such steps change things themselves, and we cannot tell what.

        known = {**vars(builtins), **self._setup}
        its_own = {*graded, *(name for node in nodes for name in _names_bound_by(node))}
        self._names = {name: known[name] for name in (used - its_own) & known.keys()}
        for value in self._names.values():
            self._follow(value)
        imported = {node.name for node in nodes if isinstance(node, ast.alias)}
        imported |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
        for name in sorted(imported - {*request["modules"], request["name"]}):
            if name in getattr(sys, "stdlib_module_names", ()):
                with suppress(ImportError):
                    import_module(name)
            if name in sys.modules:
                self._watch(sys.modules, name)

    def check(self, passed_on: Any = None) -> Any:
        """Report whatever has changed, and return the argument."""
        known = self.variables["__builtins__"]
        for name, value in self._names.items():
            if self.variables.get(name, known.get(name, value)) is not value:
                notice("changed", name)
        for namespace, name, value in self._bindings.values():
            if namespace.get(name, _ABSENT) is not value:
                notice("changed", name)
        for function, (code, defaults) in self._functions.items():
            if function.__code__ is not code or function.__defaults__ is not defaults:
                notice("changed", code.co_name)
        return passed_on

    def _watch(self, namespace: Any, name: str) -> None:
        if name not in self._free:
            value = namespace.get(name, _ABSENT)
            self._bindings[id(namespace), name] = namespace, name, value
            self._follow(value)

    def _follow(self, value: Any) -> None:
        """Watch what a value relies on in its turn. A library's inner workings are not followed."""
        if id(value) in self._followed:
            return
        self._followed.add(id(value))
        if isinstance(value, FunctionType):
            self._functions[value] = value.__code__, value.__defaults__
            for name in _names_in(value.__code__) if value.__globals__ is self._setup else ():
                self._watch(self._setup, name)
                if name in vars(builtins):
                    self._watch(vars(builtins), name)
        elif isinstance(value, ModuleType):
            for name in self._attributes & vars(value).keys():
                if callable(vars(value)[name]) or isinstance(vars(value)[name], ModuleType):
                    self._watch(vars(value), name)
        elif isinstance(value, type) and value.__module__ == self._setup.get("__name__"):
            methods = vars(value)
            for name in ("__eq__", *(name for name in methods if callable(methods[name]))):
                self._watch(methods, name)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _names_set_by(node: Any) -> list[str]:
    """Name the globals that a node declares, or the attribute that it stores into."""
    import ast

    if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return [node.attr]
    return node.names if isinstance(node, ast.Global) else []


def _names_bound_by(node: Any) -> list[str]:
    """Name the variable that a node of a step gives a value."""
    import ast

    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    return [node.name] if isinstance(getattr(node, "name", None), str) else []
