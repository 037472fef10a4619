"""This module names the loop that a run was in when it met a limit."""

import ast
from collections.abc import Sequence

from grader.common.feedback import Remark, hint
from grader.common.program import Piece, Program
from grader.common.text import clip, one_line
from grader.extract.syntax import parse
from grader.sandbox.case import Frames

_Loop = tuple[Piece, ast.While | ast.For]


def loop_remarks(samples: Sequence[Frames], program: Program) -> tuple[Remark, ...]:
    """Name the innermost `while` loop that every sample lies in, or else the outermost `for`.

    Which line of a loop a sample meets is luck, and feedback must be the same every time.
    """
    around = [_loops_around(frames, program) for frames in samples]
    loops = [loop for loop in around[0] if all(loop in other for other in around)] if around else []
    if not loops:
        return ()
    piece, loop = next((pair for pair in loops if isinstance(pair[1], ast.While)), loops[-1])
    header = clip(one_line(piece.source.splitlines()[loop.lineno - 1].strip()), 160)
    where = Remark(f"It was in the loop at {piece.position(loop.lineno)}: {header}", "position")
    if isinstance(loop, ast.While) and (names := _never_changed(loop)):
        return where, *hint(f"Nothing in this loop changes {names}, so its condition stays true.")
    return (where,)


def _loops_around(frames: Frames, program: Program) -> list[_Loop]:
    """List the loops that these lines lie in, from the innermost outwards."""
    found: list[_Loop] = []
    for number, line in frames:
        piece = program.all_pieces[number]
        statements = parse(piece.source)
        nodes = ast.walk(ast.Module(statements if isinstance(statements, list) else [], []))
        loops = [node for node in nodes if isinstance(node, ast.While | ast.For)]
        inside = (loop for loop in loops if loop.lineno <= line <= (loop.end_lineno or line))
        found += ((piece, loop) for loop in sorted(inside, key=lambda loop: -loop.lineno))
    return found


def _never_changed(loop: ast.While) -> str:
    """Name the variables of a plain condition, if the loop can neither change them nor leave."""
    condition = list(ast.walk(loop.test))
    body = [node for statement in loop.body for node in ast.walk(statement)]
    names = {node.id for node in condition if isinstance(node, ast.Name)}
    is_plain = not any(
        isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.NamedExpr)
        for node in condition
    )
    # A call could change a list or a global, unless it is one of these.
    calls = (node.func for node in body if isinstance(node, ast.Call))
    is_quiet = all(getattr(call, "id", "") in ("print", "str", "int", "len") for call in calls)
    leaves = any(isinstance(node, ast.Break | ast.Return | ast.Raise | ast.Yield) for node in body)
    targets = (n for n in body if isinstance(getattr(n, "ctx", None), ast.Store | ast.Del))
    changed = {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    if not (is_plain and is_quiet) or leaves or names & changed:
        return ""
    return " or ".join(f"`{name}`" for name in sorted(names))
