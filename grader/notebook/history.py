"""What has run in a kernel or a script, as the files of a submission."""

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
    """None in a plain script."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def files_so_far(namespace: Namespace, function: str = "") -> dict[str, bytes]:
    """The code that made `namespace`, first, and then the student's modules that it loads."""
    shell, path = ipython_shell(), Path(namespace.get("__file__") or "")
    if shell is not None and shell.user_global_ns is namespace:
        # What a cell wrote is read from the file, as it is now.
        cells = ["" if _WRITES.match(one) else one for one in shell.history_manager.input_hist_raw]
        cells = _without_dead_code(cells[1:], namespace, function)
        return {HISTORY: _notebook(cells), **_own_modules("\n".join(cells), Path())}
    code = _run_so_far(str(path), namespace)
    own = {path.name: code.encode("utf-8", "replace")} if code else {}
    return {**own, **_own_modules(code, path.parent), **own}


def _notebook(cells: list[str]) -> bytes:
    return json.dumps({"cells": [{"source": source} for source in cells]}).encode()


def _without_dead_code(cells: list[str], namespace: Namespace, function: str) -> list[str]:
    """History keeps what stood below an error and never ran, so the live values have a say."""
    bundle = read_documents({HISTORY: _notebook(cells)})
    if not bundle.documents:
        return cells
    listing = bundle.library.listing(bundle.documents[0])
    dead = [one for name in listing.names for one in _not_live(listing, name, namespace)]
    lines = [tidy(source).split("\n") for source in cells]
    for one in (*dead, *_trials(listing, function, dead)):
        start, length = one.origin.line - 1, one.source.count("\n") + 1
        own = lines[(one.origin.cell or 1) - 1]
        # The lines of a cell that is quoted, as in `run_cell_magic`, are not the cell's own.
        if start < len(own) and (";" not in own[start] or hasattr(one.node, "body")):
            own[start : start + length] = [""] * length
    return ["\n".join(one) for one in lines]


def _not_live(listing: Listing, name: str, namespace: Namespace) -> list[Statement]:
    """The definitions and constants that are plainly not what `name` now holds."""
    bindings = listing.bindings(name)
    definitions = [one for one in bindings if isinstance(one.node, Definition)]
    if name not in namespace:
        return definitions
    value = namespace[name]
    code = getattr(inspect.unwrap(value), "__code__", None) if callable(value) else None
    if code and code.co_name == name and (lines := linecache.getlines(code.co_filename)):
        source = gist("".join(lines[code.co_firstlineno - 1 :]))
        live = [one for one in definitions if source.startswith(one.gist)]
        # IPython's own syntax in a function keeps its text from matching.
        if live or not ("get_ipython()" in source or "<" in code.co_filename):
            return [one for one in definitions if not live or one.index > live[-1].index]
    literals = [_literal(one) for one in bindings]
    same = [at for at, one in enumerate(literals) if _is_equal(one, value)]
    below = zip(bindings[same[-1] + 1 :], literals[same[-1] + 1 :], strict=True) if same else ()
    return [one for one, literal in below if literal is not _NOT_A_LITERAL]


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
    """Calls that may have warmed a memo, from cells that the saved notebook may no longer have."""
    for last in [one for one in listing.bindings(function) if one not in dead][-1:]:
        needs = Slice(listing, {function: last})
        own = {name for name, one in needs.values.items() if one and isinstance(one.node, Function)}
        for one in listing.statements:
            is_trial = isinstance(one.node, ast.Expr | Loop) and own & one.uses.calls.keys()
            if is_trial and one not in needs.needed:
                yield one


def _run_so_far(path: str, namespace: Namespace) -> str:
    """A script's source, as far as the line that is running."""
    linecache.checkcache(path)
    frame = inspect.currentframe()
    while frame and not (frame.f_globals is namespace and frame.f_code.co_name == "<module>"):
        frame = frame.f_back
    return "".join(linecache.getlines(path)[: frame.f_lineno if frame else None])


def _own_modules(code: str, folder: Path) -> dict[str, bytes]:
    """The files in `folder` that `code` imports or runs, however indirectly."""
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
