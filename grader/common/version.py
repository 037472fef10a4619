"""This module states the version of grader."""

VERSION = "0.2.0"
