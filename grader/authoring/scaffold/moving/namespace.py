"""Turning a notebook's test cell into a pytest function that runs apart from the notebook.

In the notebook, tests and answers share one namespace. Here each name that a test uses becomes
the student's, reached through their module, or the tests' own, whose statements are repeated.
"""

import ast
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from textwrap import indent
from typing import Literal

from grader.common.program import Position
from grader.extract.bindings import (
    BUILTINS,
    Comprehension,
    Definition,
    Function,
    Import,
    own_names,
    same_scope,
)
from grader.extract.parsing import Parser
from grader.extract.statements import Statement

# A student may change an "open" cell. An import that they were "given" stays the instructor's.
Role = Literal["open", "given", "locked", "test", "hidden"]
_TESTS = ("test", "hidden")
_Scope = Definition | ast.Lambda | Comprehension


def statements(source: str) -> list[Statement]:
    return Parser().cell(source, Position("", None, 1))


def runnable(source: str) -> list[Statement]:
    return [one for one in statements(source) if one.node and not one.aside]


@dataclass(frozen=True)
class Needs:
    """What a test needs: the student's names, and the earlier statements to repeat.

    One that is `repeated` with True only changes an object, and may fail.
    """

    students: set[str]
    repeated: dict[Statement, bool]


class Namespace:
    """A notebook's statements so far, from the top."""

    def __init__(self, module: str) -> None:
        self.module = module
        self._roles: dict[Statement, Role] = {}

    def add(self, source: str, handed_out: str, role: Role = "open") -> None:
        """Add a cell, of which students got the part `handed_out`."""
        given = {one.gist for one in runnable(handed_out)}
        for one in runnable(source):
            if role == "test" and one.gist not in given:
                self._roles[one] = "hidden"
            else:
                self._roles[one] = "given" if role == "open" and one.gist in given else role

    def needs(self, body: list[Statement], hidden: bool) -> Needs:
        earlier = [one for one, role in self._roles.items() if hidden or role != "hidden"]
        # The student's process has run the test cells that stand above their last cell of code.
        not_run = max((i + 1 for i, one in enumerate(earlier) if not self._is_test(one)), default=0)
        stars = [i for i, one in enumerate(earlier) if "*" in one.binds]
        students: set[str] = set()
        repeated: dict[int, bool] = {}
        waiting = [(name, len(earlier)) for name in sorted(_free(body))]

        def repeat(index: int, may_fail: bool) -> None:
            if index not in repeated:
                uses = earlier[index].uses
                waiting.extend((name, index) for name in uses.now)
                waiting.extend((name, len(earlier)) for name in uses.later)
            repeated[index] = may_fail and repeated.get(index, True)

        for name, end in waiting:
            last = next((i for i in reversed(range(end)) if name in earlier[i].binds), None)
            if last is None:
                if name not in BUILTINS:
                    students.update(() if stars else [name])
                    repeated.update(dict.fromkeys(stars, False))
                continue
            if is_own := self._is_the_tests_own(name, earlier[last], earlier[last + 1 :]):
                repeat(last, False)
            else:
                students.add(name)
            if not isinstance(earlier[last].node, Definition | Import):
                for index in range(last + 1 if is_own else not_run, end):
                    if name in earlier[index].uses.now:
                        repeat(index, True)
        return Needs(students, {earlier[i]: repeated[i] for i in sorted(repeated)})

    def function(self, name: str, body: list[Statement], hidden: bool, decorator: str = "") -> str:
        """The source of a test function. Its imports of `*` stand above it."""
        needs = self.needs(body, hidden)
        parameters = "set_score=None" if "partial_credit" in decorator else ""
        needs.students.discard("set_score")
        steps = {**needs.repeated, **dict.fromkeys(body, False)}
        stars = [one for one in steps if "*" in one.binds]
        nodes = {deepcopy(one.node): steps[one] for one in steps if one.node and one not in stars}
        tree = ast.Module(list(nodes), [])
        declared = {n for one in ast.walk(tree) if isinstance(one, ast.Global) for n in one.names}
        local = _bound(tree) | declared
        of_tests = [one for one in steps if one not in self._roles or self._is_test(one)]
        shared = self._shared({n for one in of_tests for n in (*one.binds, *one.words & local)})
        defined = {
            name for one in nodes if isinstance(one, Definition | Import) for name in own_names(one)
        }
        assigned = {one.id for one in _stores(tree)} | declared
        remote = (needs.students - local) | (shared & assigned) | (needs.students & _deleted(tree))
        lines = [f"global {', '.join(sorted(declared - remote))}"] if declared - remote else []
        lines += [f"{one} = {self.module}.{one}" for one in sorted(needs.students - remote)]
        lines += [
            f"{self.module}.{one} = __builtins__[{one!r}]"
            for one in sorted(remote & BUILTINS - needs.students)
        ]
        for step, node in zip((one for one in steps if one not in stars), nodes, strict=True):
            code = ast.unparse(_Redirect(self.module, remote).visit(node))
            if nodes[node]:
                code = f"try:\n{_indented(code)}\nexcept Exception:\n    pass"
            lines.append(code)
            if step in of_tests:
                lines += [f"{self.module}.{n} = {n}" for n in sorted(step.binds & defined & shared)]
        function = f"{decorator}def {name}({parameters}):\n" + _indented("\n".join(lines))
        return "\n".join([*(one.source for one in stars), function])

    def _is_test(self, statement: Statement) -> bool:
        return self._roles[statement] in _TESTS

    def _is_the_tests_own(self, name: str, binder: Statement, below: list[Statement]) -> bool:
        role, others = self._roles[binder], [one for one in below if not self._is_test(one)]
        if isinstance(binder.node, Import):
            return role != "open"
        if role in _TESTS:
            return not any(name in one.uses.now for one in others)
        is_constant = isinstance(binder.node, ast.Assign) and not binder.uses.now
        is_helper = isinstance(binder.node, Function) and not binder.uses.changes_later
        used = any(name in one.uses.now | one.uses.later for one in others)
        return role == "locked" and (is_constant or is_helper) and not used

    def _shared(self, names: set[str]) -> set[str]:
        """Those that a student's functions may look up, so that a test's value must reach them.

        Any other stays in the tests' process, since it may hold an expected answer.
        """
        code = [one for one in self._roles if not self._is_test(one)]
        read = (one.uses.later | one.uses.changes_later for one in code)
        defined = (one.binds for one in code if isinstance(one.node, Definition | Import))
        return names & BUILTINS.union(*read, *defined) - {"_"}


