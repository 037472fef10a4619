"""This package turns students' work into HTML in which nothing of theirs runs or loads."""
