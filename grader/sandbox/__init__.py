"""Running student code in confined processes."""

from grader.errors import SandboxFault
from grader.sandbox.box import Sandbox
from grader.sandbox.layers import require_confinement

__all__ = ["Sandbox", "SandboxFault", "require_confinement"]
