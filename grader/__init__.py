"""Grades Python functions in notebooks and scripts, in a sandbox, from a YAML rubric."""
