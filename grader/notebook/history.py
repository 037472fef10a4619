"""This module turns what has run in a kernel or a script into the files of a submission."""

import ast
import inspect
import json
import linecache
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.extract import read_documents
from grader.extract.bindings import Assignment, Definition, Function, Loop
from grader.extract.documents import HISTORY
from grader.extract.formats import tidy
from grader.extract.listing import Listing
from grader.extract.needs import Slice
from grader.extract.statements import Statement, gist

Namespace = dict[str, Any]
_LOADS = re.compile(r"^[ \t]*(?:from|import|%run|%load) (.*)", re.M)
_WRITES = re.compile(r"\s*%%(?:writefile|file)\b")
_NOT_A_LITERAL = object()


def ipython_shell() -> Any:
    """Return the running IPython shell, or None in a plain script."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def files_so_far(namespace: Namespace, function: str = "") -> dict[str, bytes]:
    """Return the code that made `namespace`, and then the student's modules that it loads."""
    shell, path = ipython_shell(), Path(namespace.get("__file__") or "")
    if shell is not None and shell.user_global_ns is namespace:
        # What a cell wrote is read from the file, as it is now.
        cells = [
            "" if _WRITES.match(cell) else cell for cell in shell.history_manager.input_hist_raw
        ]
        cells = _without_dead_code(cells[1:], namespace, function)
        return {HISTORY: _notebook(cells), **_own_modules("\n".join(cells), Path())}
    code = _run_so_far(str(path), namespace)
    own = {path.name: code.encode("utf-8", "replace")} if code else {}
    return {**own, **_own_modules(code, path.parent), **own}


def _notebook(cells: list[str]) -> bytes:
    return json.dumps({"cells": [{"source": source} for source in cells]}).encode()


def _without_dead_code(cells: list[str], namespace: Namespace, function: str) -> list[str]:
    """Blank the statements that stood below an error, and so are in the history but never ran."""
    bundle = read_documents({HISTORY: _notebook(cells)})
    if not bundle.documents:
        return cells
    listing = bundle.library.listing(bundle.documents[0])
    dead = [
        statement for name in listing.names for statement in _not_live(listing, name, namespace)
    ]
    lines = [tidy(source).split("\n") for source in cells]
    for unused in (*dead, *_trials(listing, function, dead)):
        start, length = unused.origin.line - 1, unused.source.count("\n") + 1
        own = lines[(unused.origin.cell or 1) - 1]
        # The lines of a cell that is quoted, as in `run_cell_magic`, are not the cell's own.
        if start < len(own) and (";" not in own[start] or hasattr(unused.node, "body")):
            own[start : start + length] = [""] * length
    return ["\n".join(cell) for cell in lines]


def _not_live(listing: Listing, name: str, namespace: Namespace) -> list[Statement]:
    """Return the definitions and constants that are plainly not what `name` now holds."""
    bindings = listing.bindings(name)
    definitions = [binding for binding in bindings if isinstance(binding.node, Definition)]
    if name not in namespace:
        return definitions
    value = namespace[name]
    code = getattr(inspect.unwrap(value), "__code__", None) if callable(value) else None
    if code and code.co_name == name and (lines := linecache.getlines(code.co_filename)):
        source = gist("".join(lines[code.co_firstlineno - 1 :]))
        live = [definition for definition in definitions if source.startswith(definition.gist)]
        # IPython's own syntax in a function keeps its text from matching.
        if live or not ("get_ipython()" in source or "<" in code.co_filename):
            return [
                definition
                for definition in definitions
                if not live or definition.index > live[-1].index
            ]
    literals = [_literal(binding) for binding in bindings]
    same = [at for at, written in enumerate(literals) if _is_equal(written, value)]
    below = zip(bindings[same[-1] + 1 :], literals[same[-1] + 1 :], strict=True) if same else ()
    return [binding for binding, literal in below if literal is not _NOT_A_LITERAL]


def _is_equal(literal: object, value: object) -> bool:
    try:
        return type(literal) is type(value) and bool(literal == value)
    except Exception:  # `value` holds something, such as an array, with its own `==`.
        return False


def _literal(statement: Statement) -> object:
    node = statement.node
    try:
        is_plain = isinstance(node, Assignment) and len(statement.binds) == 1
        return ast.literal_eval(vars(node)["value"]) if is_plain else _NOT_A_LITERAL
    except (ValueError, TypeError, RecursionError):
        return _NOT_A_LITERAL


def _trials(listing: Listing, function: str, dead: list[Statement]) -> Iterator[Statement]:
    """Yield the calls that may have filled a cache, since the saved notebook may not have them."""
    for last in [binding for binding in listing.bindings(function) if binding not in dead][-1:]:
        needs = Slice(listing, {function: last})
        own = {
            name
            for name, binding in needs.values.items()
            if binding and isinstance(binding.node, Function)
        }
        for statement in listing.statements:
            is_trial = (
                isinstance(statement.node, ast.Expr | Loop) and own & statement.uses.calls.keys()
            )
            if is_trial and statement not in needs.needed:
                yield statement


def _run_so_far(path: str, namespace: Namespace) -> str:
    """Return a script's source, as far as the line that is running."""
    linecache.checkcache(path)
    frame = inspect.currentframe()
    while frame and not (frame.f_globals is namespace and frame.f_code.co_name == "<module>"):
        frame = frame.f_back
    return "".join(linecache.getlines(path)[: frame.f_lineno if frame else None])


def _own_modules(code: str, folder: Path) -> dict[str, bytes]:
    """Return the files in `folder` that `code` imports or runs, however indirectly."""
    files: dict[str, bytes] = {}
    waiting = [code]
    while waiting:
        for name in set(re.findall(r"\w+", " ".join(_LOADS.findall(waiting.pop())))) - {"grader"}:
            for path in (folder / f"{name}.py", *(folder / name).glob("*.py")):
                relative = path.relative_to(folder).as_posix()
                if relative not in files and path.is_file():
                    files[relative] = path.read_bytes()
                    waiting.append(files[relative].decode("latin-1"))
    return files
