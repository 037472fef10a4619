"""Carrying over an assignment from nbgrader, Otter, Gradescope or a folder of tests."""
