"""Running student code in confined processes."""

from grader.sandbox.box import Sandbox
from grader.sandbox.layers import require_confinement
from grader.sandbox.process import SandboxFault

__all__ = ["Sandbox", "SandboxFault", "require_confinement"]
