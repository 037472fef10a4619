"""This module reads IPython's own syntax. Its slow transformer is imported only when needed."""

import ast
import re
import warnings
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.text import clip

_MAX_TRANSFORMED = 50_000
_MAX_MAGIC_LINES = 40
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*?[ \t]*%%(\w+|!)(.*)\n?")
_WHOLE_LINE = re.compile(r"%(\w+) *(.*)|[!?].*|[\w.*]+\?\??")
_IPYTHON_LINE = re.compile(r"^[ \t]*(?:[%!?]|>>>|In \[\d+\]:)|=[ \t]*[%!]|\?[ \t]*$", re.M)
_TIMED = re.compile(r"^([\w, \t]*= *|[ \t]*)%time +", re.M)
_WRAPPERS = frozenset({"time", "capture", "prun", "memit", "snakeviz", "pyinstrument", "debug"})
_OTHER_LANGUAGES = re.compile(
    "!|bash|sh|shell|sx|system|cmd|powershell|script|html|javascript|js|latex|markdown|svg|perl|ruby"
    "|r|sql|skip"
)


class Magic(NamedTuple):
    """A `Magic` is one of IPython's magic commands.

    A cell magic has a `body`, which starts `offset` lines into the cell.
    """

    name: str
    arguments: str
    body: str | None = None
    offset: int = 0

    @property
    def file(self) -> str:
        """Return the file that `%%writefile`, `%run` or `%load` names."""
        words = re.findall(r"\"([^\"]*)\"|'([^']*)'|(\S+)", self.arguments)
        return next((name for name in map("".join, words) if not name.startswith("-")), "")

    @property
    def writes_module(self) -> bool:
        return self.name in ("writefile", "file") and self.file.lower().endswith(".py")

    @property
    def holds_python(self) -> bool:
        if self.name in ("writefile", "file"):
            return self.writes_module
        return not _OTHER_LANGUAGES.fullmatch(self.name.lower()) or "python" in self.arguments

    @property
    def keeps_definitions(self) -> bool:
        return self.name in _WRAPPERS or self.writes_module


def cell_magic(source: str) -> Magic | None:
    """Recognise a cell that starts with `%%`."""
    found = _CELL_MAGIC.match(source) if "%%" in source else None
    return found and Magic(found[1], found[2].strip(), source[found.end() :], found[0].count("\n"))


def whole_line_magic(source: str) -> Magic | None:
    """Recognise a line such as `%matplotlib inline`, `!pip install x` or `f?` that stands alone."""
    found = None if "\n" in source else _WHOLE_LINE.fullmatch(source.strip())
    return found and Magic(found[1] or "", found[2] or "")


def exported_magic(node: ast.stmt) -> Magic | None:
    """Recognise the magic behind `get_ipython().run_cell_magic(...)` and the like."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), given)):
            texts = [
                str(argument.value) for argument in given if isinstance(argument, ast.Constant)
            ]
            if method == "run_cell_magic" and len(texts) == 3:
                return Magic(texts[0], texts[1], texts[2])
            if method in ("run_line_magic", "magic"):
                name, _, arguments = " ".join(texts).partition(" ")
                return Magic(name, arguments)
            return Magic("", "")
        case ast.Assign([ast.Name(target)], value):
            timed = exported_magic(ast.Expr(value))
            if timed and timed.name == "time" and timed.body is None:
                return Magic("time", f"{target} = {timed.arguments}")
    return None


def transformed(source: str, faulty_line: int) -> str | None:
    """Return one statement as IPython would run it, line for line.

    Python stopped reading it at `faulty_line`. The result is None if that cannot be done, or is
    not needed.
    """
    source, timed = _TIMED.subn(r"\1", source)  # What it times must run, even with no IPython.
    magic_lines = len(_IPYTHON_LINE.findall(source))
    if not magic_lines:
        return source if timed else None
    # The transformer reads the source again for each magic in it.
    if len(source) > _MAX_TRANSFORMED or (magic_lines > _MAX_MAGIC_LINES and source[:3] != ">>>"):
        return None
    try:
        from IPython.core.inputtransformer2 import TransformerManager
    except ModuleNotFoundError:  # A students' kit does not install it.
        line = "".join(source.split("\n")[faulty_line - 1 : faulty_line])
        # Otherwise it is a plain slip, beside a doctest or a comment that asks a question.
        if not _IPYTHON_LINE.search(line.partition("#")[0]):
            return None
        raise GraderError(
            f"`{clip(line.strip(), 60)}` is not plain Python. In a script, correct that line. To "
            "check a notebook that has such lines, first run: python -m pip install ipython"
        ) from None

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return str(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]
    except Exception:  # It passes on whatever the tokenizer raises, and has errors of its own.
        return None
