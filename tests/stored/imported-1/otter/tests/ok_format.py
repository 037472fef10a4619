"""Runs Otter's and OK's test cases, which are doctests, against a student's notebook."""

import builtins
import doctest
import re
from types import ModuleType
from typing import Any

_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int\d+|float\d+|str_)\(([^()]*)\))")


class _Checker(doctest.OutputChecker):
    """NumPy 2 shows `np.True_` and `np.int64(3)` where NumPy 1 shows `True` and `3`."""

    def check_output(self, want: str, got: str, optionflags: int) -> bool:
        want, got = (_NUMPY_SCALAR.sub(r"\1\2", text) for text in (want, got))
        return super().check_output(want, got, optionflags)


def check(notebook: ModuleType, examples: str, answers: str = "", imports: str = "") -> None:
    """Only the names in `answers` may take the place of a builtin, or of one of `imports`."""
    names: dict[str, Any] = {}
    exec(imports, names)
    others = set(re.findall(r"\w+", examples)) - {*names, *dir(builtins)}
    for name in sorted({*answers.split(), *others} & {*dir(notebook)}):
        names[name] = getattr(notebook, name)
    test = doctest.DocTestParser().get_doctest(examples, names, notebook.__name__, None, 0)
    doctest.DebugRunner(_Checker(), verbose=False).run(test)
