"""This module sets up IPython's shell as Jupyter's kernel has it, but with nothing displayed."""

# IPython has few annotations.
# mypy: allow-untyped-calls
from __future__ import annotations

import dis
import os
import sys
import warnings
from functools import cache
from types import CodeType
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

_BINDING = ("STORE_NAME", "STORE_GLOBAL", "DELETE_NAME")
# Packages are installed beforehand, so a line that would install one has nothing to do.
_INSTALLERS = {"pip", "pip3", "conda", "mamba"}


class _Compiler(CachingCompiler):
    next_name = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        """Name a cell as asked. A cell that a magic runs within it gets IPython's usual name."""
        name, self.next_name = self.next_name, ""
        return name or str(super().get_code_name(raw_code, transformed_code, number))


class _Unseen(DisplayPublisher):
    """This publisher drops what a cell displays, which is no part of what the cell prints."""

    def publish(self, *arguments: Any, **keywords: Any) -> None:
        return

    def clear_output(self, wait: bool = False) -> None:
        return


class NotebookShell(InteractiveShell):
    """A `NotebookShell` runs cells, and keeps their errors in place of showing them.

    `assigned` and `imported` collect the names that statements bind, and `refused` commands.
    """

    def __init__(self) -> None:
        self.assigned: list[str] = []
        self.imported: list[str] = []
        self.refused: list[str] = []
        self._failure: BaseException | None = None
        settings = {"HistoryManager": {"enabled": False}}
        super().__init__(
            config=Config(settings), compiler_class=_Compiler, display_pub_class=_Unseen
        )

    def run_as(self, name: str, source: str, in_history: bool) -> BaseException | None:
        """Run a cell under this file name, and return the exception that ended it, if any."""
        vars(self.compile)["next_name"], self._failure = name, None
        result = self.run_cell(source, store_history=in_history)
        # `%%capture` runs its body as another cell, and does not pass that one's failure on.
        errors = (self._failure, result.error_before_exec, result.error_in_exec)
        return next((error for error in errors if error is not None), None)

    async def run_code(self, code_obj: CodeType, *arguments: Any, **keywords: Any) -> Any:
        failed = await super().run_code(code_obj, *arguments, **keywords)
        steps = [] if failed else list(dis.get_instructions(code_obj))
        is_import = any(step.opname == "IMPORT_NAME" for step in steps)
        names = self.imported if is_import else self.assigned
        names += {step.argval for step in steps if step.opname in _BINDING}
        return failed

    def showtraceback(self, *arguments: Any, **keywords: Any) -> None:
        """Keep the exception. Formatting it would be most of what a failure costs."""
        if self._failure is None:
            self._failure = sys.exc_info()[1]

    showsyntaxerror = showindentationerror = showtraceback

    def system(self, cmd: str) -> None:
        """Note a `!` command, and run nothing. As in Jupyter, its failure raises no error."""
        if _INSTALLERS.isdisjoint(map(os.path.basename, cmd.split())):
            self.refused.append(cmd)

    def getoutput(self, cmd: str, *arguments: Any, **keywords: Any) -> list[str]:
        self.system(cmd)
        return []

    def enable_gui(self, gui: str | None = None) -> None:
        return

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")


@cache
def the_shell() -> Any:
    """Start the one shell of this process. The inline back end closes figures after each cell."""
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    # Feedback may quote a warning, and the path of a file on this machine would only puzzle.
    vars(warnings)["formatwarning"] = lambda text, kind, *_: f"{kind.__name__}: {text}\n"
    shell: Any = NotebookShell.instance()
    shell.display_formatter.active_types = ["text/plain"]
    if "matplotlib.pyplot" in sys.modules:
        shell.enable_matplotlib()
    return shell
