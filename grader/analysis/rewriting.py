"""This module makes a copy of a student's program that reports on itself as it runs."""

import ast
import warnings
from collections.abc import Callable
from dataclasses import replace

from grader.common.program import Piece, Program


def rewrite_program(
    program: Program, transformer_for: Callable[[int], ast.NodeTransformer]
) -> Program | None:
    """Transform each piece, with a transformer made for its number. Return None if one cannot be.

    The copy has other line numbers, so nothing about it should be shown to a student.
    """
    numbers = iter(range(len(program.all_pieces)))

    def rewrite(piece: Piece) -> Piece:
        tree = transformer_for(next(numbers)).visit(ast.parse(piece.source))
        return replace(piece, source=ast.unparse(ast.fix_missing_locations(tree)))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pieces = tuple(map(rewrite, program.pieces))
            modules = {
                name: tuple(map(rewrite, module)) for name, module in program.modules.items()
            }
    except (SyntaxError, RecursionError, ValueError):  # An integer can be too long to write out.
        return None
    return replace(program, pieces=pieces, modules=modules)


def call_of(holder: str, method: str, site: int, *arguments: ast.expr) -> ast.Call:
    """Return the syntax of `holder.method(site, *arguments)`."""
    function = ast.Attribute(ast.Name(holder, ast.Load()), method, ast.Load())
    return ast.Call(function, [ast.Constant(site), *arguments], [])
