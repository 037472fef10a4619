"""This module finds a line that cannot do what its author meant, to explain a wrong answer.

Each hint states a fact about the student's own code, so it is true even where that line is not the
only fault. Only the code that the failing case reaches by name is looked at.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from grader.common.program import Program
from grader.common.scopes import name_bound_by, same_scope
from grader.common.text import clip, one_line
from grader.extract.bindings import Function
from grader.extract.syntax import parse

_Loop = ast.For | ast.While
_NEW_TEXT = ("upper", "lower", "title", "capitalize", "strip", "lstrip", "rstrip", "swapcase")
_NEW_VALUE = ("sorted", "reversed", "round", "abs")
_RESIZING = ("remove", "pop", "insert")
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)[^{}]*\}")
_LONGEST_QUOTE = 60


class _Telltale(NamedTuple):
    """A `_Telltale` is a suspect line and its hint, in which `{place}` stands for that line."""

    line: int
    words: str


class _Block:
    """A `_Block` holds the statements of one function, or of a program's top level.

    `imported` are the names that the whole program imports.
    """

    def __init__(
        self, body: list[ast.stmt], imported: set[str], owner: ast.AST | None = None
    ) -> None:
        self.imported = imported
        self.statements = list(same_scope(body))
        self.nodes = [node for root in ([owner] if owner else body) for node in ast.walk(root)]
        self.loops = [loop for loop in self.statements if isinstance(loop, _Loop)]

    @cached_property
    def bound(self) -> set[str]:
        return {name for node in self.nodes if (name := name_bound_by(node))}


def telltale_hint(program: Program, steps: Iterable[str]) -> str:
    """Return a hint about the first telltale line that these steps may run, or nothing."""
    parsed = [(piece, parse(piece.source)) for piece in program.all_pieces]
    trees = [(piece, tree) for piece, tree in parsed if isinstance(tree, list)]
    statements = [list(_every_statement(tree)) for _, tree in trees]
    everything = list(chain.from_iterable(statements))
    imports = (node.names for node in everything if isinstance(node, ast.Import | ast.ImportFrom))
    imported = {alias.asname or alias.name for alias in chain.from_iterable(imports)}
    named = {program.function, *re.findall(r"\w+", " ".join(steps))}
    if program.script:
        named = _names_in(node for _, tree in trees for root in tree for node in ast.walk(root))
    reached = _reached(everything, named)
    for (piece, tree), found in zip(trees, statements, strict=True):
        functions = [node for node in found if node in reached]
        blocks = [_Block(f.body, imported, f) for f in functions if isinstance(f, Function)]
        for block in [*blocks, _Block(tree, imported)] if program.script else blocks:
            for telltale in chain.from_iterable(find(block) for find in _FINDERS):
                return telltale.words.replace("{place}", str(piece.position(telltale.line)), 1)
    return ""


def _every_statement(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """Yield the statements at any depth, which is far quicker than a walk of every node."""
    for statement in same_scope(body):
        yield statement
        if isinstance(statement, Function | ast.ClassDef):
            yield from _every_statement(statement.body)


def _names_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the names and attributes that these nodes mention."""
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in nodes}


def _reached(nodes: list[ast.AST], names: set[str]) -> set[ast.AST]:
    """Return the functions that have these names, and those that they mention in turn.

    Naming a class reaches its special methods, such as `__init__`.
    """
    by_name: dict[str, list[ast.AST]] = {}
    for node in nodes:
        if isinstance(node, Function):
            by_name.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.ClassDef):
            special = (part for part in node.body if getattr(part, "name", "").startswith("__"))
            by_name.setdefault(node.name, []).extend(special)
    reached: set[ast.AST] = set()
    waiting = list(names)
    while waiting:
        for function in by_name.pop(waiting.pop(), ()):
            reached.add(function)
            waiting += _names_in(ast.walk(function)) if by_name else ()
    return reached


def _quote(node: ast.AST) -> str:
    return f"`{clip(one_line(ast.unparse(node)), _LONGEST_QUOTE)}`"


def _value_thrown_away(block: _Block) -> Iterator[_Telltale]:
    for statement in block.statements:
        value = statement.value if isinstance(statement, ast.Expr) else None
        match value:
            case ast.Compare(left=ast.Name() | ast.Attribute() | ast.Subscript(), ops=[ast.Eq()]):
                advice = "`==` only compares. To set a value, write `=`."
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.FloorDiv()):
                advice = "Keep it with `=` or `+=`, or `return` it."
            case ast.Call(ast.Attribute(owner)) if ast.unparse(owner) in block.imported:
                continue  # It is a module's function, such as `plt.title`.
            case ast.Call(ast.Attribute(text, method)) if method in _NEW_TEXT:
                advice = (
                    f"Text never changes: `.{method}()` makes a new one. Keep it, as in "
                    f"{_quote(ast.Assign([text], value, lineno=1))}."
                )
            case ast.Call(ast.Name(function)) if function in _NEW_VALUE:
                advice = f"`{function}()` does not change what it is given. Keep its result."
            case ast.Attribute(attr="sort" | "reverse" | "clear" | "pop" | "close"):
                advice = "To call a method, put `()` after it."
            case _:
                continue
        words = f"The result of {_quote(statement)}, at {{place}}, is thrown away. {advice}"
        yield _Telltale(statement.lineno, words)


