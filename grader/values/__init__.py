"""This package compares and shows the plain values that come back from students' code."""
