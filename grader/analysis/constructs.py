"""This module finds where code uses a construct that a course may ban or demand."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from grader.analysis.source import PieceScope, Source, called_name, last_name, tests_module_name
from grader.analysis.watching import WatchPoint
from grader.common.program import Position
from grader.rubric.criterion import Construct

_FOR = (ast.For, ast.AsyncFor)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# The words for each construct, and the syntax that is one.
CONSTRUCTS: dict[Construct, tuple[str, tuple[type[ast.AST], ...]]] = {
    "for": ("A `for` loop", _FOR),
    "while": ("A `while` loop", (ast.While,)),
    "comprehension": ("A comprehension", _COMPREHENSIONS),
    "loop": ("A loop or comprehension", (*_FOR, ast.While, *_COMPREHENSIONS)),
    "recursion": ("Recursion", ()),
    "lambda": ("`lambda`", (ast.Lambda,)),
    "nested_function": ("A function inside a function", (ast.FunctionDef, ast.AsyncFunctionDef)),
    "class": ("A class", (ast.ClassDef,)),
    "if": ("`if`", (ast.If, ast.IfExp, ast.comprehension)),
    "match": ("`match`", (ast.Match,)),
    "break": ("`break`", (ast.Break,)),
    "continue": ("`continue`", (ast.Continue,)),
    "try": ("`try`", (ast.Try, getattr(ast, "TryStar", ast.Try))),
    "raise": ("`raise`", (ast.Raise,)),
    "assert": ("`assert`", (ast.Assert,)),
    "with": ("`with`", (ast.With, ast.AsyncWith)),
    "yield": ("`yield`", (ast.Yield, ast.YieldFrom)),
    "global": ("`global`", (ast.Global,)),
    "nonlocal": ("`nonlocal`", (ast.Nonlocal,)),
    "import": ("`import`", (ast.Import, ast.ImportFrom)),
    "assignment": ("An assignment", (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.NamedExpr)),
    "slice": ("A slice", (ast.Slice,)),
    "f_string": ("An f-string", (ast.JoinedStr,)),
}
_DISPLAYS = (ast.List, ast.Set, ast.Dict, ast.Tuple, *_COMPREHENSIONS)
_CONTAINERS = ("list", "set", "dict", "deque", "defaultdict", "Counter", "OrderedDict", "super")


class Found(NamedTuple):
    """`Found` says where a construct stands.

    It is not `sure` if that depends on an object's type, which reading cannot tell.
    """

    position: Position
    sure: bool = True


class _Call(NamedTuple):
    caller: PieceScope
    called: PieceScope
    found: Found
    site: WatchPoint


class Requirement(NamedTuple):
    """A `Requirement` has the sites to watch for something that must run, and tests if it did."""

    sites: list[WatchPoint]
    is_met_by: Callable[[frozenset[WatchPoint]], bool]

    @classmethod
    def any_of(cls, sites: list[WatchPoint]) -> "Requirement":
        return cls(sites, lambda seen: not seen.isdisjoint(sites))


def find_construct(construct: Construct, source: Source) -> Found | None:
    """Return where the construct first stands in the code, whether or not it runs."""
    if construct == "recursion":
        calls = list(_calls_between_functions(source))
        return _find_cycle([call for call in calls if call.found.sure]) or _find_cycle(
            calls, sure=False
        )
    for site in _sites_of(construct, source):
        return Found(source.position(site.piece, getattr(site.node, "lineno", 1)))
    return None


def requirement_of(construct: Construct, source: Source) -> Requirement:
    """Return what must be seen, as the code runs, for the construct to count as used."""
    if construct != "recursion":
        return Requirement.any_of(list(_sites_of(construct, source)))
    calls, entries = (
        [call for call in _calls_between_functions(source) if call.found.sure],
        reentries(source),
    )

    def recursed(seen: frozenset[WatchPoint]) -> bool:
        # A cache may answer every call that a function makes to itself, so the calls count too.
        made = [call for call in calls if call.site in seen]
        return not seen.isdisjoint(entries) or _find_cycle(made) is not None

    return Requirement([*entries, *(call.site for call in calls)], recursed)


def reentries(source: Source) -> list[WatchPoint]:
    """Return the sites at which recursion shows, however a function reaches itself."""
    functions = source.functions.values()
    return [WatchPoint(scope.piece, scope.node, "reentered") for scope in functions if scope.node]


def _sites_of(construct: Construct, source: Source) -> Iterator[WatchPoint]:
    kinds = CONSTRUCTS[construct][1]
    for node, scope in source.nodes:
        if not isinstance(node, kinds) or tests_module_name(node):
            continue
        is_in_a_function = scope.node or (scope.parent and scope.parent.node)
        if construct == "nested_function" and not is_in_a_function:
            continue
        for part in node.ifs if isinstance(node, ast.comprehension) else [node]:
            yield WatchPoint(scope.piece, part)


def _calls_between_functions(source: Source) -> Iterator[_Call]:
    """Yield the calls that the student's functions may make to one another.

    Passing a function on counts as calling it.
    """
    named: dict[str, list[PieceScope]] = defaultdict(list)
    members: dict[str, list[PieceScope]] = defaultdict(list)
    for function in source.scopes.values():
        if function.node and function.name and (home := function.parent):
            if not home.is_class:
                named[home.place(function.name)].append(function)
                continue
            members[function.name].append(function)
            if function.name == "__init__":
                named[home.place(home.name)].append(function)
    # A method of one of these is not the student's, whatever its name.
    foreign = {alias.asname or alias.name for alias, _ in source.all(ast.alias)}
    for node, _ in source.nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and _is_container(node.value):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            foreign.update(map(last_name, targets))

    for call, scope in source.all(ast.Call):
        caller = scope
        while caller.parent and not caller.name:
            caller = caller.parent
        position, site = source.position(scope.piece, call.lineno), WatchPoint(scope.piece, call)
        for target in (call.func, *call.args, *(keyword.value for keyword in call.keywords)):
            name, receiver = last_name(target), getattr(target, "value", None)
            if isinstance(target, ast.Name):
                for called in named.get(scope.place(name), ()):
                    if target is call.func or called.name != "__init__":
                        yield _Call(caller, called, Found(position), site)
                # `len(self.rest)` may reach `__len__`.
                name, receiver = f"__{name}__", next(iter(call.args), None)
            if receiver is None or _is_container(receiver) or last_name(receiver) in foreign:
                continue
            for called in members.get(name, ()):
                itself = isinstance(receiver, ast.Name) and receiver.id in ("self", "cls")
                by_class = called.parent is not None and last_name(receiver) == called.parent.name
                sure = by_class or (itself and called.parent is caller.parent)
                yield _Call(caller, called, Found(position, sure), site)


def _is_container(node: ast.AST | None) -> bool:
    while isinstance(node, ast.BinOp):
        node = node.left
    return isinstance(node, _DISPLAYS) or (
        isinstance(node, ast.Call) and called_name(node) in _CONTAINERS
    )


def _find_cycle(calls: list[_Call], sure: bool = True) -> Found | None:
    """Return a call that lies on a cycle of these calls, if there is one."""
    graph: TopologicalSorter[PieceScope] = TopologicalSorter()
    for call in calls:
        graph.add(call.called, call.caller)
    try:
        graph.prepare()
    except CycleError as error:
        first = tuple(error.args[1][:2])
        return next(call.found._replace(sure=sure) for call in calls if call[:2] == first)
    return None
