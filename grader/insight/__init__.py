"""This package searches a graded class for `fixes`, `audit` and `similar`. It changes no mark."""
