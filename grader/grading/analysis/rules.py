"""Forbidden and required imports, calls and constructs, in the code that is graded."""

import ast
import builtins
from collections.abc import Iterator
from typing import NamedTuple

from grader.common.program import Position
from grader.common.record import Finding, Verdict
from grader.grading.analysis.constructs import CONSTRUCTS, find_construct
from grader.grading.analysis.source import Scope, Source, called_name, last_name
from grader.rubric.criterion import CodeRules

_IMPORTERS = ("__import__", "import_module")
_BUILT_AT_RUN_TIME = ("eval", "exec", "getattr", "globals", "vars", "__builtins__", *_IMPORTERS)
_BUILT_IN_TYPES = ("list", "dict", "set", "str", "tuple", "int", "float", "bytes", "frozenset")


class _Use(NamedTuple):
    """`name` is dotted in full; a method of an unknown object starts with a dot."""

    name: str
    position: Position
    own: bool = False


def check_rules(rules: CodeRules, source: Source) -> Finding:
    imports, aliases = _imports(source)
    uses = list(_Names(source, aliases).uses())
    # `import os` reaches `os.path` too.
    imports += [use for use in uses if "." in use.name[1:] and not use.own]
    broken: list[tuple[str, Position | None]] = []
    for module in rules.forbid_imports:
        if use := next((use for use in imports if _is_within(use.name, module)), None):
            broken.append(
                (f"`{module}` may not be imported, but is at {use.position}.", use.position)
            )
    for function in rules.forbid_calls:
        if use := next((use for use in uses if not use.own and _names(use, function)), None):
            broken.append(
                (f"`{function}` may not be used, but is at {use.position}.", use.position)
            )
    missing = [
        f"`{module}` must be imported and used."
        for module in rules.require_imports
        if not any(_is_within(use.name, module) for use in imports)
    ] + [
        f"`{function}` must be called."
        for function in rules.require_calls
        if not any(_names(use, function) for use in uses)
    ]
    defined = {*source.functions, *(node.name for node, _ in source.all(ast.ClassDef))}
    missing += [f"`{name}` must be defined." for name in rules.within if name not in defined]
    doubt, unsure = _doubt(source, uses), None
    for construct in rules.forbid:
        found = find_construct(construct, source)
        if found and found.sure:
            text = f"{CONSTRUCTS[construct][0]} may not be used, but is at {found.position}."
            broken.append((text, found.position))
        elif found:
            unsure = found.position
    missing += [
        f"{CONSTRUCTS[construct][0]} must be used."
        for construct in rules.require
        if not find_construct(construct, source)
    ]
    if broken or (missing and not doubt):
        message = " ".join([*(text for text, _ in broken), *missing])
        return Finding(Verdict.NOT_MET, message, position=broken[0][1] if broken else None)
    if doubt and (missing or rules.forbid or rules.forbid_calls or rules.forbid_imports):
        return Finding(Verdict.PENDING, f"{doubt}, so a person will check what it uses.")
    if unsure:
        message = f"The call at {unsure} may be recursion, so a person will check it."
        return Finding(Verdict.PENDING, message, position=unsure)
    return Finding(Verdict.PASSED)


def _is_within(name: str, module: str) -> bool:
    return f"{name}.".startswith(f"{module}.")


def _names(use: _Use, rule: str) -> bool:
    """`sort` is any function or method of that name; `list.sort` is the method."""
    owner, _, last = rule.removeprefix("builtins.").rpartition(".")
    if not owner:
        if hasattr(builtins, last):
            return use.name == last
        return use.name.rpartition(".")[2] == last
    return use.name == rule or (use.name == f".{last}" and owner in _BUILT_IN_TYPES)


def _imports(source: Source) -> tuple[list[_Use], dict[str, list[str]]]:
    """The imports that are used, and what each imported name stands for."""
    loaded = {name.id for name, _ in source.all(ast.Name)}
    imports: list[_Use] = []
    aliases: dict[str, list[str]] = {}
    statements: list[tuple[ast.Import | ast.ImportFrom, Scope]] = [
        *source.all(ast.Import),
        *source.all(ast.ImportFrom),
    ]
    for node, scope in statements:
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) and node.module else ""
        for alias in node.names:
            first = alias.name.partition(".")[0]
            name = alias.asname or first
            aliases.setdefault(name, []).append(package + (alias.name if alias.asname else first))
            if name in loaded or name == "*":
                imports.append(
                    _Use(package + alias.name, source.position(scope.piece, node.lineno))
                )
    for call, scope in source.all(ast.Call):
        if module := _imported_by(call):
            imports.append(_Use(module, source.position(scope.piece, call.lineno)))
    return imports, aliases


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
    """What the names in the code stand for. Naming a function counts as calling it."""

    def __init__(self, source: Source, aliases: dict[str, list[str]]) -> None:
        self._source, self._aliases = source, dict(aliases)
        names = [
            (name.id, scope)
            for name, scope in source.all(ast.Name)
            if isinstance(name.ctx, ast.Store)
        ]
        names += [(argument.arg, scope) for argument, scope in source.all(ast.arg)]
        self._variables = {scope.place(name) for name, scope in names}
        self._fields = {
            node.attr for node, _ in source.all(ast.Attribute) if isinstance(node.ctx, ast.Store)
        }
        for node, scope in source.all(ast.Assign):
            if isinstance(target := node.targets[0], ast.Name):
                meanings = self._meanings(node.value, scope)
                if meanings and (_imported_by(node.value) or last_name(node.value) in aliases):
                    self._aliases[target.id] = meanings

    def _meanings(self, node: ast.AST, scope: Scope) -> list[str]:
        if isinstance(node, ast.Name):
            if node.id in self._aliases:
                return self._aliases[node.id]
            if scope.place(node.id) in self._variables or node.id in self._source.functions:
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