def _misspelt_variable(block: _Block) -> Iterator[_Telltale]:
    names = [node for node in block.nodes if isinstance(node, ast.Name)]
    declared = (node.names for node in block.nodes if isinstance(node, ast.Global | ast.Nonlocal))
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}.union(*declared)
    for statement in block.statements:
        match statement:
            case ast.Assign([ast.Name(name)]) if name not in read:
                for meant in get_close_matches(name, sorted(read & block.bound), 1, 0.75):
                    # Names such as `side1` and `side2` are meant to differ.
                    if name.rstrip("0123456789") != meant.rstrip("0123456789"):
                        words = f"`{name}` is set at {{place}} and never used."
                        yield _Telltale(statement.lineno, f"{words} Did you mean `{meant}`?")


def _always_returns(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return _always_returns(last.body) and _always_returns(last.orelse)
    return isinstance(last, ast.Return)


def _loop_of_one_round(block: _Block) -> Iterator[_Telltale]:
    for loop in block.loops:
        can_repeat = any(isinstance(part, ast.Continue) for part in same_scope(loop.body))
        if _always_returns(loop.body) and not can_repeat:
            yield _Telltale(
                loop.lineno,
                "The loop at {place} always reaches a `return` in its first round, so it never "
                "goes round again. A `return` that is meant for after the loop must line up with "
                f"the `{type(loop).__name__.lower()}`.",
            )


def _restarted_total(block: _Block) -> Iterator[_Telltale]:
    """Find a total that each round starts afresh, adds to once and leaves for after the loop."""
    for loop in block.loops:
        if not any(isinstance(statement, ast.Assign) for statement in loop.body):
            continue
        inside = [node for statement in loop.body for node in ast.walk(statement)]
        inner_loops = (node for node in inside if isinstance(node, _Loop))
        nested = {node for inner in inner_loops for node in ast.walk(inner)}
        for statement in loop.body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Constant(0 | 1 | "") | ast.List([])):
                    additions = [node for node in inside if _adds_to(node, name)]
                    is_only_added_to = _mentions(name, loop.body) == 1 + _mentions(name, additions)
                    if additions and is_only_added_to and nested.isdisjoint(additions):
                        yield _Telltale(
                            statement.lineno,
                            f"{_quote(statement)}, at {{place}}, is inside the loop, so every "
                            "round starts it afresh. Move it above the loop.",
                        )


def _adds_to(node: ast.AST, name: str) -> bool:
    match node:
        case ast.AugAssign(ast.Name(target)):
            return target == name
        case ast.Call(ast.Attribute(ast.Name(target), "append")):
            return target == name
        case ast.Assign([ast.Name(target)], ast.BinOp(ast.Name(left))):
            return target == left == name
    return False


def _mentions(name: str, roots: Iterable[ast.AST]) -> int:
    """Count how often this name appears in these nodes."""
    return sum(getattr(node, "id", "") == name for root in roots for node in ast.walk(root))


def _list_changed_in_its_loop(block: _Block) -> Iterator[_Telltale]:
    for loop in block.loops:
        if not (isinstance(loop, ast.For) and isinstance(loop.iter, ast.Name)):
            continue
        statements = list(same_scope(loop.body))
        if any(isinstance(statement, ast.Break | ast.Return) for statement in statements):
            continue
        for statement in statements:
            match statement:
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(items), method))) if (
                    items == loop.iter.id and method in _RESIZING
                ):
                    yield _Telltale(
                        statement.lineno,
                        f"`{items}` changes length at {{place}} while the loop goes through it, so "
                        f"the loop loses its place. Loop over a copy: `list({items})`.",
                    )


def _condition_always_true(block: _Block) -> Iterator[_Telltale]:
    for statement in block.statements:
        match statement.test if isinstance(statement, ast.If | ast.While) else None:
            case ast.BoolOp(
                ast.Or(), [ast.Compare(left, [ast.Eq()], [first]), *_, ast.Constant(value) as last]
            ) if value:
                meant = ast.Compare(left, [ast.In()], [ast.Tuple([first, last])])
                yield _Telltale(
                    statement.lineno,
                    f"The condition at {{place}} is always true, since `or` takes {_quote(last)} "
                    f"by itself. To allow several values, write {_quote(meant)}.",
                )


def _missing_f(block: _Block) -> Iterator[_Telltale]:
    """Find text that has a variable in braces, but lacks the `f` of an f-string."""
    if "format" in _names_in(block.nodes):
        return
    for statement in block.statements:
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), values)):
                pass
            case ast.Return(ast.Constant() as value):
                values = [value]
            case _:
                continue
        for text in (value for value in values if isinstance(value, ast.Constant)):
            if block.bound.intersection(_PLACEHOLDER.findall(str(text.value))):
                yield _Telltale(
                    text.lineno,
                    "The text at {place} is used just as it stands, braces included. To fill in "
                    "the values, put `f` before its opening quote.",
                )


_FINDERS: tuple[Callable[[_Block], Iterator[_Telltale]], ...] = (
    _loop_of_one_round,
    _value_thrown_away,
    _condition_always_true,
    _missing_f,
    _restarted_total,
    _list_changed_in_its_loop,
    _misspelt_variable,
)
