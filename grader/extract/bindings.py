"""This module tells what a top-level statement binds a name to: data, a definition or a stub."""

import ast
import builtins

from grader.common.scopes import names_bound_directly, same_scope, target_names

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom
Assignment = ast.Assign | ast.AnnAssign
Loop = ast.For | ast.AsyncFor | ast.While
BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython", "__file__", "__name__"}
_Display = ast.List | ast.Tuple | ast.Set | ast.Dict | ast.JoinedStr
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_DATA_MAKERS = frozenset(
    {"int", "float", "str", "bool", "list", "dict", "set", "tuple", "len", "sum", "min", "max"}
    | {"abs", "sorted", "input", "range", "round"}
)


def start_line(node: ast.stmt) -> int:
    """Return the line on which a statement starts, which may be that of a decorator."""
    return min(
        [node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))]
    )


def always_binds(node: ast.stmt, name: str, depth: int = 20) -> bool:
    """Return whether `name` is bound whichever way the statement goes."""

    def in_block(block: list[ast.stmt]) -> bool:
        return depth > 0 and any(always_binds(inner, name, depth - 1) for inner in block)

    if isinstance(node, ast.If):
        return in_block(node.body) and in_block(node.orelse)
    if isinstance(node, ast.Try):
        return in_block(node.body) and all(in_block(handler.body) for handler in node.handlers)
    if isinstance(node, ast.With) and in_block(node.body):
        return True
    if isinstance(node, ast.Import) and "." in node.names[0].name and not node.names[0].asname:
        return False  # `import a.b` adds to what an earlier `import a.c` bound.
    return not isinstance(node, Loop) and name in names_bound_directly(node)


def binder(node: ast.stmt, name: str) -> ast.stmt:
    """Return the last statement within `node` that binds `name`, stubs apart."""
    found = [inner for inner in same_scope([node]) if name in names_bound_directly(inner)]
    return ([binding for binding in found if not is_stub(binding)] or found or [node])[-1]


def is_data(node: ast.stmt, name: str) -> bool:
    """Return whether the statement plainly binds `name` to something that cannot be called."""
    node = binder(node, name)
    if not isinstance(node, Assignment):
        return not isinstance(node, Definition | Import)
    value = node.value
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    if isinstance(value, ast.Tuple) and isinstance(targets[0], ast.Tuple):
        paired = zip(targets[0].elts, value.elts, strict=False)
        value = next((part for target, part in paired if name in target_names(target)), value)
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Name):
        return value.func.id in _DATA_MAKERS or value.func.id == name
    return isinstance(
        value, ast.Constant | _Display | Comprehension | ast.BinOp | ast.UnaryOp | ast.Compare
    )


def is_immutable(node: ast.stmt) -> bool:
    """Return whether this assigns a literal number, string or tuple of them."""
    parts = ast.Constant | ast.Tuple | ast.BinOp | ast.UnaryOp | ast.operator | ast.unaryop
    value = node.value if isinstance(node, Assignment) else None
    return value is not None and all(isinstance(part, parts | ast.Load) for part in ast.walk(value))


def holds_state(node: ast.stmt, source: str) -> bool:
    """Return whether what the statement binds could remember anything between calls.

    An import, a constant and a plain function cannot.
    """
    if not isinstance(node, ast.FunctionDef):
        return not (isinstance(node, Import) or is_immutable(node))
    defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    if node.decorator_list or not all(isinstance(default, ast.Constant) for default in defaults):
        return True
    # The text rules out most functions, at a hundredth of the cost of their trees.
    return ("global" in source or "." in source) and any(
        isinstance(part, ast.Global)
        or (isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store))
        for part in ast.walk(node)
    )


def defines(node: ast.stmt, name: str) -> bool:
    """Return whether the statement binds `name` to a function or a class that it spells out."""
    node = binder(node, name)
    return isinstance(node, Definition) or isinstance(getattr(node, "value", None), ast.Lambda)


def is_stub(node: ast.stmt) -> bool:
    """Return whether this defines a function that does nothing yet, or assigns `...`."""
    if isinstance(node, Assignment):
        return isinstance(node.value, ast.Constant) and node.value.value is ...
    return isinstance(node, Function) and all(map(_is_filler, node.body))


def is_outline(node: ast.stmt) -> bool:
    """Return whether this is a class whose methods are all stubs.

    An abstract base class is one too.
    """
    methods = [member for member in getattr(node, "body", ()) if isinstance(member, Function)]
    return isinstance(node, ast.ClassDef) and bool(methods) and all(map(is_stub, methods))


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None):
            return True
        case ast.Return(ast.Constant(value)):
            return value is None or value is ...
        case ast.Return(ast.Name(name)) | ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name.startswith("NotImplemented")
    return False


def arity(node: Function) -> range:
    """Return the numbers of positional arguments that a call may give."""
    given = node.args
    most = len(given.posonlyargs) + len(given.args)
    return range(most - len(given.defaults), 256 if given.vararg else most + 1)
