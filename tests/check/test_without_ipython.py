"""A student's kit has no IPython, and must still point at a slip in plain Python."""

import sys

import pytest

from tests.fixtures.assignments import command, generated
from tests.support import write_files

RIGHT = "def f(n):\n    return n\n"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('    """\n    >>> f(1)\n    1\n    """\n    if n\n        return n\n', "syntax error"),
        ("    if n  # Is it zero?\n        return n\n", "syntax error"),
        ("    !ls\n    return n\n", "pip install ipython"),
    ],
)
def test_only_a_line_for_ipython_asks_for_it(tmp_path, monkeypatch, body, said):
    rubric = generated(tmp_path, RIGHT, criteria={"a": {"marks": 1, "cases": {"values": [1]}}})
    monkeypatch.setitem(sys.modules, "IPython.core.inputtransformer2", None)
    write_files(tmp_path, {"work.py": f"def f(n):\n{body}"})
    assert said in command("check", tmp_path / "work.py", "--rubric", rubric.path).output
