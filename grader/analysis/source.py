"""This module gives the syntax of the code that is graded, without the file around it."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TypeVar

from grader.common.program import Position, Program
from grader.common.scopes import Scope, walk
from grader.extract.bindings import Comprehension
from grader.extract.syntax import Fault, parse

FunctionOrLambda = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Loop = ast.For | ast.While | Comprehension
_Node = TypeVar("_Node", bound=ast.AST)

# What may make globals under names that are known only when it runs.
_BY_NAME = {"globals", "vars", "locals", "eval", "exec", "setattr"}


class PieceScope:
    """A `PieceScope` is a function, a class body or a top-level statement of the program.

    `node` is the function's syntax, and None for the other two.
    """

    def __init__(self, piece: int, names: Scope, parent: "PieceScope | None") -> None:
        self.piece, self.parent, self._names = piece, parent, names
        self.node = names.opener if isinstance(names.opener, FunctionOrLambda) else None
        self.name: str = getattr(names.opener, "name", "")
        self.is_class = isinstance(names.opener, ast.ClassDef)
        self.bound = names.bound
        self.prefix = self._prefix_of(names)

    def place(self, name: str) -> str:
        """Return a name for the variable that is unique in the program. A global keeps its own."""
        owner = self._names.owner_of(name)
        return self._prefix_of(owner) + name if owner else name

    def _prefix_of(self, names: Scope) -> str:
        node = names.opener
        return (
            f"{self.piece}:{node.lineno}:{node.col_offset}:"
            if isinstance(node, FunctionOrLambda)
            else ""
        )

    @property
    def declared(self) -> set[str]:
        """Return the names that a `global` or `nonlocal` statement gives to another scope."""
        return self._names.declared_global | self._names.declared_nonlocal

    @property
    def parameters(self) -> list[str]:
        """Return the names of the function's positional parameters."""
        assert self.node
        arguments = self.node.args
        return [parameter.arg for parameter in (*arguments.posonlyargs, *arguments.args)]


class _TopStatement:
    """This holds a top-level statement's nodes, and the globals that it uses, binds and changes."""

    def __init__(self, root: ast.stmt, piece: int, by_opener: dict[ast.AST, PieceScope]) -> None:
        module = Scope()
        self.root, self.binds = root, module.bound
        self.nodes: list[tuple[ast.AST, PieceScope]] = []
        scopes = {module: PieceScope(piece, module, None)}
        for node, names in walk(root, module, annotations=False, comprehension_scopes=False):
            if names not in scopes:
                assert names.opener and names.parent
                scopes[names] = PieceScope(piece, names, scopes[names.parent])
                by_opener[names.opener] = scopes[names]
            self.nodes.append((node, scopes[names]))
        self.uses: set[str] = set()
        self.changes: set[str] = set()
        for node, scope in self.nodes:
            if isinstance(node, ast.Name):
                loaded = isinstance(node.ctx, ast.Load)
                if loaded or scope.node:
                    (self.uses if loaded else self.changes).add(scope.place(node.id))
            elif changed := _variables_changed(node):
                self.changes.update(map(scope.place, changed))


def _variables_changed(node: ast.AST) -> list[str]:
    """Return the variables whose objects `t[i] = x`, `t.add(x)` or `fill(t)` may change."""
    targets: list[ast.expr] = []
    if isinstance(node, (ast.Subscript, ast.Attribute)) and isinstance(node.ctx, ast.Store):
        targets = [node]
    elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        if isinstance(call.func, ast.Attribute):
            targets = [call.func]
        elif called_name(call) != "print":
            targets = call.args
    names = []
    for target in targets:
        while isinstance(target, (ast.Subscript, ast.Attribute)):
            target = target.value
        if isinstance(target, ast.Name):
            names.append(target.id)
    return names


def called_name(call: ast.Call) -> str:
    """Return `f` for both `f(x)` and `a.f(x)`."""
    return last_name(call.func)


