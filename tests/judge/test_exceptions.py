import pytest

from grader.judging.exceptions import newer_library
from grader.sandbox.case import Raised


@pytest.mark.parametrize(
    ("kind", "message", "version"),
    [
        ("ImportError", "cannot import name 'batched' from 'itertools' (unknown location)", "3.12"),
        ("AttributeError", "module 'math' has no attribute 'fma'", "3.13"),
        ("AttributeError", "module 'math' has no attribute 'fm'", None),
        ("ValueError", "module 'math' has no attribute 'fma'", None),
    ],
)
def test_a_name_from_a_newer_library_is_told_from_a_slip(kind, message, version):
    assert newer_library(Raised((kind,), message, ())) == version
