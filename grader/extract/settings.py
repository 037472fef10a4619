"""Statements that bind nothing, but set up the interpreter or a library."""

import ast
import re

from grader.extract.bindings import Definition, same_scope
from grader.extract.statements import Statement

_ALWAYS = ("setrecursionlimit", "set_int_max_str_digits", "stack_size")
_SETTER = re.compile(r"set(?!default|$)|seed$|filterwarnings$|simplefilter$")
_MAY_SET = re.compile(r"set|seed|stack_size|filter|\.\w+\s*=")
_DEFAULT_RECURSION_LIMIT = 1000


def interpreter_settings(statements: list[Statement]) -> list[Statement]:
    """Those that raise a limit. One that lowers the recursion limit again is passed over."""
    chosen = []
    highest: float = _DEFAULT_RECURSION_LIMIT
    for statement in statements:
        if not any(name in statement.source for name in _ALWAYS):
            continue
        calls = [call for call in _calls(statement) if _called(call) in _ALWAYS]
        limits = [_number(one.args[0]) for one in calls if _called(one) == _ALWAYS[0] and one.args]
        if limits and limits[-1] is not None:
            if limits[-1] <= highest:
                continue
            highest = limits[-1] if limits[-1] < 2**31 else highest
        if calls:
            chosen.append(statement)
    return chosen


def cannot_fail(setting: Statement, sys_bindings: list[Statement]) -> bool:
    """Whether this is a plain `sys.setrecursionlimit(10**6)`, which then needs no guard."""
    match setting.node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("sys"), "setrecursionlimit"), [limit])):
            imported = {one.source for one in sys_bindings} == {"import sys"}
            return imported and (_number(limit) or 2**31) < 2**31
    return False


def configured_names(statement: Statement) -> set[str]:
    """The names behind `getcontext().prec = 50`, `mp.dps = 50` or `random.seed(1)`."""
    node = statement.node
    if not isinstance(node, ast.Assign | ast.Expr) or not _MAY_SET.search(statement.source):
        return set()
    if isinstance(node, ast.Assign):
        subjects: list[ast.expr] = [one for one in node.targets if isinstance(one, ast.Attribute)]
    else:
        setters = (call for call in _calls(statement) if _SETTER.match(_called(call)))
        subjects = [call for call in setters if _called(call) not in _ALWAYS]
    names = set()
    for subject in subjects:
        while isinstance(subject, ast.Attribute | ast.Call):
            subject = subject.value if isinstance(subject, ast.Attribute) else subject.func
        if isinstance(subject, ast.Name):
            names.add(subject.id)
    return names


def _calls(statement: Statement) -> list[ast.Call]:
    if statement.node is None or isinstance(statement.node, Definition):
        return []
    values = (one.value for one in same_scope([statement.node]) if isinstance(one, ast.Expr))
    return [value for value in values if isinstance(value, ast.Call)]


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _number(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(power))):
            return float(base**power) if base <= 10 and power <= 64 else None
    return None