def last_name(node: ast.AST) -> str:
    """Return `b` for both `b` and `a.b`, and "" for any other expression."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def tests_module_name(node: ast.AST) -> bool:
    """Return whether this is `if __name__ == "__main__":`, either way round."""
    match node:
        case ast.If(ast.Compare(ast.Name("__name__")) | ast.Compare(_, _, [ast.Name("__name__")])):
            return True
    return False


class Source:
    """A `Source` holds the syntax of the code that is graded.

    The student's own modules are read as if they shared the main namespace. `complete` is false if
    a piece did not parse here, as may happen when the course's Python is newer than ours. `also`
    names functions that are needed though nothing names them, and `within` those to start from in
    place of all that is graded. `finds_names` is set if the needed code may look a global up by a
    computed name.
    """

    def __init__(
        self, program: Program, also: Collection[str] = (), within: Collection[str] = ()
    ) -> None:
        self.program, self._also = program, also
        self._graded = set(within or ([program.function] if program.function else program.names))
        self.complete, self.finds_names = True, False
        self.scopes: dict[ast.AST, PieceScope] = {}
        self.nodes = [
            entry for statement in self._needed(list(self._parse())) for entry in statement.nodes
        ]
        self._by_type: dict[type, list[tuple[ast.AST, PieceScope]]] = defaultdict(list)
        for entry in self.nodes:
            self._by_type[type(entry[0])].append(entry)
        named = [self.scopes[node] for node, _ in self.all(ast.FunctionDef, ast.AsyncFunctionDef)]
        for assignment, _ in self.all(ast.Assign):
            if isinstance(assignment.value, ast.Lambda):
                named.append(self.scopes[assignment.value])
                named[-1].name = last_name(assignment.targets[0])
        self.functions = {scope.name: scope for scope in named}

    def all(self, *kinds: type[_Node]) -> list[tuple[_Node, PieceScope]]:
        """Return each node of these types, with its scope."""
        return [entry for kind in kinds for entry in self._by_type.get(kind, ())]  # type: ignore[misc]

    def position(self, piece: int, line: int) -> Position:
        return self.program.all_pieces[piece].position(line)

    def function_at(self, piece: int, line: int) -> PieceScope | None:
        """Return the function that starts at this line. Python counts from its first decorator."""
        for scope in self.scopes.values():
            starts = [scope.node, *getattr(scope.node, "decorator_list", ())]
            if scope.piece == piece and any(start and start.lineno == line for start in starts):
                return scope
        return None

    def _parse(self) -> Iterator[_TopStatement]:
        for number, piece in enumerate(self.program.all_pieces):
            roots = parse(piece.source)
            if isinstance(roots, Fault):
                self.complete = False
                continue
            for root in roots:
                yield _TopStatement(root, number, self.scopes)

    def _needed(self, statements: list[_TopStatement]) -> list[_TopStatement]:
        """Return the statements that the graded names use, directly or through others."""
        graded = self._graded
        if not graded:
            # All of a program runs, but a module's own trial of itself does not.
            script = self.program.script
            return [
                statement
                for statement in statements
                if script or not tests_module_name(statement.root)
            ]
        defined = {getattr(statement.root, "name", None) for statement in statements}
        called = graded if self.program.function else graded & defined
        providers = defaultdict(list)
        for statement in statements:
            # What calls the graded function and only changes its state is a test of it.
            for name in (
                statement.binds if called & statement.uses else statement.binds | statement.changes
            ):
                providers[name].append(statement)
        if self.program.function and not providers.keys() & {*graded, "*"}:
            return statements
        needed: set[_TopStatement] = set()
        wanted = [*sorted(graded), "*", *self._also]
        known = {*providers, *dir(builtins), "*", *self._also}
        others = [statement for statement in statements if not graded & statement.uses]
        makers = [statement for statement in others if statement.uses & _BY_NAME]
        while wanted:
            name = wanted.pop()
            found = providers.pop(name, [])
            if makers and name not in known and name.isidentifier():
                found, makers = makers, []
            if not self.finds_names and any(map(_finds_names, found)):
                self.finds_names = True
                found = found + others
            for statement in found:
                if statement not in needed:
                    needed.add(statement)
                    wanted += statement.uses
                    if self.program.modules:
                        wanted += _member_names(statement)
        return [statement for statement in statements if statement in needed]


def _finds_names(statement: _TopStatement) -> bool:
    """Return whether the statement looks up a computed name, as `globals()[name]` does."""
    if not statement.uses & {"globals", "eval"}:
        return False
    nodes = [node for node, _ in statement.nodes]
    tests = {node.comparators[0] for node in nodes if isinstance(node, ast.Compare)}
    return any(
        isinstance(node, ast.Call) and called_name(node) in ("globals", "eval")
        for node in nodes
        if node not in tests
    )


def _member_names(statement: _TopStatement) -> Iterator[str]:
    """Yield the names that may be looked up in one of the student's own modules."""
    for node, _ in statement.nodes:
        if isinstance(node, (ast.Attribute, ast.alias)):
            yield node.attr if isinstance(node, ast.Attribute) else node.name
