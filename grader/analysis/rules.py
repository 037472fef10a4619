"""Forbidden and required imports, calls and constructs, in the code that is graded."""

import ast
import builtins
from collections.abc import Iterator
from typing import NamedTuple

from grader.analysis.constructs import CONSTRUCTS, find_construct
from grader.analysis.source import PieceScope, Source, called_name, last_name
from grader.common.program import Position
from grader.common.record import Finding, Verdict
from grader.common.scopes import imported_name
from grader.rubric.criterion import CodeRules

_IMPORTERS = ("__import__", "import_module")
_BUILT_AT_RUN_TIME = ("eval", "exec", "getattr", "globals", "vars", "__builtins__", *_IMPORTERS)
_BUILT_IN_TYPES = ("list", "dict", "set", "str", "tuple", "int", "float", "bytes", "frozenset")
# Each use of a name is followed for each import of it.
_MOST_MEANINGS = 20


class _Use(NamedTuple):
    """`name` is dotted in full; a method of an unknown object starts with a dot."""

    name: str
    position: Position
    own: bool = False


def check_rules(rules: CodeRules, source: Source) -> Finding:
    names = _Names(source)
    uses = list(names.uses())
    # `import os` reaches `os.path` too.
    imports = names.imports + [use for use in uses if "." in use.name[1:] and not use.own]
    foreign = [use for use in uses if not use.own]
    found = {one: find_construct(one, source) for one in (*rules.forbid, *rules.require)}
    forbidden = [(CONSTRUCTS[one][0], at) for one in rules.forbid if (at := found[one])]
    broken = [
        (f"`{module}` may not be imported", use.position)
        for module in rules.forbid_imports
        if (use := _first_of_module(imports, module))
    ]
    broken += [
        (f"`{function}` may not be used", use.position)
        for function in rules.forbid_calls
        if (use := _first_of_function(foreign, function))
    ]
    broken += [(f"{words} may not be used", at.position) for words, at in forbidden if at.sure]
    defined = {*source.functions, *(node.name for node, _ in source.all(ast.ClassDef))}
    missing = [
        f"`{module}` must be imported and used."
        for module in rules.require_imports
        if not _first_of_module(imports, module)
    ]
    missing += [
        f"`{function}` must be called."
        for function in rules.require_calls
        if not _first_of_function(uses, function)
    ]
    missing += [f"`{name}` must be defined." for name in rules.within if name not in defined]
    missing += [f"{CONSTRUCTS[one][0]} must be used." for one in rules.require if not found[one]]
    doubt = _doubt(source, uses)
    if broken or (missing and not doubt):
        message = " ".join([*(f"{text}, but is at {at}." for text, at in broken), *missing])
        return Finding(Verdict.NOT_MET, message, position=broken[0][1] if broken else None)
    if doubt and (missing or rules.forbid or rules.forbid_calls or rules.forbid_imports):
        return Finding(Verdict.PENDING, f"{doubt}, so a person will check what it uses.")
    if forbidden:
        unsure = forbidden[0][1].position
        message = f"The call at {unsure} may be recursion, so a person will check it."
        return Finding(Verdict.PENDING, message, position=unsure)
    return Finding(Verdict.PASSED)


def _first_of_module(uses: list[_Use], module: str) -> _Use | None:
    return next((use for use in uses if f"{use.name}.".startswith(f"{module}.")), None)


def _first_of_function(uses: list[_Use], rule: str) -> _Use | None:
    """`sort` is any function or method of that name; `list.sort` is the method."""
    owner, _, last = rule.removeprefix("builtins.").rpartition(".")
    if not owner and not hasattr(builtins, last):
        return next((use for use in uses if use.name.rpartition(".")[2] == last), None)
    spellings = [rule if owner else last, *([f".{last}"] if owner in _BUILT_IN_TYPES else [])]
    return next((use for use in uses if use.name in spellings), None)


def _imported_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and called_name(node) in _IMPORTERS and node.args:
        module = getattr(node.args[0], "value", None)
        return module if isinstance(module, str) else None
    return None


def _attribute(node: ast.AST) -> tuple[ast.expr, str] | None:
    """`x.a`, or `getattr(x, "a")`."""
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
        return node.value, node.attr
    if isinstance(node, ast.Call) and called_name(node) == "getattr" and len(node.args) > 1:
        name = getattr(node.args[1], "value", None)
        return (node.args[0], name) if isinstance(name, str) else None
    return None


