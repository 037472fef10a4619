"""The ways in which code can use a name, and what well-known calls do with their values."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


CHANGING = _names(
    "append appendleft extend extendleft insert add update setdefault pop popleft popitem remove "
    "discard clear sort reverse rotate fill resize put push register subtract move_to_end "
    "__setitem__"
)
READING = _names(
    "get items keys values index count copy tolist item sum min max mean any all astype dot join "
    "format split strip lower upper startswith endswith most_common bit_length cache_info "
    "cache_clear head plot"
)
CHANGE_FIRST_ARGUMENT = _names(
    "setattr next heappush heappop heapify insort insort_left insort_right shuffle setitem "
    "fill_diagonal copyto"
)
CALL_THEIR_ARGUMENTS = frozenset({"map", "filter", "reduce", "defaultdict", "isinstance"})
HARMLESS = _names(
    "print display len range sum min max sorted list tuple set dict str repr int float abs any "
    "all enumerate zip reversed isinstance plt"
)


@dataclass(eq=False, repr=False)
class Usage:
    """Global names, by what is done with them.

    `calls` are called by name; `invokes` adds those whose methods are called and those handed to
    a call. `methods` are (name, method) and `passes` are (name, callee), either of which may
    change the value. `assigns` are given a new value with `global` or `+=`.
    """

    reads: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    invokes: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    assigns: set[str] = field(default_factory=set)
    methods: set[tuple[str, str]] = field(default_factory=set)
    passes: set[tuple[str, str]] = field(default_factory=set)


@dataclass(eq=False, repr=False)
class Effects:
    """`aliases` maps a name bound here to the names whose values it may share."""

    now: Usage = field(default_factory=Usage)
    later: Usage = field(default_factory=Usage)
    aliases: dict[str, set[str]] = field(default_factory=dict)
    attributes: set[str] = field(default_factory=set)
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)
    changes_arguments: bool = False
    functions: int = 0


@dataclass(eq=False, repr=False)
class Scope:
    """`in_order` scopes (the module, a class) see a global until they have bound the name."""

    parent: "Scope | None"
    deferred: bool = False
    in_order: bool = False
    is_comprehension: bool = False
    parameters: set[str] = field(default_factory=set)
    stores: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    aliases: dict[str, set[str]] = field(default_factory=dict)
    used: Usage = field(default_factory=Usage)

    def owner(self, name: str) -> "Scope | None":
        """The function or comprehension to which `name` is local, if any."""
        scope: Scope | None = self
        while scope and name not in scope.declared:
            if not scope.in_order and name in scope.stores:
                return scope
            scope = scope.parent
        return None


def roots(node: ast.AST | None) -> Iterator[str]:
    """The names whose values an expression may be, be part of, or hold."""
    waiting = [node]
    while waiting:
        match waiting.pop():
            case ast.Name(id=name):
                yield name
            case ast.Attribute(value=inner) | ast.Subscript(value=inner) | ast.Starred(value=inner):
                waiting.append(inner)
            case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Dict(values=parts):
                waiting.extend(parts)
            case ast.BoolOp(values=parts):
                waiting.extend(parts)
            case ast.IfExp(body=first, orelse=second):
                waiting += (first, second)
            case ast.Call(ast.Attribute(inner, "get" | "setdefault" | "values" | "items")):
                waiting.append(inner)
            case ast.Call(ast.Name(name), parts) if name[0].isupper() or name in (
                "enumerate",
                "zip",
            ):
                waiting.extend(parts)
