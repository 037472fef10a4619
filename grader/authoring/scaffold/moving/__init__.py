"""Carrying over an assignment from nbgrader, Otter, Gradescope or a folder of tests."""

from grader.authoring.scaffold.moving.carry import carry_over

__all__ = ["carry_over"]
