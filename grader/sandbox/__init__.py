"""Running student code in confined processes."""

from grader.sandbox.box import Sandbox
from grader.sandbox.layers import require_confinement

__all__ = ["Sandbox", "require_confinement"]
