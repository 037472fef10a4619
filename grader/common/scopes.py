"""This module applies Python's rules of scope: which names code binds, and whose each name is.

The standard `symtable` knows the same rules, and a test checks this module against it. It cannot
stand in for it, because it does not say which scope a node is in, nor whether `x = x + 1` reads
`x` before binding it.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# These nodes bind no name, and their parts run in the order in which they are written.
_PLAIN = frozenset(
    {ast.BinOp, ast.Compare, ast.Tuple, ast.List, ast.If, ast.IfExp, ast.Return, ast.Expr}
    | {ast.Call, ast.Attribute, ast.Subscript}
)


class Scope:
    """A `Scope` holds the names of a function, a class body, a comprehension or a module.

    `opener` is the node that starts it. A module has none.
    """

    def __init__(self, opener: ast.AST | None = None, parent: "Scope | None" = None) -> None:
        self.opener, self.parent = opener, parent
        self.bound: set[str] = set()
        self.declared_global: set[str] = set()
        self.declared_nonlocal: set[str] = set()
        # In a module or a class body, a name means the outer variable until the body binds it.
        self.binds_in_order = opener is None or isinstance(opener, ast.ClassDef)
        # Code that is in a function does not run until the function is called.
        self.is_deferred: bool = isinstance(opener, _FUNCTIONS) or bool(
            parent and parent.is_deferred
        )

    def owner_of(self, name: str) -> "Scope | None":
        """Return the function or comprehension whose variable `name` is, or None for a global.

        Class bodies are passed over, as they are by the methods within them.
        """
        scope: Scope | None = self
        while scope and name not in scope.declared_global:
            is_local = name in scope.bound and name not in scope.declared_nonlocal
            if is_local and not scope.binds_in_order:
                return scope
            scope = scope.parent
        return None

    def is_global(self, name: str) -> bool:
        return self.owner_of(name) is None


def walk(
    root: ast.AST, module: Scope, *, annotations: bool = True, comprehension_scopes: bool = True
) -> Iterator[tuple[ast.AST, Scope]]:
    """Yield each node under `root` with its scope, in the order in which the code runs.

    The scopes are filled in as the walk goes, so `Scope.bound` holds what has been bound so far,
    and `Scope.owner_of` is right only once the walk has ended. Without `comprehension_scopes`, a
    comprehension's variables belong to the scope around it, like those of a loop.
    """
    # The walk keeps its own stack, as a tree may be very deep. A string on it is a name to bind.
    waiting: list[tuple[Any, Scope]] = [(root, module)]
    while waiting:
        node, scope = entry = waiting.pop()
        kind = type(node)
        if kind is ast.Name:
            if type(node.ctx) is not ast.Load:
                scope.bound.add(node.id)
            yield entry
        elif kind is ast.Constant:
            yield entry
        elif kind in _PLAIN:
            yield entry
            waiting += [(part, scope) for part in ast.iter_child_nodes(node) if part._fields][::-1]
        elif kind is str:
            scope.bound.add(node)
        elif node is not None and (node._fields or isinstance(node, ast.stmt)):
            if kind is ast.Global:
                scope.declared_global.update(node.names)
            elif kind is ast.Nonlocal:
                scope.declared_nonlocal.update(node.names)
            yield entry
            waiting += reversed(_parts(node, scope, annotations, comprehension_scopes))


def _parts(
    node: ast.AST, scope: Scope, annotations: bool, comprehension_scopes: bool
) -> list[tuple[Any, Scope]]:
    """Return the parts of `node` in the order in which they run, and last the name it binds."""
    inner = scope
    outside: list[Any] = []
    inside: list[Any] = []
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            inner, parameters = Scope(node, scope), all_parameters(node.args)
            outside = [*getattr(node, "decorator_list", ()), *node.args.defaults]
            outside += node.args.kw_defaults
            if annotations and not isinstance(node, ast.Lambda):
                outside += [*(parameter.annotation for parameter in parameters), node.returns]
            inside = [*parameters, *(node.body if isinstance(node.body, list) else [node.body])]
        case ast.ClassDef():
            inner, inside = Scope(node, scope), node.body
            outside = [*node.decorator_list, *node.bases, *node.keywords]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            inner = Scope(node, scope) if comprehension_scopes else scope
            results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            inside = [*node.generators, *results]
        case ast.comprehension():
            # Only the first iterable is worked out in the scope around the comprehension.
            is_first = node is getattr(scope.opener, "generators", [None])[0]
            home = scope.parent if is_first and scope.parent else scope
            return [(node.iter, home), *((part, scope) for part in (node.target, *node.ifs))]
        case ast.NamedExpr():
            home = scope
            while isinstance(home.opener, _COMPREHENSIONS) and home.parent:
                home = home.parent
            return [(node.value, scope), (node.target, home)]
        case ast.Assign():
            outside = [node.value, *node.targets]
        case ast.AugAssign():
            outside = [node.value, node.target]
        case ast.AnnAssign():
            # The annotation of a local variable is never evaluated.
            is_evaluated = annotations and scope.binds_in_order
            outside = [node.value, node.annotation if is_evaluated else None, node.target]
        case ast.For() | ast.AsyncFor():
            outside = [node.iter, node.target, *node.body, *node.orelse]
        case ast.arg():
            pass  # Its annotation belongs to the scope around the function.
        case ast.ExceptHandler():
            return [(part, scope) for part in (node.type, node.name, *node.body)]
        case _:
            outside = list(ast.iter_child_nodes(node))
    return [
        *((part, scope) for part in outside),
        *((part, inner) for part in inside),
        (name_bound_by(node), scope),
    ]


def name_bound_by(node: ast.AST) -> str | None:
    """Return the name that this very node binds, such as a parameter's or a definition's."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
        case ast.alias():
            return imported_name(node)
    return None


