"""This package runs a notebook once, from top to bottom, with its tests in a second process.

`session` is the tests' process. It has the `kernel`, in the student's process, run each cell, and
at each test's place it runs that test in one of the `styles`. The tests' `names` fall back on the
notebook's. Both processes use IPython's `shell`, and talk over the link of `suites`.
"""
