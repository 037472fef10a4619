"""This module makes single edits to source, for the mutants of `verify` and for `fixes`."""

import ast
import copy
import re
from collections.abc import Iterator
from itertools import accumulate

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
    ast.LtE: (ast.Lt, ast.Gt, ast.Eq),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt, ast.Eq),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list")
_TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|\w+|[-+*/%<>=!&|^]+|\S""")
# From the loosest to the tightest. Anything else needs no brackets.
_PRECEDENCE: tuple[tuple[type[ast.AST], ...], ...] = (
    (ast.Tuple, ast.NamedExpr, ast.Lambda, ast.IfExp),
    (ast.Or,),
    (ast.And,),
    (ast.Not,),
    (ast.Compare,),
    (ast.BitOr, ast.BitXor, ast.BitAnd, ast.LShift, ast.RShift),
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult),
    (ast.USub, ast.UAdd, ast.Invert),
    (ast.Pow,),
)

Located = ast.expr | ast.stmt | ast.arg
Changeable = ast.expr | ast.AugAssign | ast.Continue


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def spelt(node: ast.AST) -> str:
    """Write a node as `ast.unparse` does, but without double brackets around a generator."""
    text = ast.unparse(node)
    for part in ast.walk(node) if " for " in text else ():
        if isinstance(part, ast.GeneratorExp):
            text = text.replace(f"({ast.unparse(part)})", ast.unparse(part))
    return text


class EditableSource:
    """An `EditableSource` is Python text with its tree. An edit to it keeps the layout."""

    def __init__(self, text: str) -> None:
        self.text, self.tree, self.lines = text, ast.parse(text), text.split("\n")
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def span(self, node: Located) -> tuple[int, int]:
        """Return where a node starts and ends, counted in characters of the text."""

        def offset(line: int, in_bytes: int) -> int:
            return self._starts[line - 1] + len(self.lines[line - 1].encode()[:in_bytes].decode())

        end = offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return offset(node.lineno, node.col_offset), end

    def of(self, node: Located) -> str:
        """Return a node's text, as it was written."""
        start, end = self.span(node)
        return self.text[start:end]

    def put(self, node: Located, new: str) -> str:
        """Return the whole text, with `new` in the place of `node`."""
        start, end = self.span(node)
        head, tail = self.text[:start], self.text[end:]
        enclosed = head.endswith("(") and tail.startswith(")")
        if isinstance(node, ast.expr) and not enclosed and self._needs_brackets(node, new):
            new = f"({new})"
        new = in_the_layout_of(self.text[start:end], new)
        return head + " " * _run_together(head, new) + new + " " * _run_together(new, tail) + tail

    def _needs_brackets(self, node: ast.expr, new: str) -> bool:
        parent = self.parents[node]
        is_operand = isinstance(parent, ast.BinOp | ast.BoolOp | ast.UnaryOp | ast.Compare)
        is_base = isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is node
        if not (is_operand or is_base):
            return False
        own, outer = _precedence(ast.parse(f"({new})", mode="eval").body), _precedence(parent)
        is_leftmost = isinstance(parent, ast.BinOp) and parent.left is node
        joins = is_base or isinstance(parent, ast.BoolOp) or is_leftmost
        return own < outer or (own == outer and not joins)


def _precedence(node: ast.AST) -> int:
    """Rank how tightly an expression binds, from 0 for the loosest."""
    kind = type(getattr(node, "op", node))
    return next((k for k, kinds in enumerate(_PRECEDENCE) if kind in kinds), len(_PRECEDENCE))


def _run_together(left: str, right: str) -> bool:
    return bool(re.fullmatch(r"\w\w", left[-1:] + right[:1]))


