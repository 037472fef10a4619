"""This module defines the errors that are neither a bug in grader nor a student's mistake."""


class GraderError(Exception):
    """The call, the rubric or a stored file is wrong.

    The message names the file, the cause and the remedy. The command line prints it with no
    traceback and exits with status 2.
    """


class SandboxFault(Exception):
    """The sandbox failed, not the student's code."""
