"""This package runs students' code in confined processes."""

from grader.sandbox.box import Sandbox, require_confinement

__all__ = ["Sandbox", "require_confinement"]