def _free(body: Iterable[Statement]) -> set[str]:
    now, later, bound = set[str](), set[str](), set[str]()
    for one in body:
        now |= (one.uses.now | (_deleted(one.node) if one.node else set())) - bound
        later |= one.uses.later
        bound |= one.binds
    return now | (later - bound)


def _stores(scope: ast.AST) -> Iterator[ast.Name]:
    """The names that are assigned or deleted in this scope itself."""
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, ast.Name) and not isinstance(child.ctx, ast.Load):
            yield child
        elif not isinstance(child, _Scope):
            yield from _stores(child)


def _deleted(scope: ast.AST) -> set[str]:
    return {one.id for one in _stores(scope) if isinstance(one.ctx, ast.Del)}


def _bound(scope: ast.AST) -> set[str]:
    body = getattr(scope, "body", None)
    inner = list(same_scope(body)) if isinstance(body, list) else []
    names = {one.id for one in _stores(scope)}.union(*map(own_names, inner))
    names |= {one.name for node in inner for one in getattr(node, "handlers", ()) if one.name}
    if isinstance(scope, Function | ast.Lambda):
        names |= {one.arg for one in ast.walk(scope.args) if isinstance(one, ast.arg)}
    return names.difference(*(one.names for one in inner if isinstance(one, ast.Global)))


def _indented(code: str) -> str:
    """Only a docstring has a line break within a string, once code has been unparsed."""
    return indent(code, "    ")


class _Redirect(ast.NodeTransformer):
    """Makes `names`, and whatever else means the notebook's namespace, mean the module's."""

    def __init__(self, module: str, names: set[str]) -> None:
        self._module, self._names = module, names

    def visit(self, node: ast.AST) -> ast.AST:
        module = ast.Name(self._module, ast.Load())
        match node:
            case ast.Name(name, context) if name in self._names:
                return ast.Attribute(module, name, context)
            case ast.Call(ast.Name("globals" | "locals" | "vars" | "dir" as name), []):
                return ast.Call(ast.Name("dir" if name == "dir" else "vars"), [module], [])
            case ast.Constant(str(text)) if text.partition(".")[0] == "__main__":
                return ast.Constant(text.replace("__main__", self._module, 1))
        names = self._names - _bound(node) if isinstance(node, _Scope) else self._names
        return _Redirect(self._module, names).generic_visit(node)
