"""The errors that a user can put right."""


class GraderError(Exception):
    """The call, the rubric or a stored file is wrong.

    The message names the file, the cause and the remedy. The command line prints it with no
    traceback and exits with status 2.
    """
