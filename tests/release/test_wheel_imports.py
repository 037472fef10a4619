"""A wheel leaves out much of the package, and never a module that one of its own imports."""

import ast

import pytest

from grader.authoring.release.wheel import _package_files


@pytest.mark.parametrize("for_gradescope", [False, True])
def test_every_module_that_is_imported_at_the_top_is_packed(for_gradescope):
    files = dict(_package_files(for_gradescope))
    modules = {name.removesuffix(".py").removesuffix("/__init__") for name in files}
    absent = {
        (name, statement.module)
        for name, source in files.items()
        if name.endswith(".py")
        for statement in ast.parse(source).body
        if isinstance(statement, ast.ImportFrom)
        and (statement.module or "").startswith("grader.")
        and statement.module.replace(".", "/") not in modules
    }
    assert not absent
