"""Comparing and showing the plain values that come back from students' code."""
