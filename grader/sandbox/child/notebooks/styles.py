"""This module runs a notebook's test in each of three styles, just as its own tool runs it."""

from __future__ import annotations

import ast
import builtins
import doctest
import inspect
import io
import linecache
import re
from collections import deque
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

from .shell import the_shell

TEST_PREFIX = "<test "
_OPERAND = "__operand__"
_LONGEST_VALUE = 200
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int\d+|float\d+|str_)\(([^()]*)\))")
_operands: deque[tuple[int, Any]] = deque(maxlen=2)


@dataclass
class TestEnding:
    """A `TestEnding` is what came of a test, which failed if it has an `error` or a `complaint`.

    `score` is the number that a cell ended with. `is_lenient` says that the test's own tool
    would have read a NumPy scalar differently.
    """

    error: BaseException | None = None
    complaint: str = ""
    line: str = ""
    score: float | None = None
    is_lenient: bool = False


def run_cell(name: str, test: dict[str, Any], names: dict[str, Any]) -> TestEnding:
    """Run a test cell as nbgrader does. It fails by raising or by writing to stderr."""
    shell, errors, shown = the_shell(), io.StringIO(), list[Any]()
    hook, shell.display_trap.hook = shell.display_trap.hook, shown.append
    shell.ast_transformers.append(_KeepOperands())
    try:
        with redirect_stderr(errors):
            error = shell.run_as(name, test["cell"], in_history=False)
    finally:
        shell.ast_transformers.pop()
        shell.display_trap.hook = hook
    if error is not None:
        return _failed(error)
    if errors.getvalue() and not test["allow_stderr"]:
        return TestEnding(complaint=f"It wrote to stderr, which fails a test:\n{errors.getvalue()}")
    if shown and not test["cell"].rstrip().endswith(";"):
        with suppress(Exception):
            text = repr(shown[-1])
            plain = _NUMPY_SCALAR.sub(r"\1\2", text)
            return TestEnding(score=float(plain), is_lenient=plain != text)
    return TestEnding()


def run_doctest(name: str, test: dict[str, Any], names: dict[str, Any]) -> TestEnding:
    """Run a doctest as Otter does. Every example runs, and the first that fails is reported."""
    checker, parser = _NumpyOutputChecker(), doctest.DocTestParser()
    examples = parser.get_doctest(test["doctest"], names, name, None, 0)
    runner = _DoctestRunner(checker, verbose=False)
    try:
        with redirect_stderr(io.StringIO()):
            runner.run(examples, out=lambda text: None, clear_globs=False)
    except BaseException as error:
        return TestEnding(error)
    return runner.endings[0] if runner.endings else TestEnding(is_lenient=checker.was_lenient)


def run_function(name: str, test: dict[str, Any], names: dict[str, Any]) -> TestEnding:
    """Run a test function as Otter does, calling the last one with the names that it asks for."""
    source, own = test["function"], {"__name__": "test"}
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    try:
        tree = ast.fix_missing_locations(_KeepOperands().visit(ast.parse(source)))
        if "__builtins__" in dict.keys(names) and type(names) is not dict:
            own.update(isinstance=names["isinstance"], issubclass=names["issubclass"])
        exec(compile(tree, name, "exec", dont_inherit=True), own)
        function: Any = own[tree.body[-1].name]
        wanted = inspect.signature(function).parameters
        with redirect_stdout(io.StringIO()):
            function(**{key: names if key == "env" else names.get(key) for key in wanted})
    except BaseException as error:
        return _failed(error)
    return TestEnding()


STYLES = {"cell": run_cell, "doctest": run_doctest, "function": run_function}


def _failed(error: BaseException) -> TestEnding:
    """Find the test's line that failed, and what a bare comparison had on its two sides."""
    entry, line, at = error.__traceback__, "", None
    while entry is not None:
        if entry.tb_frame.f_code.co_filename.startswith(TEST_PREFIX):
            at = entry.tb_lineno
            line = linecache.getline(entry.tb_frame.f_code.co_filename, at).strip()
        entry = entry.tb_next
    sides = [value for number, value in _operands if number == at]
    complaint = ""
    if type(error) is AssertionError and len(sides) == 2:
        with suppress(Exception):
            left, right = (repr(side)[:_LONGEST_VALUE] for side in sides)
            complaint = f"The left side was {left}, and the right side was {right}."
    _operands.clear()
    return TestEnding(error, complaint, line)


class _KeepOperands(ast.NodeTransformer):
    """This rewrite makes `assert a == b` remember `a` and `b`, which its error does not tell."""

    def __init__(self) -> None:
        vars(builtins)[_OPERAND] = _keep

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        def kept(side: ast.expr) -> ast.expr:
            return ast.Call(ast.Name(_OPERAND, ast.Load()), [ast.Constant(node.lineno), side], [])

        test = node.test
        if isinstance(test, ast.Compare) and len(test.comparators) == 1:
            test.left, test.comparators = kept(test.left), [kept(test.comparators[0])]
        return node


def _keep(line: int, value: Any) -> Any:
    _operands.append((line, value))
    return value


class _NumpyOutputChecker(doctest.OutputChecker):
    """This checker lets NumPy 2's `np.True_` and `np.int64(3)` match NumPy 1's `True` and `3`."""

    was_lenient = False

    def check_output(self, want: str, got: str, optionflags: int) -> bool:
        if super().check_output(want, got, optionflags):
            return True
        self.was_lenient = True
        want, got = (_NUMPY_SCALAR.sub(r"\1\2", text) for text in (want, got))
        return super().check_output(want, got, optionflags)


class _DoctestRunner(doctest.DocTestRunner):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.endings: list[TestEnding] = []

    def report_failure(self, out: Any, test: Any, example: doctest.Example, got: str) -> None:
        wanted, shown = (text.strip() or "nothing" for text in (example.want, got))
        complaint = f"It gave {shown[: 5 * _LONGEST_VALUE]}; expected {wanted}"
        self.endings.append(TestEnding(None, complaint, example.source.strip()))

    def report_unexpected_exception(
        self, out: Any, test: Any, example: doctest.Example, exc_info: Any
    ) -> None:
        self.endings.append(TestEnding(exc_info[1], "", example.source.strip()))
