"""grader's rules of scope, checked against Python's own."""

import ast
import inspect
import json.decoder
import symtable
import textwrap

import pytest

from grader.common.scopes import Scope, bound_names, names_visible_at, walk, walrus_targets

AWKWARD = """
def outer(a, /, b=default, *rest, c, **more):
    global counter
    counter = shadowed = a
    def inner():
        nonlocal shadowed
        shadowed += step
        return [(last := item) for item in rest if item > limit], last, item
    class Box(base):
        size = b
        def area(self):
            return size, self, c
    try:
        import os.path as tools, sys
    except problem as error:
        return error, tools, sys
    match more:
        case {"k": [first, *others], **remainder}:
            return first, others, remainder, [row for row in row]
    return lambda a, k=k: (a, k, counter, Box, inner)
"""


def globals_by_python(table):
    found = {
        symbol.get_name()
        for symbol in table.get_symbols()
        if symbol.is_referenced() and (symbol.is_global() or table.get_type() == "module")
    }
    return found.union(*map(globals_by_python, table.get_children()))


@pytest.mark.parametrize("source", [AWKWARD, *map(inspect.getsource, [textwrap, json.decoder])])
def test_a_function_reads_the_globals_that_python_says_it_does(source):
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for function in functions[:1] if source == AWKWARD else functions:
        nodes = list(walk(function, Scope()))
        ours = {
            node.id
            for node, scope in nodes
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
            if scope.is_global(node.id)
        }
        theirs = globals_by_python(symtable.symtable(ast.unparse(function), "a.py", "exec"))
        assert ours == theirs - {"__class__"}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("a, (b, *c) = d.e = f[0] = 1", "a b c"),
        ("import a.b, c as d", "a d"),
        ("if x:\n def a(b): c = 1\nelse:\n with y as d: e: int = 1", "a d e"),
        ("match x:\n case [a, *b]: c = 1", "a b c"),
        ("x += 1", ""),
        ("x: int", ""),
        ("print([(a := b) for b in c], lambda: (d := 1))", "a"),
    ],
)
def test_the_names_that_a_statement_binds(source, names):
    (statement,) = ast.parse(source).body
    assert bound_names(statement) | walrus_targets(statement) == set(names.split())


def test_another_function_s_variables_are_not_visible():
    statements = ast.parse("def f(a):\n b = 1\ndef g(c):\n return c").body
    assert names_visible_at(statements, 2) == {"f", "g", "a", "b"}
