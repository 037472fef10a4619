"""The global names that a top-level statement reads and plainly changes."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from grader.extract.bindings import BUILTINS, Function, Import, imported_name

_CHANGING = frozenset({"append", "extend", "add", "update", "setdefault", "pop", "register"})
_LEAVE_ARGUMENTS = BUILTINS - {"setattr"}
_ONLY_PARTS = frozenset({ast.BinOp, ast.Compare, ast.Tuple, ast.If, ast.IfExp, ast.Return})
_CALL_THEIR_FIRST = frozenset({"map", "filter", "reduce", "defaultdict"})


@dataclass(eq=False, repr=False)
class Uses:
    """`now` is as the statement runs, and `later` is when the functions in it are called.

    `calls` has the numbers of arguments that a name is called with, where they can be counted.
    `sets` are changed at once by a store, and `handles` by a call whose result is thrown away.
    `stores` are all that it may bind, at once or by `global`. It `patches` an attribute of
    something other than `self`.
    """

    now: set[str] = field(default_factory=set)
    later: set[str] = field(default_factory=set)
    calls: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    sets: set[str] = field(default_factory=set)
    handles: set[str] = field(default_factory=set)
    changes_later: set[str] = field(default_factory=set)
    stores: set[str] = field(default_factory=set)
    imports: list[Import] = field(default_factory=list)
    functions: int = 0
    makes_calls: bool = False
    patches: bool = False


@dataclass(eq=False, repr=False)
class _Frame:
    """A scope. The module and a class are `in_order`: a name is global until they bind it."""

    parent: "_Frame | None"
    deferred: bool = False
    in_order: bool = False
    stores: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    sets: set[str] = field(default_factory=set)
    handles: set[str] = field(default_factory=set)

    def is_global(self, name: str) -> bool:
        frame: _Frame | None = self
        while frame and name not in frame.declared:
            if not frame.in_order and name in frame.stores:
                return False
            frame = frame.parent
        return True


def uses_of(node: ast.stmt) -> Uses:
    uses = Uses()
    frames = [_Frame(None, in_order=True)]
    # The walk keeps its own stack, as a tree may be very deep.
    waiting: list[tuple[Any, _Frame]] = [(node, frames[0])]
    while waiting:
        current, frame = waiting.pop()
        if type(current) is ast.Name:
            if type(current.ctx) is not ast.Load:
                frame.stores.add(current.id)
            elif not (frame.in_order and current.id in frame.stores):
                frame.reads.add(current.id)
        elif current is not None and current._fields and type(current) is not ast.Constant:
            if type(current) in _ONLY_PARTS:
                waiting += [(one, frame) for one in ast.iter_child_nodes(current)][::-1]
            else:
                _note(current, frame, uses)
                waiting += reversed(_children(current, frame, frames))
    for frame in frames:
        reads, sets, handles = (
            set(filter(frame.is_global, names))
            for names in (frame.reads, frame.sets | (frame.declared & frame.stores), frame.handles)
        )
        uses.stores |= frame.stores & frame.declared if frame.parent else frame.stores
        if frame.deferred:
            uses.later |= reads
            uses.changes_later |= sets | handles
        else:
            uses.now |= reads
            uses.sets |= sets
            uses.handles |= handles
    return uses


def _note(node: ast.AST, frame: _Frame, uses: Uses) -> None:
    match node:
        case ast.Call(callee, given, keywords):
            uses.makes_calls |= not frame.deferred
            called = [one.value for one in keywords if one.arg in ("key", "dtype")]
            if isinstance(callee, ast.Name):
                countable = not keywords and ast.Starred not in map(type, given)
                uses.calls[callee.id].update([len(given)] * countable)
                called += given[:1] if callee.id in _CALL_THEIR_FIRST else ()
                called += given[1:] if callee.id == "isinstance" else ()
            for one in called:
                uses.calls.setdefault(getattr(one, "id", ""), set())
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            frame.sets.add(_root(node))
            uses.patches |= isinstance(node, ast.Attribute) and _root(node) != "self"
        case ast.Attribute(attr=method) if method in _CHANGING:
            frame.handles.add(_root(node))
        case ast.Expr(ast.Call(ast.Attribute() as method)):
            frame.handles.add(_root(method))
        case ast.Expr(ast.Call(ast.Name(name), given)) if name not in _LEAVE_ARGUMENTS:
            frame.handles.update(map(_root, given))
        case ast.AugAssign(ast.Name(name)):
            frame.sets.add(name)
        case ast.Import() | ast.ImportFrom():
            uses.imports.append(node)
            frame.stores.update(map(imported_name, node.names))
        case ast.Global(names):
            frame.declared.update(names)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            uses.functions += 1
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            frame.stores.add(name)


def _children(node: ast.AST, frame: _Frame, frames: list[_Frame]) -> list[tuple[Any, _Frame]]:
    """The parts of `node` in the order in which they run, each with its scope."""
    inner, within = frame, list[Any]()
    here: list[Any]
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            given = node.args
            everyone = [*given.posonlyargs, *given.args, *given.kwonlyargs]
            everyone += filter(None, (given.vararg, given.kwarg))
            inner = _Frame(frame, deferred=True, stores={one.arg for one in everyone})
            here = [*given.defaults, *given.kw_defaults, *(one.annotation for one in everyone)]
            if isinstance(node, Function):
                here += [node.returns, *_decorated(node)]
            within = node.body if isinstance(node.body, list) else [node.body]
        case ast.ClassDef():
            inner, within = _Frame(frame, frame.deferred, in_order=True), node.body
            here = [*node.bases, *node.keywords, *_decorated(node)]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            inner, here = _Frame(frame, frame.deferred), [node.generators[0].iter]
            within = list(ast.iter_child_nodes(node))
        case ast.Assign(targets, value):
            here = [value, *targets]
        case ast.AugAssign(ast.Name(name) as target, _, value):
            here = [ast.Name(name, ast.Load()), value, target]
        case ast.AnnAssign(target, annotation, value):
            # The annotation of a local variable is never evaluated.
            here = [value, annotation if frame.in_order else None, target]
        case ast.For() | ast.AsyncFor():
            here = [node.iter, node.target, *node.body, *node.orelse]
        case _:
            here = list(ast.iter_child_nodes(node))
    if inner is not frame:
        frames.append(inner)
    return [(one, inner) for one in within] + [(one, frame) for one in here]


def _decorated(node: Function | ast.ClassDef) -> list[ast.expr]:
    calls = (ast.Call(decorator, [], []) for decorator in node.decorator_list)
    return [*calls, ast.Name(node.name, ast.Store())]


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return getattr(node, "id", "")
