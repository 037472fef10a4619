"""This package compares what a program did with what a criterion expects, and explains failures."""
