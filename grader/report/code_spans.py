"""This module turns grader's messages into HTML.

They are plain text, except for `code` and indented lines.
"""

import re

from markupsafe import Markup

# An indented line is part of a transcript or a diff, where spaces and backticks are the student's.
_CODE = re.compile(r"^( {4}.*)|`([^`\n]+)`", re.MULTILINE)


def code_spans(message: str) -> Markup:
    parts = _CODE.split(message)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 3 else part
        for at, part in enumerate(parts)
        if part
    )