def in_the_layout_of(old: str, new: str) -> str:
    """Return `new` with the spacing and quotes of `old`, as far as their tokens agree."""
    quoted = {f"'{token[1:-1]}'": token for token in tokens(old) if token[0] == '"'}
    new = _TOKEN.sub(lambda found: quoted.get(found[0], found[0]), new) if quoted else new
    ours, theirs = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    most = min(len(ours), len(theirs))

    def agree(at: int) -> bool:
        return ours[at][0] == theirs[at][0]

    front = next((k for k in range(most) if not agree(k)), most)
    back = next((k for k in range(most - front) if not agree(-1 - k)), most - front)
    # One token for another keeps the spaces around it too.
    swapped = len(ours) == len(theirs) == front + back + 1

    def middle(found: list[re.Match[str]], length: int) -> tuple[int, int]:
        if swapped and ours[front][0].isalpha() == theirs[front][0].isalpha():
            return found[front].span()
        return found[front - 1].end() if front else 0, found[-back].start() if back else length

    (start, end), (first, last) = middle(ours, len(old)), middle(theirs, len(new))
    return old[:start] + new[first:last] + old[end:]


def is_remark(node: ast.AST) -> bool:
    """Return whether a node is a docstring, a comment written as a string, or `...`."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def behaviour(node: ast.AST) -> Iterator[Changeable]:
    """Yield the parts that an answer can depend on: not docstrings, types or messages."""
    if is_remark(node) or isinstance(node, (ast.Raise, ast.Assert, ast.JoinedStr, ast.pattern)):
        return
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "input":
        yield node  # Its argument is only a prompt.
        return
    if isinstance(node, Changeable):
        yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in _NOT_BEHAVIOUR:
                yield from behaviour(child)


def slips(node: ast.AST) -> Iterator[ast.AST]:
    """Yield what `node` would be after one slip. Each of these also undoes a slip."""
    if isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)):
        yield from (_copy_with(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))
    if isinstance(node, ast.BoolOp):
        yield from node.values
    elif isinstance(node, ast.Compare):
        for k, operator in enumerate(node.ops):
            for other in _OPERATORS[type(operator)]:
                yield _copy_with(node, ops=[*node.ops[:k], other(), *node.ops[k + 1 :]])
        yield from _with_a_letter_fewer(node)
    elif isinstance(node, ast.Continue):
        yield ast.Break()
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.IfExp):
        yield _copy_with(node, body=node.orelse, orelse=node.body)
    elif isinstance(node, ast.Constant):
        yield from map(ast.Constant, _other_constants(node.value))
    elif isinstance(node, (ast.Tuple, ast.List, ast.Set)) and len(node.elts) > 2:
        if all(isinstance(item, ast.Constant) for item in node.elts):
            yield from (_copy_with(node, elts=fewer) for fewer in (node.elts[1:], node.elts[:-1]))
    elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        for end in ("lower", "upper"):
            for moved in _off_by_one(getattr(node.slice, end)):
                yield _copy_with(node, slice=_copy_with(node.slice, **{end: moved}))
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        yield from _changed_calls(node, node.func.id)
    elif text := before_changing_case(node):
        yield text


def before_changing_case(node: ast.AST) -> ast.expr | None:
    """Return the `text` of a call such as `text.lower()`, and None for any other node."""
    match node:
        case ast.Call(func=ast.Attribute(value=text, attr="lower" | "upper" | "casefold")):
            return text
    return None


def _with_a_letter_fewer(test: ast.Compare) -> Iterator[ast.AST]:
    """Yield a test such as `c in "aeiou"` without its first letter, and without its last."""
    match test:
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Constant(str(letters))]):
            for fewer in (letters[1:], letters[:-1]) if len(letters) > 2 else ():
                yield _copy_with(test, comparators=[ast.Constant(fewer)])


def _changed_calls(call: ast.Call, name: str) -> Iterator[ast.AST]:
    if name in _OPPOSITES:
        yield _copy_with(call, func=ast.Name(_OPPOSITES[name], ast.Load()))
    if name in ("min", "max", "sorted"):
        for left_out in call.keywords:
            yield _copy_with(call, keywords=[k for k in call.keywords if k is not left_out])
    if name == "range":
        for k, bound in enumerate(call.args[:2]):
            for moved in _off_by_one(bound):
                yield _copy_with(call, args=[*call.args[:k], moved, *call.args[k + 1 :]])
        if len(call.args) == 1:
            yield _copy_with(call, args=[ast.Constant(1), *call.args])


def _off_by_one(bound: ast.expr | None) -> list[ast.expr]:
    """Return a bound plus and minus 1, unless it ends in a constant, which `slips` changes."""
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


def _copy_with(node: ast.AST, **fields: object) -> ast.AST:
    """Return a copy of a node with some of its fields changed."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
