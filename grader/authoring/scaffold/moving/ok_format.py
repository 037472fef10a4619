"""This module runs one case of an `ok` project as `ok` does.

`grader init` copies it beside the tests.
"""

import hmac
import io
import linecache
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from textwrap import dedent
from types import CodeType

_STATUS = re.compile(r"#\s*(locked\s*$|.+?:)")
_CLASS_CHECKS = {"isinstance", "issubclass"}
_TRACEBACK = "Traceback (most recent call last):"


def check(code: str, setup: str = "", teardown: str = "", key: str = "") -> None:
    """Fail at the first example whose output is wrong. `key` is the one that locked the answers."""
    caller = sys._getframe(1)
    console = _Console(caller.f_code.co_filename, caller.f_lineno, key)
    for source, _ in _examples(setup):
        console.evaluate(source)
    try:
        for source, answer in _examples(code):
            console.compare(source, answer)
    finally:
        for source, _ in _examples(teardown):
            console.evaluate(source)


def _examples(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the source of each example, with the lines that follow it."""
    for block in re.split(r"(?m)^(?=>>> )", dedent(text))[1:]:
        lines = [line for line in block.splitlines() if line]
        typed = [line for line in lines if line.startswith((">>> ", "... ")) or line == "..."]
        yield "\n".join(line[4:] for line in typed), [line for line in lines if line not in typed]


class _Console:
    """A `_Console` runs one case's examples.

    Errors point to them, near `line` of the tests' `file`.
    """

    def __init__(self, file: str, line: int, key: str) -> None:
        self._file, self._line, self._key = file, line, key
        # The grader puts its own versions of these in this file, which know the student's classes.
        self._names = {name: value for name, value in globals().items() if name in _CLASS_CHECKS}

    def evaluate(self, source: str) -> list[str]:
        """Return the lines that an example prints or shows, but for those that start with DEBUG."""
        try:
            code = self._compile(source.lstrip(" \t"), source, "eval")
        except SyntaxError:
            code = self._compile(source, source, "exec")
        with redirect_stdout(io.StringIO()) as printed:
            value = eval(code, self._names)
        text = re.sub(r"(?im)^DEBUG[: ].*\n", "", printed.getvalue())
        return (text + ("" if value is None else repr(value))).splitlines()

    def compare(self, source: str, answer: list[str]) -> None:
        is_locked = any(re.match(r"#\s*locked", line) for line in answer)
        wanted = [line for line in answer if not _STATUS.match(line)]

        def matches(lines: list[str]) -> bool:
            hashes = (hmac.new(self._key.encode(), line.encode(), "md5") for line in lines)
            return wanted == ([code.hexdigest() for code in hashes] if is_locked else lines)

        try:
            got = self.evaluate(source)
        except Exception as error:
            name = type(error).__name__
            details = [line for line in wanted[1:] if line[0].isalnum()]
            is_described = wanted[:1] == [_TRACEBACK] and details == f"{name}: {error}".splitlines()
            if is_described or matches([name]):
                return
            raise
        if not matches(got):
            shown = "\n".join(got) or "nothing"
            expected = "another answer" if is_locked else "\n".join(wanted) or "nothing"
            failure = AssertionError(f"It gave {shown}; expected {expected}")
            exec(self._compile("raise failure", source, "exec"), {"failure": failure})

    def _compile(self, text: str, example: str, mode: str) -> CodeType:
        """Compile `text` as if it stood on the example's line, so that an error points there."""
        lines = [line.strip() for line in linecache.getlines(self._file)]
        first = f">>> {example}".partition("\n")[0].strip()
        order = (*range(self._line, len(lines)), *reversed(range(min(self._line, len(lines)))))
        above = next((number for number in order if lines[number] == first), self._line - 1)
        code: CodeType = compile("\n" * above + text, self._file, mode, dont_inherit=True)
        return code
