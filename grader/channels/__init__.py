"""This package has a module for each channel: a way in which a step can be right or wrong.

`base.Channel` says what each of them does. To add one, write its module here and its recorder in
`sandbox/child/channels/`, and enter it in `CHANNELS`.
"""

from grader.channels.answer import Answer, Answered
from grader.channels.arguments import ARGUMENTS
from grader.channels.base import Channel, Comparison, Difference, first_difference
from grader.channels.exception import EXCEPTION
from grader.channels.exit import EXIT
from grader.channels.figures import FIGURES
from grader.channels.files import FILES
from grader.channels.printed import PRINTED
from grader.channels.rules import Rules
from grader.channels.value import VALUE

# In the order in which feedback tells their differences.
CHANNELS: tuple[Channel, ...] = (EXCEPTION, FIGURES, VALUE, PRINTED, ARGUMENTS, FILES, EXIT)

__all__ = [
    "CHANNELS",
    "Answer",
    "Answered",
    "Channel",
    "Comparison",
    "Difference",
    "Rules",
    "first_difference",
]
