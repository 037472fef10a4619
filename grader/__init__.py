"""This package grades Python exercises in notebooks and scripts, in a sandbox, from a rubric.

The names in `__all__` are the public API. Every other module is internal, and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from grader.common.errors import GraderError
from grader.common.version import VERSION

if TYPE_CHECKING:
    from grader.api import grade_class, grade_file, load_rubric, read_results
    from grader.common.record import Verdict
    from grader.common.results import CriterionResult, QuestionResult, Results, SubmissionResult
    from grader.notebook import check
    from grader.rubric.model import Rubric

__version__ = VERSION
__all__ = [
    "CriterionResult",
    "GraderError",
    "QuestionResult",
    "Results",
    "Rubric",
    "SubmissionResult",
    "Verdict",
    "check",
    "grade_class",
    "grade_file",
    "load_rubric",
    "read_results",
]

# Loaded on first use, so that the command starts quickly.
_HOMES = {
    "grader.api": ("grade_class", "grade_file", "load_rubric", "read_results"),
    "grader.common.record": ("Verdict",),
    "grader.common.results": ("CriterionResult", "QuestionResult", "Results", "SubmissionResult"),
    "grader.notebook": ("check",),
    "grader.rubric.model": ("Rubric",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'grader' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
