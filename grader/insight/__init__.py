"""Searches over a graded class, which change no mark: `grader fixes`, `audit` and `similar`."""