def imported_name(alias: ast.alias) -> str:
    """Return the name that an import binds: `a` for `import a.b`, and "*" for a star."""
    return alias.asname or alias.name.partition(".")[0]


def all_parameters(arguments: ast.arguments) -> list[ast.arg]:
    """Return a function's parameters of every kind."""
    starred = filter(None, (arguments.vararg, arguments.kwarg))
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def names_visible_at(statements: Iterable[ast.stmt], line: int | None) -> set[str]:
    """Return the names bound by the top level, and by the scopes around `line` if it is given."""
    module = Scope()
    scopes = {scope for statement in statements for _, scope in walk(statement, module)}
    around = (
        scope
        for scope in scopes
        if line is not None
        and isinstance(scope.opener, ast.stmt | ast.expr)
        and scope.opener.lineno <= line <= (scope.opener.end_lineno or line)
    )
    return module.bound.union(*(scope.bound for scope in around))


# What follows looks at statements alone. It is many times quicker than a walk of every node.


def bound_names(*statements: ast.stmt) -> frozenset[str]:
    """Return the names that these statements may give a value to, in the scope that holds them.

    `x += 1` counts as a change, not a binding. For `:=`, see `walrus_targets`.
    """
    return frozenset(
        name for inner in same_scope(list(statements)) for name in names_bound_directly(inner)
    )


def walrus_targets(statement: ast.stmt) -> set[str]:
    """Return the names that `:=` binds in the scope that holds the statement."""
    module = Scope()
    named = {node.target for node in ast.walk(statement) if isinstance(node, ast.NamedExpr)}
    return {
        node.id
        for node, scope in walk(statement, module)
        if scope is module and isinstance(node, ast.Name) and node in named
    }


def names_bound_directly(statement: ast.stmt) -> list[str]:
    """Return the names that a statement binds itself, not counting the statements in its blocks."""
    if isinstance(statement, _DEFINITIONS):
        return [statement.name]
    match statement:
        case ast.Assign(targets):
            return [name for target in targets for name in target_names(target)]
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            return [imported_name(alias) for alias in aliases]
        case ast.For(target) | ast.AsyncFor(target) | ast.AnnAssign(target, value=ast.expr()):
            return target_names(target)
        case ast.With(items) | ast.AsyncWith(items):
            return [name for item in items for name in target_names(item.optional_vars)]
        case ast.Match(cases=cases):
            parts = (part for case in cases for part in ast.walk(case.pattern))
            return [name for part in parts if (name := name_bound_by(part))]
    is_type_alias = type(statement).__name__ == "TypeAlias"  # From Python 3.12.
    return target_names(vars(statement)["name"]) if is_type_alias else []


def target_names(target: ast.expr | None) -> list[str]:
    """Return the names that are bound by assigning to `target`."""
    match target:
        case ast.Name(id=name):
            return [name]
        case ast.Starred(value=inner):
            return target_names(inner)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return [name for part in parts for name in target_names(part)]
        case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name))):
            return [name]
    return []


def same_scope(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield these statements and those in their blocks, but not those in functions or classes."""
    waiting = statements[::-1]
    while waiting:
        statement = waiting.pop()
        yield statement
        if not isinstance(statement, _DEFINITIONS):
            waiting.extend([inner for block in _blocks(statement) for inner in block][::-1])


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    for part in ("body", "orelse", "finalbody"):
        yield getattr(statement, part, [])
    for branch in (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield branch.body
