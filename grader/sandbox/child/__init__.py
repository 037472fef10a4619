"""This package holds the code that runs inside the worker and the student's process.

It may run under the course's own interpreter, so it uses only the standard library of Python
3.9, and imports its siblings relatively and nothing else of grader's.
"""
