"""Proving an assignment before it is handed out."""

from grader.verify.check import Check
from grader.verify.stages import verify

__all__ = ["Check", "verify"]
