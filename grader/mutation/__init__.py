"""Small changes to source code: single edits, and the mutants of a solution that they make."""
