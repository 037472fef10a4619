"""Small changes to a solution's source, each a slip that a student could make."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

SPARED = "pragma: no mutate"

_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.FloorDiv),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.BitXor: (ast.BitOr,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list")


@dataclass(frozen=True)
class Mutant:
    """`before` and `after` are the lines that differ, starting at `line`."""

    source: str
    line: int
    before: list[str]
    after: list[str]

    @property
    def diff(self) -> list[str]:
        return [f"- {text}" for text in self.before] + [f"+ {text}" for text in self.after]


def mutants(source: str, *names: str) -> list[Mutant]:
    """Of `names` and the code that they use, or with none of the whole file, in line order."""
    lines = source.split("\n")
    found = {}
    tree = ast.parse(source)
    for statement in _used_by(set(names), tree) if names else tree.body:
        for node in _behaviour(statement):
            if SPARED not in lines[node.lineno - 1]:
                for changed in _changes(node):
                    mutant = _splice(lines, node, changed)
                    found[mutant.source] = mutant
    return sorted(found.values(), key=lambda mutant: mutant.line)


def _used_by(wanted: set[str], tree: ast.Module) -> list[ast.stmt]:
    def names(node: ast.AST) -> set[str]:
        return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}

    def defined(statement: ast.stmt) -> set[str]:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            return {statement.name}
        if isinstance(statement, ast.Assign):
            return set().union(*map(names, statement.targets))
        return names(statement.target) if isinstance(statement, ast.AnnAssign) else set()

    while True:
        used = [statement for statement in tree.body if defined(statement) & wanted]
        more = wanted.union(*map(names, used))
        if more == wanted:
            return used
        wanted = more


def _behaviour(node: ast.AST) -> Iterator[ast.expr | ast.AugAssign]:
    """Leaves out docstrings, annotations and messages, which no answer depends on."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_docstring or isinstance(node, (ast.Raise, ast.Assert, ast.JoinedStr, ast.pattern)):
        return
    if isinstance(node, (ast.expr, ast.AugAssign)):
        yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in _NOT_BEHAVIOUR:
                yield from _behaviour(child)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)):
        yield from (_with(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))
    if isinstance(node, ast.BoolOp):
        yield from node.values
    elif isinstance(node, ast.Compare):
        for k, operator in enumerate(node.ops):
            for other in _OPERATORS[type(operator)]:
                yield _with(node, ops=[*node.ops[:k], other(), *node.ops[k + 1 :]])
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.IfExp):
        yield _with(node, body=node.orelse, orelse=node.body)
    elif isinstance(node, ast.Constant):
        yield from map(ast.Constant, _other_constants(node.value))
    elif isinstance(node, (ast.Tuple, ast.List, ast.Set)) and len(node.elts) > 2:
        if all(isinstance(item, ast.Constant) for item in node.elts):
            yield from (_with(node, elts=fewer) for fewer in (node.elts[1:], node.elts[:-1]))
    elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        for end in ("lower", "upper"):
            for moved in _off_by_one(getattr(node.slice, end)):
                yield _with(node, slice=_with(node.slice, **{end: moved}))
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        yield from _changed_calls(node, node.func.id)


def _changed_calls(call: ast.Call, name: str) -> Iterator[ast.AST]:
    if name in _OPPOSITES:
        yield _with(call, func=ast.Name(_OPPOSITES[name], ast.Load()))
    if name == "range":
        for k, bound in enumerate(call.args[:2]):
            for moved in _off_by_one(bound):
                yield _with(call, args=[*call.args[:k], moved, *call.args[k + 1 :]])
        if len(call.args) == 1:
            yield _with(call, args=[ast.Constant(1), *call.args])


def _off_by_one(bound: ast.expr | None) -> list[ast.expr]:
    """Not for a bound that ends in a constant: that is changed in any case."""
    last = bound.right if isinstance(bound, ast.BinOp) else bound
    if bound is None or isinstance(last, (ast.Constant, ast.Starred)):
        return []
    return [ast.BinOp(bound, operator, ast.Constant(1)) for operator in (ast.Add(), ast.Sub())]


def _other_constants(value: object) -> list[bool | float | str]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, (int, float)):
        return [value + 1, value - 1]
    return [f"{value}?"] if isinstance(value, str) else []


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _splice(lines: list[str], node: ast.expr | ast.AugAssign, changed: ast.AST) -> Mutant:
    """Only the node's own text is replaced, so that the diff shows the author's lines."""
    first, end = node.lineno - 1, node.end_lineno or node.lineno
    head = lines[first].encode()[: node.col_offset].decode()
    tail = lines[end - 1].encode()[node.end_col_offset :].decode()

    def source(text: str) -> str:
        return "\n".join([*lines[:first], head + text + tail, *lines[end:]])

    text = ast.unparse(changed)
    if isinstance(node, ast.expr) and _shape(source(text)) != _shape(source(f"({text})")):
        text = f"({text})"
    return Mutant(source(text), node.lineno, lines[first:end], [head + text + tail])


def _shape(source: str) -> str | None:
    try:
        return ast.dump(ast.parse(source))
    except SyntaxError:
        return None
