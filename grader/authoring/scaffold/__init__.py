"""This package starts a new assignment.

`create` writes it, from a draft, from an import in `moving`, or from one that is shipped.
"""