class _Names:
    """What the names in the code stand for. Naming a function counts as calling it.

    `imports` are those that are used.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._aliases: dict[str, list[str]] = {}
        self.imports = list(self._read_imports())
        self._called = {call.func for call, _ in source.all(ast.Call)}
        self._fields = {
            node.attr for node, _ in source.all(ast.Attribute) if isinstance(node.ctx, ast.Store)
        }
        self._first_set = {
            scope.place(name.id): (scope.piece, name.lineno)
            for name, scope in reversed(source.all(ast.Name))
            if isinstance(name.ctx, ast.Store) and not scope.is_class
        }
        self._functions = {
            scope.place(source.scopes[node].name)
            for node, scope in source.all(ast.FunctionDef, ast.AsyncFunctionDef)
            if not scope.is_class
        }
        imported = {place.rpartition(":")[2] for place in self._aliases}
        for node, scope in source.all(ast.Assign):
            if isinstance(target := node.targets[0], ast.Name):
                meanings = self._meanings(node.value, scope)
                if meanings and (_imported_by(node.value) or last_name(node.value) in imported):
                    self._aliases[scope.place(target.id)] = meanings

    def _read_imports(self) -> Iterator[_Use]:
        source = self._source
        used = {"*", *(scope.place(name.id) for name, scope in source.all(ast.Name))}
        for node, scope in source.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{module}." if (module := getattr(node, "module", None)) else ""
                for alias in node.names:
                    place = scope.place(imported_name(alias))
                    meaning = alias.name if alias.asname else imported_name(alias)
                    earlier = self._aliases.get(place, [])[-_MOST_MEANINGS:]
                    self._aliases[place] = [*earlier, package + meaning]
                    if place in used:
                        yield _Use(package + alias.name, source.position(scope.piece, node.lineno))
            elif isinstance(node, ast.Call) and (module := _imported_by(node)):
                yield _Use(module, source.position(scope.piece, node.lineno))

    def _is_own(self, name: ast.Name, scope: PieceScope) -> bool:
        """Whether it is a variable or a function of the student's, which hides any built-in."""
        if scope.place(name.id) != name.id or name.id in self._functions:
            return True
        if scope.is_class and name.id in scope.bound:
            return True
        if name.id not in self._first_set:
            return False
        # At the top level, `max = max(xs)` calls the built-in.
        is_early = (scope.piece, name.lineno) <= self._first_set[name.id]
        return not (is_early and name in self._called and not scope.parent)

    def _meanings(self, node: ast.AST, scope: PieceScope) -> list[str]:
        if isinstance(node, ast.Name):
            if imported := self._aliases.get(scope.place(node.id)):
                return imported
            if self._is_own(node, scope):
                return []
            return [node.id, *(star[:-1] + node.id for star in self._aliases.get("*", ()))]
        if attribute := _attribute(node):
            return [f"{owner}.{attribute[1]}" for owner in self._meanings(attribute[0], scope)]
        return [module] if (module := _imported_by(node)) else []

    def uses(self) -> Iterator[_Use]:
        source = self._source
        spelt_out = {
            call.func for call, _ in source.all(ast.Call) if _imported_by(call) or _attribute(call)
        }
        for node, scope in source.nodes:
            attribute = _attribute(node)
            is_name = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
            if not isinstance(node, ast.expr) or not (attribute or is_name) or node in spelt_out:
                continue
            position = source.position(scope.piece, node.lineno)
            if meanings := self._meanings(node, scope):
                yield from (_Use(name.removeprefix("builtins."), position) for name in meanings)
                continue
            last = attribute[1] if attribute else last_name(node)
            own = source.functions.get(last)
            if own and (is_name or own.parameters[:1] == ["self"]):
                yield _Use(last, position, own=True)
            elif attribute and last not in self._fields:
                yield _Use(f".{last}", position)


def _doubt(source: Source, uses: list[_Use]) -> str:
    if not source.complete:
        return "Some of the code could not be read by the grader's own Python"
    for use in uses:
        name = use.name.removeprefix("importlib.")
        if name in _BUILT_AT_RUN_TIME and not use.own:
            return f"The code picks what to run with `{name}` at {use.position}"
    return ""
