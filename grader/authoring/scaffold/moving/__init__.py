"""This package imports an assignment from another grading tool, or from a folder of tests."""
