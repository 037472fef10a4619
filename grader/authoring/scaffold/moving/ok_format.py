"""Runs one case of an `ok` project as `ok` does. `grader init` copies it beside the tests."""

import hmac
import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from textwrap import dedent
from typing import Any

_STATUS = re.compile(r"#\s*(locked\s*$|.+?:)")
_CLASS_CHECKS = {"isinstance", "issubclass"}
_TRACEBACK = "Traceback (most recent call last):"


def check(code: str, setup: str = "", teardown: str = "", key: str = "") -> None:
    """Fail at the first example whose output is wrong. `key` is the one that locked the answers."""
    # The grader puts its own versions of these in this file, which know the student's classes.
    names = {name: value for name, value in globals().items() if name in _CLASS_CHECKS}
    for source, _ in _examples(setup):
        _evaluate(source, names)
    try:
        for source, answer in _examples(code):
            _compare(source, answer, names, key)
    finally:
        for source, _ in _examples(teardown):
            _evaluate(source, names)


def _examples(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the source of each example, with the lines that follow it."""
    for block in re.split(r"(?m)^(?=>>> )", dedent(text))[1:]:
        lines = [line for line in block.splitlines() if line]
        typed = [line for line in lines if line.startswith((">>> ", "... ")) or line == "..."]
        yield "\n".join(line[4:] for line in typed), [line for line in lines if line not in typed]


def _evaluate(source: str, names: dict[str, Any]) -> list[str]:
    """Return the lines that an example prints or shows, but for those that start with DEBUG."""
    try:
        code = compile(source.lstrip(" \t"), "<example>", "eval")
    except SyntaxError:
        code = compile(source, "<example>", "exec")
    with redirect_stdout(io.StringIO()) as printed:
        value = eval(code, names)
    text = re.sub(r"(?im)^DEBUG[: ].*\n?", "", printed.getvalue())
    return (text + ("" if value is None else repr(value))).splitlines()


def _compare(source: str, answer: list[str], names: dict[str, Any], key: str) -> None:
    is_locked = any(re.match(r"#\s*locked", line) for line in answer)
    wanted = [line for line in answer if not _STATUS.match(line)]

    def matches(lines: list[str]) -> bool:
        hashed = [hmac.new(key.encode(), line.encode(), "md5").hexdigest() for line in lines]
        return wanted == (hashed if is_locked else lines)

    try:
        got = _evaluate(source, names)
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
        raise AssertionError(f">>> {source}\nIt gave {shown}; expected {expected}")
