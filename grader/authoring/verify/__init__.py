"""Proving an assignment before it is handed out."""

from grader.authoring.verify.check import Proof
from grader.authoring.verify.stages import verify

__all__ = ["Proof", "verify"]
