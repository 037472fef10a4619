"""This package makes small edits to source code, and the mutants of a solution that they give."""
